// FLAGS: --iree-abi-wrap-entry-points --inline --iree-flow-outline-constants --keep-comments
// Ops in generic form stay so, locations and comments survive, and an alias comes before the ops that are moved up.
"func.func"() <{function_type = () -> (), sym_name = "generic"}> ({
  "func.call"() <{callee = @helper}> : () -> ()
  "func.return"() : () -> ()
}) {noinline} : () -> () loc("model.py":1:1)
#map = affine_map<(d0) -> (d0 + 1)>
func.func private @helper() {
  // The numbers are printed as MLIR prints them.
  %numbers = arith.constant dense<[0.0, -0.0, 1.0, 120.0, 999999.0, 0.1, 1.0e+10, 0x7FC00000]> : tensor<8xf32>
  %c0 = arith.constant 0 : index
  %0 = affine.apply #map(%c0)
  return
}
