// FLAGS: verify %s after.mlir --cases=1000
// FLAGS: verify %s after.mlir --cases=1000 --tolerance --unknown-ops --both-ways
// FLAGS: verify %s
func.func @refined(%x: i8) -> i8 {
  %r = arith.subi %x, %x : i8
  return %r : i8
}

func.func @regrouped(%x: f32, %y: f32) -> f32 {
  %a = arith.addf %x, %y : f32
  %r = arith.addf %a, %y : f32
  return %r : f32
}

func.func @unknown(%x: i32) {
  "acme.print"(%x) : (i32) -> ()
  return
}

func.func @missing() {
  return
}
