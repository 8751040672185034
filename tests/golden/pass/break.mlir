// FLAGS: --iree-flow-insert-debug-target-at-symbol="break-debug-target=stop trace-debug-target=stop" --split-input-file
// A callee that is called twice, from two loops, with a dynamic result.
func.func private @layer(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %0 = flow.dispatch @ex::@stop(%x) : (tensor<4xf32>) -> tensor<?xf32>{%n}
  return %x : tensor<4xf32>
}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.for %i = %c1 to %c3 step %c1 iter_args(%state = %x) -> tensor<4xf32> {
    scf.for %j = %i to %c3 step %c1 {
      %1 = func.call @layer(%state, %j) : (tensor<4xf32>, index) -> tensor<4xf32>
    }
    scf.yield %state : tensor<4xf32>
  }
  %2 = call @layer(%0, %c1) : (tensor<4xf32>, index) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

// The signal survives, and so does the caller's wait.
util.func public @main$async(%x: tensor<4xf32>, %ready: !hal.fence, %done: !hal.fence) -> tensor<4xf32> {
  %0 = flow.dispatch @ex::@stop(%x) : (tensor<4xf32>) -> tensor<2xf32>
  %1 = hal.tensor.barrier join(%x : tensor<4xf32>) => %done : !hal.fence
  util.return %1 : tensor<4xf32>
}
util.func public @main(%x: tensor<4xf32>, %device: !hal.device) -> tensor<4xf32> {
  %none = util.null : !hal.fence
  %fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  %0 = util.call @main$async(%x, %none, %fence) : (tensor<4xf32>, !hal.fence, !hal.fence) -> tensor<4xf32>
  %forever = arith.constant -1 : i32
  %status = hal.fence.await until([%fence]) timeout_millis(%forever) flags("None") : i32
  util.return %0 : tensor<4xf32>
}

// -----

// A block that only a jump leads to.
util.func public @main(%x: tensor<4xf32>, %again: i1) -> tensor<4xf32> {
  cf.br ^loop(%x : tensor<4xf32>)
^exit:
  util.return %x : tensor<4xf32>
^loop(%state: tensor<4xf32>):
  %0 = flow.dispatch @ex::@stop(%state) : (tensor<4xf32>) -> tensor<4xf32>
  cf.cond_br %again, ^loop(%0 : tensor<4xf32>), ^exit
}
