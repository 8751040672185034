// A plain constant global folds, a pinned one does not; equal pure calls and equal dispatches are shared.
// FLAGS: --saturate
util.global private @plain = 6 : i32
util.global private @pinned <inlining_policy = #util.inline.never> = 6 : i32
util.func private @square(%x: i32) -> i32 attributes {noinline} {
  %0 = arith.muli %x, %x : i32
  util.return %0 : i32
}
util.func public @f(%t: tensor<4xf32>) -> (i32, i32, i32, tensor<4xf32>, tensor<4xf32>) {
  %c7 = arith.constant 7 : i32
  %plain = util.global.load @plain : i32
  %pinned = util.global.load @pinned : i32
  %0 = arith.muli %plain, %c7 : i32
  %1 = util.call @square(%pinned) : (i32) -> i32
  %2 = util.call @square(%pinned) : (i32) -> i32
  %3 = flow.dispatch @ex::@entry(%t) : (tensor<4xf32>) -> tensor<4xf32>
  %4 = flow.dispatch @ex::@entry(%t) : (tensor<4xf32>) -> tensor<4xf32>
  util.return %0, %1, %2, %3, %4 : i32, i32, i32, tensor<4xf32>, tensor<4xf32>
}
