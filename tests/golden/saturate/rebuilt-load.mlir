// FLAGS: --rules=rebuilt-load.rules
// A load built at the product would come after the store.
util.global private mutable @g = 1 : i32
util.func public @f(%x: i32) -> (i32, i32) {
  %c = arith.constant 2 : i32
  %a = util.global.load @g : i32
  util.global.store %x, @g : i32
  %r = arith.muli %a, %c : i32
  %b = util.global.load @g : i32
  util.global.store %c, @g : i32
  %s = arith.muli %b, %c : i32
  util.return %r, %s : i32, i32
}
