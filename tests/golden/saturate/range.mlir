// FLAGS: --rules=default,fast-math
// Constants are not brought together where their product or quotient leaves the range of the type.
func.func @over(%x: f16) -> f16 {
  %c = arith.constant 300.0 : f16
  %a = arith.mulf %x, %c : f16
  %b = arith.mulf %a, %c : f16
  return %b : f16
}
func.func @under(%x: f16) -> f16 {
  %c = arith.constant 1.0e-4 : f16
  %a = arith.mulf %x, %c : f16
  %b = arith.mulf %a, %c : f16
  return %b : f16
}
func.func @div(%x: tensor<4xf16>) -> tensor<4xf16> {
  %c = stablehlo.constant dense<300.0> : tensor<4xf16>
  %a = stablehlo.divide %x, %c : tensor<4xf16>
  %b = stablehlo.divide %a, %c : tensor<4xf16>
  return %b : tensor<4xf16>
}
func.func @f32(%x: f32) -> f32 {
  %c = arith.constant 1.0e20 : f32
  %a = arith.mulf %x, %c : f32
  %b = arith.mulf %a, %c : f32
  return %b : f32
}
func.func @broadcast(%x: tensor<64x2xf16>) -> tensor<64x2xf16> {
  %c = stablehlo.constant dense<[1.0e-5, 2.0]> : tensor<2xf16>
  %b = stablehlo.broadcast_in_dim %c, dims = [1] : (tensor<2xf16>) -> tensor<64x2xf16>
  %r = stablehlo.divide %x, %b : tensor<64x2xf16>
  return %r : tensor<64x2xf16>
}
