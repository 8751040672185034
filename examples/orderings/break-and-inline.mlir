// A break before and after inlining.
//
// An ordinal counts only the dispatches directly in a function. Before inlining, dispatch 0 of @main is @last; after
// it, it is @first, from the callee. The same flag stops the program at two different places, and the check of
// behaviour says that each differs from the input, as a break should.
//
// eqopt explore break-and-inline.mlir --passes='iree-flow-insert-debug-target-at-ordinal{break-debug-target=@main:0},inline' --diff=1,2

util.func private @layer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = flow.dispatch @kernels::@first(%x) : (tensor<4xf32>) -> tensor<4xf32>
  util.return %y : tensor<4xf32>
}
util.func public @main(%x: tensor<4xf32>) -> !hal.buffer_view {
  %y = util.call @layer(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = flow.dispatch @kernels::@last(%y) : (tensor<4xf32>) -> tensor<4xf32>
  %sum = arith.addf %y, %z : tensor<4xf32>
  %view = hal.tensor.export %sum : tensor<4xf32> -> !hal.buffer_view
  util.return %view : !hal.buffer_view
}
