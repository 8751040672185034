// FLAGS: --split-input-file
func.func @undefined() -> i32 { return %x : i32 }
// -----
func.func @twice(%x: i32) {
  %x = arith.constant 1 : i32
  return
}
// -----
func.func @early() {
  %y = arith.addi %x, %x : i32
  %x = arith.constant 1 : i32
  return
}
// -----
func.func @wrong_type(%x: i32) -> f32 { return %x : f32 }
// -----
func.func @missing_callee() {
  call @absent() : () -> ()
  return
}
// -----
func.func @missing_block() { cf.br ^absent }
// -----
func.func private @alias(!absent)
// -----
util.global @shape = dense<[1, 2, 3]> : tensor<2xi32>
// -----
func.func private @wide(i16777216)
// -----
acme.op (]
// -----
acme.op "never ends
// -----
func.func @truncated() {
  %x = arith.constant 1 : i32
