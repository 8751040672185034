// FLAGS: --rules=default,fast-math
// FLAGS: --rules=default,fast-math,rounding.rules

// Rounding must not prove that x + 1 is x.
func.func @absorbed(%x: f32) -> (f32, f32) {
  %one = arith.constant 1.0 : f32
  %up = arith.constant 1.0e9 : f32
  %down = arith.constant -1.0e9 : f32
  %a = arith.addf %x, %one : f32
  %b = arith.addf %a, %up : f32
  %c = arith.addf %b, %down : f32
  return %a, %c : f32, f32
}

// x = (x * 4) * 0.25 gives every power of 4, up to infinity and down to zero.
func.func @cycle(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %four = stablehlo.constant dense<4.0> : tensor<8xf32>
  %quarter = stablehlo.constant dense<0.25> : tensor<8xf32>
  %gain = stablehlo.constant dense<0.7> : tensor<8xf32>
  %a = stablehlo.multiply %x, %four : tensor<8xf32>
  %b = stablehlo.multiply %a, %quarter : tensor<8xf32>
  %c = stablehlo.multiply %b, %gain : tensor<8xf32>
  return %a, %c : tensor<8xf32>, tensor<8xf32>
}
