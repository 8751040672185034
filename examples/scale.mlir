func.func @scale(%x: i32, %a: i32, %b: i32) -> i32 {
  %c8 = arith.constant 8 : i32
  %xa = arith.muli %x, %a : i32
  %bx = arith.muli %b, %x : i32
  %sum = arith.addi %xa, %bx : i32
  %result = arith.muli %sum, %c8 : i32
  return %result : i32
}
