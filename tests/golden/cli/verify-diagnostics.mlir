// FLAGS: --split-input-file --verify-diagnostics --iree-flow-export-benchmark-funcs
// FLAGS: --split-input-file --verify-diagnostics
// expected-error @+1 {{dynamic-size}}
util.func public @f(%x: tensor<?xf32>) { util.return }
// -----
func.func private @f() {
  // expected-error-re @below {{`%{{[a-z]+}}` is not defined}}
  return %missing : i32
}
// -----
func.func private @fine()
