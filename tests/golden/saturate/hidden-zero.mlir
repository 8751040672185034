// FLAGS: --saturate --stats
// Only the e-graph finds that %sum is 0, and then each multiple of it is equal to it.
func.func @f(%x: i32, %y: i32) -> (i32, i32) {
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %m3 = arith.constant -3 : i32
  %up = arith.muli %x, %c3 : i32
  %down = arith.muli %x, %m3 : i32
  %sum = arith.addi %up, %down : i32
  %a = arith.muli %sum, %c3 : i32
  %b = arith.muli %sum, %c5 : i32
  %c = arith.addi %a, %sum : i32
  %0 = arith.xori %c, %y : i32
  %1 = arith.subi %y, %b : i32
  return %0, %1 : i32, i32
}
