// FLAGS: --rules=library.rules
// FLAGS: --pass-pipeline='builtin.module(saturate{rules=library.rules},saturate{rules=library.rules})'
#map = affine_map<(i) -> (3 - i)>
#same = affine_map<(i) -> (i)>
!row = tensor<4xi8>

util.global private @table = dense_resource<table> : !row
util.global private @kernels = 1 : i32

// The root of another type does not fit the callee, and stays.
func.func @shift(%x: tensor<4xf32>, %other: f32) -> (tensor<4xf32>, f32) {
  %root = math.sqrt %x : tensor<4xf32>
  %minus = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]} ins(%root : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %negative = arith.negf %a : f32
    linalg.yield %negative : f32
  } -> tensor<4xf32>
  %kept = math.sqrt %other : f32
  return %minus, %kept : tensor<4xf32>, f32
}

{-#
  dialect_resources: { builtin: { table: "0x0100000001020304" } }
#-}
