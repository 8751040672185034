// FLAGS: verify %s %s --cases=10
func.func @refined(%x: i8) -> i8 {
  %r = arith.constant 0 : i8
  return %r : i8
}

func.func @regrouped(%x: f32, %y: f32) -> f32 {
  %a = arith.addf %y, %y : f32
  %r = arith.addf %x, %a : f32
  return %r : f32
}

func.func @unknown(%x: i32) {
  %twice = arith.addi %x, %x : i32
  "acme.print"(%twice) : (i32) -> ()
  return
}
