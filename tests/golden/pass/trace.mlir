// FLAGS: --list-dispatches
// FLAGS: --iree-flow-insert-debug-target-at-symbol=trace-debug-target=.
// FLAGS: --iree-flow-insert-debug-target-at-symbol="trace-debug-target=ex::b occurrence=2"
// FLAGS: --iree-flow-insert-debug-target-at-ordinal="trace-debug-target=@main:1 break-debug-target=@main:1"
// FLAGS: --iree-flow-insert-debug-target-at-ordinal=break-debug-target=@main:3
// FLAGS: --iree-flow-insert-debug-target-at-ordinal=break-debug-target=@mian:0
// FLAGS: --iree-flow-insert-debug-target-at-ordinal=break-debug-target=main
// FLAGS: --iree-flow-insert-debug-target-at-symbol=trace-debug-target=(
// FLAGS: --iree-flow-insert-debug-target-at-symbol=trace-debug-target=absent
// FLAGS: --iree-flow-insert-debug-target-at-symbol="trace-debug-target=ex::b occurrence=3"
// FLAGS: --iree-flow-insert-debug-target-at-symbol="break-debug-target=ex::b occurrence=2"
util.func public @main(%n: index, %flag: i1) -> tensor<?xf32> {
  %0 = flow.dispatch @ex::@a(%n) : (index) -> tensor<?xf32>{%n}
  %1 = flow.dispatch @ex::@b(%0, %0) : (tensor<?xf32>{%n}, tensor<?xf32>{%n}) -> tensor<?xf32>{%n}
  scf.if %flag {
    %2 = flow.dispatch @ex::@b(%1, %0) : (tensor<?xf32>{%n}, tensor<?xf32>{%n}) -> tensor<?xf32>{%n}
  }
  %3 = flow.dispatch @ex::@c(%1) : (tensor<?xf32>{%n}) -> %1{%n}
  util.return %3 : tensor<?xf32>
}
