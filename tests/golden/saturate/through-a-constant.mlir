// FLAGS: --saturate
// The outer subtraction cancels through a class that is also known to be a constant.
func.func @f(%z: i1) -> i1 {
  %c = arith.constant 0 : i1
  %4 = arith.subi %c, %z : i1
  %5 = arith.subi %4, %z : i1
  %7 = arith.subi %5, %z : i1
  return %7 : i1
}
