#all = affine_map<(i, j) -> (i, j)>
util.func private @dense_tanh(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {eqopt.import = "dense_tanh from 2199426e48fc8b09"} {
  %zeros = util.call @zeros_0(%x, %w) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<?x?xf32>, tensor<?x?xf32>) outs(%zeros : tensor<?x?xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<?x?xf32>
  %result = math.tanh %product : tensor<?x?xf32>
  util.return %result : tensor<?x?xf32>
}
util.func private @zeros_0(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {eqopt.import = "zeros from 2199426e48fc8b09"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %w, %c1 : tensor<?x?xf32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  util.return %zeros : tensor<?x?xf32>
}

util.global private @zeros = 0 : i32

util.func public @main(%x: tensor<?x8xf32>, %w: tensor<8x4xf32>) -> tensor<?x4xf32> {
  %0 = tensor.cast %x : tensor<?x8xf32> to tensor<?x?xf32>
  %1 = tensor.cast %w : tensor<8x4xf32> to tensor<?x?xf32>
  %2 = util.call @dense_tanh(%0, %1) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %result = tensor.cast %2 : tensor<?x?xf32> to tensor<?x4xf32>
  util.return %result : tensor<?x4xf32>
}
