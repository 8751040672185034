// FLAGS: explain %s
// FLAGS: explain %s --function=f --value=again --greedy
// FLAGS: explain %s --why-not divide-to-shift
// FLAGS: explain %s --why-not multiply-to-shift
// FLAGS: explain %s --why-not cancel-to-negation
// FLAGS: explain %s --why-not compare-truth
// FLAGS: explain %s --why-not factor
// FLAGS: explain %s --why-not factr
func.func @f(%x: i32, %y: i32, %z: i32) -> (i32, i32, i32, i32, i32) {
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c8 = arith.addi %c3, %c5 : i32
  %xy = arith.muli %x, %y : i32
  %zx = arith.muli %z, %x : i32
  %factored = arith.addi %xy, %zx : i32
  %x3 = arith.muli %y, %c3 : i32
  %x5 = arith.muli %y, %c5 : i32
  %shifted = arith.addi %x3, %x5 : i32
  %sum = arith.addi %x, %y : i32
  %back = arith.subi %sum, %y : i32
  %up = arith.addi %back, %c8 : i32
  %again = arith.addi %up, %c3 : i32
  %zy = arith.muli %z, %y overflow<nsw> : i32
  %zz = arith.muli %z, %z : i32
  %flagged = arith.subi %zy, %zz : i32
  %small = arith.remui %z, %c8 : i32
  %fits = arith.cmpi ult, %small, %c8 : i32
  %picked = arith.select %fits, %small, %x : i32
  return %factored, %shifted, %again, %flagged, %picked : i32, i32, i32, i32, i32
}
