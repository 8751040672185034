// FLAGS: --symbol-dce
"builtin.module"() ({
  func.func private @unused()
}) : () -> ()
