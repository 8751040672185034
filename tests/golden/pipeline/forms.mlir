// FLAGS: --pass-pipeline='builtin.module(inline, symbol-dce{drop-pinned=true})' --mlir-print-ir-after-all
// FLAGS: --pass-pipeline='builtin.module(builtin.module(symbol-dce))'
// FLAGS: --pipeline repeat.pipeline --stats
// FLAGS: --pipeline endless.pipeline
// FLAGS: --pipeline misspelt.pipeline
// FLAGS: --pass-pipeline='builtin.module(func.func(inline))'
// FLAGS: --pass-pipeline='builtin.module(inlin)'
// FLAGS: --pass-pipeline='builtin.module(inline'
// FLAGS: --symbol-dce=drop-pined
// FLAGS: --iree-flow-export-benchmark-funcs=dynamic-size=many
module @inner {
  func.func private @unused()
}
func.func private @unused()
func.func @main() {
  return
}
