// While initializers run, even an immutable global changes: its loads stay apart, and its initial value is stale afterwards.
// FLAGS: --saturate
util.global private @g = 1 : i32
util.func private @set(%x: i32) -> i32 {
  %before = util.global.load @g : i32
  util.global.store %x, @g : i32
  %after = util.global.load @g : i32
  %0 = arith.subi %after, %before : i32
  util.return %0 : i32
}
util.initializer {
  %c5 = arith.constant 5 : i32
  %0 = util.call @set(%c5) : (i32) -> i32
  %1 = util.optimization_barrier %0 : i32
  util.return
}
util.func public @get() -> i32 {
  %0 = util.global.load @g : i32
  util.return %0 : i32
}
