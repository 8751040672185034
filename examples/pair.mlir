// Wrong: the target promises that the sum does not overflow, and the source does not.
func.func @source(%x: i8) -> i8 {
  %one = arith.constant 1 : i8
  %y = arith.addi %x, %one : i8
  return %y : i8
}
func.func @target(%x: i8) -> i8 {
  %one = arith.constant 1 : i8
  %y = arith.addi %x, %one overflow<nsw> : i8
  return %y : i8
}
