#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#sum = affine_map<(m, n, k) -> (m, n)>
!matrix = tensor<?x?xf32>

util.func public @dense_tanh(%x: !matrix, %w: !matrix) -> !matrix {
  %zeros = util.call @zeros(%x, %w) : (!matrix, !matrix) -> !matrix
  %product = linalg.generic {indexing_maps = [#lhs, #rhs, #sum], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !matrix, !matrix) outs(%zeros : !matrix) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> !matrix
  %result = math.tanh %product : !matrix
  util.return %result : !matrix
}

util.func private @zeros(%x: !matrix, %w: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !matrix
  %columns = tensor.dim %w, %c1 : !matrix
  %empty = tensor.empty(%rows, %columns) : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  util.return %zeros : !matrix
}

// No rule names this, so it is not copied.
util.func public @identity(%x: !matrix) -> !matrix {
  util.return %x : !matrix
}
