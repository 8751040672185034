// FLAGS: --inline --stats
func.func private @identity(%x: i32) -> i32 {
  return %x : i32
}
func.func private @pair(%x: i32) -> (i32, i32) {
  %y = call @identity(%x) : (i32) -> i32
  %sum:2 = arith.mului_extended %x, %y : i32 loc("model.py":3:4)
  %z = call @pinned(%sum#0) : (i32) -> i32
  return %z, %sum#1 : i32, i32
}
func.func private @pinned(%x: i32) -> i32 attributes {noinline} {
  %y = call @identity(%x) : (i32) -> i32
  return %y : i32
}
func.func private @choose(%flag: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %flag, ^first, ^second(%b : i32)
^first:
  return %a : i32
^second(%c: i32):
  return %c : i32
}
func.func private @recursive(%x: i32) -> i32 {
  %y = call @recursive(%x) : (i32) -> i32
  return %y : i32
}
func.func @main(%flag: i1, %x: i32) -> i32 {
  %y = call @choose(%flag, %x, %x) : (i1, i32, i32) -> i32
  %z = scf.if %flag -> i32 {
    %p:2 = func.call @pair(%y) : (i32) -> (i32, i32)
    %q = func.call @choose(%flag, %p#0, %p#1) : (i1, i32, i32) -> i32
    scf.yield %q : i32
  } else {
    %r = func.call @recursive(%y) : (i32) -> i32
    scf.yield %r : i32
  }
  return %z : i32
}
