// The two divisions are equal, but computing one ahead of its guard would divide by zero.
// FLAGS: --saturate
func.func @f(%a: i32, %b: i32, %p: i1, %q: i1) -> (i32, i32) {
  %x = scf.if %p -> i32 {
    %0 = arith.divsi %a, %b : i32
    scf.yield %0 : i32
  } else {
    scf.yield %a : i32
  }
  %y = scf.if %q -> i32 {
    %0 = arith.divsi %a, %b : i32
    scf.yield %0 : i32
  } else {
    scf.yield %b : i32
  }
  return %x, %y : i32, i32
}
