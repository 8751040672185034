#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @main(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x8xf32>
  %matrix = tensor.empty(%rows) : tensor<?x8xf32>
  %result = linalg.softmax dimension(1) ins(%x : tensor<?x8xf32>) outs(%matrix : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %result : tensor<?x8xf32>
}
