// FLAGS: --saturate
// The fill extends true to -1.
#id = affine_map<(i)->(i)>
func.func @f(%x: tensor<4xi32>, %o: tensor<4xi32>) -> tensor<4xi32> {
  %t = arith.constant true
  %f = linalg.fill ins(%t : i1) outs(%o : tensor<4xi32>) -> tensor<4xi32>
  %1 = linalg.generic {indexing_maps=[#id, #id, #id], iterator_types=["parallel"]} ins(%x, %f: tensor<4xi32>, tensor<4xi32>) outs(%o: tensor<4xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32): %m = arith.muli %a, %b : i32
   linalg.yield %m : i32 } -> tensor<4xi32>
  return %1 : tensor<4xi32>
}
