// FLAGS: --split-input-file
func.func @no_return(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
}
// -----
func.func @empty_block() {
  cf.br ^next
^next:
}
// -----
func.func @no_yield(%a: i32) {
  scf.execute_region {
    %b = arith.addi %a, %a : i32
  }
  return
}
// -----
func.func @implied_or_undescribed(%c: i1, %a: i32) {
  scf.if %c {
    %b = arith.addi %a, %a : i32
  }
  scf.forall (%i) in (4) {
    %b = arith.addi %a, %a : i32
  }
  "other.end"() : () -> ()
}
