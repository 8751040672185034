#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @main(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x8xf32>
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %matrix = tensor.empty(%rows) : tensor<?x8xf32>
  %column = tensor.empty(%rows) : tensor<?xf32>
  %lows = linalg.fill ins(%lowest : f32) outs(%column : tensor<?xf32>) -> tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%column : tensor<?xf32>) -> tensor<?xf32>
  %max = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x8xf32>) outs(%lows : tensor<?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %value = arith.maximumf %out, %a : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %maxes = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%max : tensor<?xf32>) outs(%matrix : tensor<?x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<?x8xf32>
  %shifted = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %maxes : tensor<?x8xf32>, tensor<?x8xf32>) outs(%matrix : tensor<?x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %value = arith.subf %a, %b : f32
    linalg.yield %value : f32
  } -> tensor<?x8xf32>
  %exp = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%shifted : tensor<?x8xf32>) outs(%matrix : tensor<?x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    %value = math.exp %a : f32
    linalg.yield %value : f32
  } -> tensor<?x8xf32>
  %sum = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%exp : tensor<?x8xf32>) outs(%zeros : tensor<?xf32>) {
  ^bb0(%a: f32, %out: f32):
    %value = arith.addf %out, %a : f32
    linalg.yield %value : f32
  } -> tensor<?xf32>
  %sums = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sum : tensor<?xf32>) outs(%matrix : tensor<?x8xf32>) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> tensor<?x8xf32>
  %result = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%exp, %sums : tensor<?x8xf32>, tensor<?x8xf32>) outs(%matrix : tensor<?x8xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %value = arith.divf %a, %b : f32
    linalg.yield %value : f32
  } -> tensor<?x8xf32>
  return %result : tensor<?x8xf32>
}
