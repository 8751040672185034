// FLAGS: check --dialect=acme.dialect acme.rules #%s
// FLAGS: verify --dialect=acme.dialect
// FLAGS: run --dialect=acme.dialect --function=source --input=5 --input=1
func.func @source(%a: i8, %b: i8) -> i8 {
  %0 = acme.mix %a, %b rounds 2 : i8
  return %0 : i8
}
func.func @target(%a: i8, %b: i8) -> i8 {
  %0 = arith.xori %a, %b : i8
  %1 = arith.addi %0, %0 : i8
  return %1 : i8
}
