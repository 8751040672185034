#all = affine_map<(i, j, k) -> (i, j, k)>
#turned = affine_map<(i, j, k) -> (j, k, i)>

func.func @main(%x: tensor<?x2x3xf32>, %y: tensor<2x3x?xf32>, %z: tensor<3x?x2xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x2x3xf32>
  %empty = tensor.empty(%rows) : tensor<?x2x3xf32>
  %result = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d0, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%x, %y, %z : tensor<?x2x3xf32>, tensor<2x3x?xf32>, tensor<3x?x2xf32>) outs(%empty : tensor<?x2x3xf32>) {
  ^bb0(%0: f32, %1: f32, %2: f32, %3: f32):
    %4 = arith.subf %0, %1 : f32
    %5 = arith.mulf %2, %4 : f32
    linalg.yield %5 : f32
  } -> tensor<?x2x3xf32>
  return %result : tensor<?x2x3xf32>
}
