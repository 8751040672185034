// FLAGS: explain %s --rules=default,fast-math
// FLAGS: explain %s --rules=default,fast-math --why-not regroup-reals --function horner
// FLAGS: explain %s --rules=default,fast-math --why-not factor-products
func.func @adapter(%x: tensor<2x64xf32>, %w: tensor<64x64xf32>, %a: tensor<64x4xf32>, %b: tensor<4x64xf32>) -> tensor<2x64xf32> {
  %ab = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<64x4xf32>, tensor<4x64xf32>) -> tensor<64x64xf32>
  %sum = stablehlo.add %w, %ab : tensor<64x64xf32>
  %y = stablehlo.dot_general %x, %sum, contracting_dims = [1] x [0] : (tensor<2x64xf32>, tensor<64x64xf32>) -> tensor<2x64xf32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %ones = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<f32>) -> tensor<2x64xf32>
  %same = stablehlo.multiply %y, %ones : tensor<2x64xf32>
  %out = stablehlo.subtract %same, %ones : tensor<2x64xf32>
  return %out : tensor<2x64xf32>
}

func.func @chain(%a: tensor<32x8xi32>, %b: tensor<32x8xi32>, %c: tensor<32x16xi32>, %d: tensor<16x2xi32>) -> tensor<32x2xi32> {
  %bt = stablehlo.transpose %b, dims = [1, 0] : (tensor<32x8xi32>) -> tensor<8x32xi32>
  %ab = stablehlo.dot_general %a, %bt, contracting_dims = [1] x [0] : (tensor<32x8xi32>, tensor<8x32xi32>) -> tensor<32x32xi32>
  %abc = stablehlo.dot_general %ab, %c, contracting_dims = [1] x [0] : (tensor<32x32xi32>, tensor<32x16xi32>) -> tensor<32x16xi32>
  %abcd = stablehlo.dot_general %abc, %d, contracting_dims = [1] x [0] : (tensor<32x16xi32>, tensor<16x2xi32>) -> tensor<32x2xi32>
  return %abcd : tensor<32x2xi32>
}

func.func @horner(%x: f32, %a: f32, %b: f32, %c: f32) -> f32 {
  %xx = arith.mulf %x, %x : f32
  %axx = arith.mulf %a, %xx : f32
  %bx = arith.mulf %b, %x : f32
  %low = arith.addf %bx, %c : f32
  %all = arith.addf %axx, %low : f32
  return %all : f32
}
