util.global private @g = 4 : i32
func.func private @twice(%x: i32) -> i32 {
  %c2 = arith.constant 2 : i32
  %0 = arith.muli %x, %c2 overflow<nsw> : i32
  return %0 : i32
}
func.func @main(%x: i32, %y: i32, %f: f32) -> (i32, i64, f32) {
  %c0 = arith.constant 0 : i32
  %one = arith.constant 1.0 : f32
  %g = util.global.load @g : i32
  %0 = arith.addi %x, %y : i32
  %1 = arith.subi %0, %y : i32
  %2 = arith.divsi %1, %g : i32
  %3 = arith.cmpi slt, %2, %c0 : i32
  %4 = scf.if %3 -> i32 {
    %t = func.call @twice(%2) : (i32) -> i32
    scf.yield %t : i32
  } else {
    %t = arith.andi %x, %c0 : i32
    scf.yield %t : i32
  }
  %5 = arith.select %3, %4, %x : i32
  %6 = arith.extsi %5 : i32 to i64
  %7 = arith.mulf %f, %one : f32
  %8 = arith.addf %7, %f fastmath<fast> : f32
  return %5, %6, %8 : i32, i64, f32
}
// -----
func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) -> tensor<12xf32> {
  %k = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %0 = stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.dot_general %0, %b, contracting_dims = [1] x [0] : (tensor<3x2xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
  %2 = stablehlo.broadcast_in_dim %k, dims = [1] : (tensor<4xf32>) -> tensor<3x4xf32>
  %3 = stablehlo.multiply %1, %2 : tensor<3x4xf32>
  %4 = stablehlo.reshape %3 : (tensor<3x4xf32>) -> tensor<12xf32>
  return %4 : tensor<12xf32>
}
// -----
#id = affine_map<(d0) -> (d0)>
func.func @main(%a: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  %0 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%a, %a : tensor<?xf32>, tensor<?xf32>) outs(%e : tensor<?xf32>) {
  ^bb0(%x: f32, %y: f32, %o: f32):
    %s = arith.addf %x, %y : f32
    linalg.yield %s : f32
  } -> tensor<?xf32>
  %1 = flow.dispatch @ex::@entry[%n](%0, %n) : (tensor<?xf32>{%n}, index) -> tensor<?xf32>{%n}
  return %1 : tensor<?xf32>
}
