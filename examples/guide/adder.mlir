func.func @total(%x: i32, %y: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %both = arith.andi %x, %y : i32
  %carry = arith.shli %both, %c1 : i32
  %either = arith.xori %x, %y : i32
  %sum = arith.addi %either, %carry : i32
  return %sum : i32
}
