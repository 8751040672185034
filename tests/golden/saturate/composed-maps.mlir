// FLAGS: --saturate
// MLIR would simplify the composed map to the identity, which the sizes do not fit.
#id = affine_map<(i)->(i)>
func.func @f(%x: tensor<4xf32>, %m: tensor<8xf32>, %o: tensor<3xf32>) -> tensor<3xf32> {
  %0 = linalg.generic {indexing_maps=[affine_map<(i)->(i floordiv 2)>, #id], iterator_types=["parallel"]} ins(%x: tensor<4xf32>) outs(%m: tensor<8xf32>) {
  ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> tensor<8xf32>
  %1 = linalg.generic {indexing_maps=[affine_map<(i)->(i * 2)>, #id], iterator_types=["parallel"]} ins(%0: tensor<8xf32>) outs(%o: tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
