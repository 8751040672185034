#all = affine_map<(i, j, k) -> (i, j, k)>
#turned = affine_map<(i, j, k) -> (j, k, i)>

func.func @main(%x: tensor<?x2x3xf32>, %y: tensor<2x3x?xf32>, %z: tensor<3x?x2xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x2x3xf32>
  %empty = tensor.empty(%rows) : tensor<?x2x3xf32>
  %yt = linalg.generic {indexing_maps = [#turned, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%y : tensor<2x3x?xf32>) outs(%empty : tensor<?x2x3xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<?x2x3xf32>
  %zt = linalg.transpose ins(%z : tensor<3x?x2xf32>) outs(%empty : tensor<?x2x3xf32>) permutation = [1, 2, 0]
  %result = linalg.generic {indexing_maps = [#all, #all, #all, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %yt, %zt : tensor<?x2x3xf32>, tensor<?x2x3xf32>, tensor<?x2x3xf32>) outs(%empty : tensor<?x2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %difference = arith.subf %a, %b : f32
    %value = arith.mulf %difference, %c : f32
    linalg.yield %value : f32
  } -> tensor<?x2x3xf32>
  return %result : tensor<?x2x3xf32>
}
