// FLAGS: --iree-flow-outline-constants --split-input-file
module attributes {stream.affinity = #hal.device.affinity<@outer>} {
  util.global private @__constant_tensor_2xi32 <inlining_policy = #util.inline.never> : i32
  util.func public @f() {
    %listed = arith.constant dense<[1, 2]> : tensor<2xi32> loc("model.py":1:2)
    %splat = arith.constant dense<[3, 3]> : tensor<2xi32>
    %hex_splat = arith.constant dense<"0x3838"> : tensor<2xf8E4M3FN>
    %small_floats = arith.constant dense<[1.0, 2.0]> : tensor<2xf8E4M3FN>
    %parameter = flow.tensor.constant #flow.parameter.named<"model"::"layer.0"> : tensor<2xi32>
    %0 = flow.dispatch.region -> (tensor<2xi32>) attributes {stream.affinity = #hal.device.affinity<@inner>} {
      %nested = arith.constant dense<[5, 6]> : tensor<2xi32>
      flow.return %nested : tensor<2xi32>
    }
    util.return
  }
}

// -----

// With no global to show which spelling the input's release takes, the generic form suits all.
util.initializer {
  %0 = arith.constant dense_resource<__elided__> : tensor<4xf32>
  util.return
}
