func.func @main(%x: tensor<?x4xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>, tensor<?x2xf32>) {
  %wq = arith.constant dense<[[0.0, 0.0], [0.5, 1.0], [-1.0, -0.75], [0.625, 1.0]]> : tensor<4x2xf32>
  %wk = arith.constant dense<[[-0.5, -0.375], [0.75, -0.125], [-0.5, 0.75], [-0.5, -0.25]]> : tensor<4x2xf32>
  %wv = arith.constant dense<[[0.25, 0.125], [-0.875, -1.0], [0.75, 0.5], [0.75, 0.125]]> : tensor<4x2xf32>
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%rows) : tensor<?x2xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x2xf32>) -> tensor<?x2xf32>
  %q = linalg.matmul ins(%x, %wq : tensor<?x4xf32>, tensor<4x2xf32>) outs(%zeros : tensor<?x2xf32>) -> tensor<?x2xf32>
  %k = linalg.matmul ins(%x, %wk : tensor<?x4xf32>, tensor<4x2xf32>) outs(%zeros : tensor<?x2xf32>) -> tensor<?x2xf32>
  %v = linalg.matmul ins(%x, %wv : tensor<?x4xf32>, tensor<4x2xf32>) outs(%zeros : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %q, %k, %v : tensor<?x2xf32>, tensor<?x2xf32>, tensor<?x2xf32>
}
