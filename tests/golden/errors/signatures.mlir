// FLAGS: --split-input-file --inline
func.func @wrong_result(%x: i32) -> f32 { return %x : i32 }
// -----
util.func @missing_result() -> tensor<?xf32> { util.return }
// -----
"func.func"() <{sym_name = "wrong_block", function_type = (i32) -> ()}> ({
^entry(%x: f32):
  return
}) : () -> ()
// -----
func.func private @callee(%x: i32) -> i32 { return %x : i32 }
func.func @wrong_argument(%x: f32) -> i32 {
  %y = call @callee(%x) : (f32) -> i32
  return %y : i32
}
// -----
func.func private @callee() -> i32
func.func @dropped_result() {
  call @callee() : () -> ()
  return
}
// -----
util.global private @count = 1 : i32
util.func @calls_a_global() {
  util.call @count() : () -> ()
  util.return
}
// -----
util.func @loads_a_function() {
  %x = util.global.load @loads_a_function : i32
  util.return
}
// -----
util.global private @count = 1 : i32
util.func @wrong_load() {
  %x = util.global.load @count : f32
  util.return
}
// -----
util.func @missing_global() {
  %x = util.global.load @absent : i32
  util.return
}
// -----
func.func private @twice()
func.func private @twice()
// -----
util.func public @twice(%x: i32) in_an_unknown_spelling {
  util.return
}
util.func public @twice() {
  util.return
}
