func.func @main(%x: tensor<?x4xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>, tensor<?x2xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4xf32>
  %zero = arith.constant 0.0 : f32
  %0 = arith.constant dense<[[0.000000e+00, 0.000000e+00, -5.000000e-01, -3.750000e-01, 2.500000e-01, 1.250000e-01], [5.000000e-01, 1.000000e+00, 7.500000e-01, -1.250000e-01, -8.750000e-01, -1.000000e+00], [-1.000000e+00, -7.500000e-01, -5.000000e-01, 7.500000e-01, 7.500000e-01, 5.000000e-01], [6.250000e-01, 1.000000e+00, -5.000000e-01, -2.500000e-01, 7.500000e-01, 1.250000e-01]]> : tensor<4x6xf32>
  %1 = tensor.empty(%rows) : tensor<?x6xf32>
  %2 = linalg.fill ins(%zero : f32) outs(%1 : tensor<?x6xf32>) -> tensor<?x6xf32>
  %3 = linalg.matmul ins(%x, %0 : tensor<?x4xf32>, tensor<4x6xf32>) outs(%2 : tensor<?x6xf32>) -> tensor<?x6xf32>
  %q = tensor.extract_slice %3[0, 0] [%rows, 2] [1, 1] : tensor<?x6xf32> to tensor<?x2xf32>
  %k = tensor.extract_slice %3[0, 2] [%rows, 2] [1, 1] : tensor<?x6xf32> to tensor<?x2xf32>
  %v = tensor.extract_slice %3[0, 4] [%rows, 2] [1, 1] : tensor<?x6xf32> to tensor<?x2xf32>
  return %q, %k, %v : tensor<?x2xf32>, tensor<?x2xf32>, tensor<?x2xf32>
}
