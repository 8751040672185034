// FLAGS: explain %s --emit=dot
// FLAGS: explain %s --emit=egraph-json
// FLAGS: explain %s --why-not factor
// FLAGS: %s --emit=sexpr
func.func @"</script><b>\22&amp;"(%x: i8, %y: i8) -> (i8, i8) {
  %square = arith.muli %x, %x : i8
  %product = arith.muli %x, %y : i8
  %sum = arith.addi %square, %product : i8
  %all = arith.xori %square, %product : i8
  return %sum, %all : i8, i8
}
