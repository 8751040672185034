// FLAGS: --keep-comments --pass-pipeline='builtin.module(saturate{rules=library.rules},saturate{rules=again.rules})'
func.func @exp(%x: tensor<4xf32>, %y: f32) -> (tensor<4xf32>, f32) {
  // The second run dispatches to the copy that the first one made.
  %dead = arith.addf %x, %x : tensor<4xf32>
  %once = math.exp %x : tensor<4xf32>
  %twice = math.expm1 %once : tensor<4xf32>
  %cosine = math.cos %y : f32
  %later = math.cosh %cosine : f32
  return %twice, %later : tensor<4xf32>, f32
}
