// FLAGS: --iree-flow-insert-debug-target-at-symbol=break-debug-target=stop --split-input-file
util.func public @unknown_bounds(%n: index) {
  scf.for %i = %n to %n step %n {
    flow.dispatch @ex::@stop() : () -> ()
  }
  util.return
}
// -----
util.func public @never_runs() {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %c1 step %c1 {
    flow.dispatch @ex::@stop() : () -> ()
  }
  util.return
}
// -----
util.func public @branch(%flag: i1) {
  cf.cond_br %flag, ^yes, ^no
^yes:
  flow.dispatch @ex::@stop() : () -> ()
  util.return
^no:
  util.return
}
// -----
util.initializer {
  flow.dispatch @ex::@stop() : () -> ()
  util.return
}
// -----
util.func public @recursive() {
  util.call @recursive() : () -> ()
  flow.dispatch @ex::@stop() : () -> ()
  util.return
}
// -----
func.func private @escapes() {
  flow.dispatch @ex::@stop() : () -> ()
  return
}
func.func @main() {
  %f = constant @escapes : () -> ()
  return
}
