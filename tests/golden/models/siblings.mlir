// FLAGS: --rules=siblings.rules
// A sibling's operand that can trap must not leave its guard.
func.func @guarded(%x: i32, %a: i32, %b: i32, %safe: i1) -> (i32, i32) {
  %first = arith.muli %x, %a : i32
  %second = scf.if %safe -> i32 {
    %quotient = arith.divsi %a, %b : i32
    %product = arith.muli %x, %quotient : i32
    scf.yield %product : i32
  } else {
    scf.yield %b : i32
  }
  return %first, %second : i32, i32
}

// One that they share may.
func.func @shared(%y: i32, %a: i32, %b: i32) -> (i32, i32) {
  %x = arith.divsi %y, %b : i32
  %first = arith.muli %x, %a : i32
  %second = arith.muli %x, %b : i32
  return %first, %second : i32, i32
}
