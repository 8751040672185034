// Ops of a dialect that nothing describes keep their text and their order; their operands still improve.
// FLAGS: --saturate
func.func @f(%x: i32) {
  %c0 = arith.constant 0 : i32
  %same = arith.addi %x, %c0 : i32
  %first = acme.sample %same with <mode = "fast"> : i32
  %second = acme.sample %same with <mode = "fast"> : i32
  acme.emit %first,
      %second : i32, i32
  return
}
