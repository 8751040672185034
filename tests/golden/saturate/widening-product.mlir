// FLAGS: --saturate
// The transpose folds, and the product keeps its wider type.
func.func @f(%a: tensor<8x4xbf16>, %b: tensor<8x8xbf16>) -> tensor<4x8xf32> {
  %t = stablehlo.transpose %a, dims = [1,0] : (tensor<8x4xbf16>) -> tensor<4x8xbf16>
  %0 = stablehlo.dot_general %t, %b, contracting_dims = [1] x [0] : (tensor<4x8xbf16>, tensor<8x8xbf16>) -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}
