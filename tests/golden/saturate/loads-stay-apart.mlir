// The call between the loads may write the global.
// FLAGS: --saturate
util.global private mutable @counter = 0 : i32
util.func private @tick()
util.func public @f() -> i32 {
  %before = util.global.load @counter : i32
  util.call @tick() : () -> ()
  %after = util.global.load @counter : i32
  %0 = arith.subi %after, %before : i32
  util.return %0 : i32
}
