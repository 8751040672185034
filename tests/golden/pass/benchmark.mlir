// FLAGS: --iree-flow-export-benchmark-funcs=dynamic-size=8
// FLAGS: --iree-abi-wrap-entry-points --iree-flow-export-benchmark-funcs-pass=dynamic-size=8
// FLAGS: --iree-flow-export-benchmark-funcs
util.global private @spelling <inlining_policy = #util.inline.never> = 1 : i32
util.func public @f(%x: tensor<?x2xf32>, %n: i1, %none: tensor<0xui8>, %out: !hal.buffer) -> (tensor<?x2xf32>, i1)
    attributes {iree.abi.stub, iree.reflection = {owner = "me"}} {
  %c = arith.constant dense<1> : tensor<3xi8>
  %0 = hal.tensor.alias %c : tensor<3xi8> to %out : !hal.buffer
  util.return %x, %n : tensor<?x2xf32>, i1
}
util.func public @g(%x: tensor<?xui8>, %y: tensor<2xf8E4M3FN>) {
  util.return
}
