// An op that its description rejects has no meaning, so no rule may give it one.
// FLAGS: --saturate
// FLAGS: --greedy
func.func @no_permutation(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 1] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}
func.func @wrong_shape(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.transpose %x, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.transpose %0, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
func.func @narrowing_extension(%x: i32) -> i32 {
  %0 = arith.extsi %x : i32 to i8
  %1 = arith.trunci %0 : i8 to i32
  return %1 : i32
}
func.func @too_few_maps(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in, %out : f32, f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
