// Pinned, so the product with it is left for IREE to fold.
util.global private @pinned <inlining_policy = #util.inline.never> = dense<[[0.625, -0.375], [-0.125, 0.625], [-0.75, -0.375], [-0.75, -0.125]]> : tensor<4x2xf32>

func.func @main(%x: tensor<3x4xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %gain = stablehlo.constant dense_resource<gain> : tensor<4xf32>
  %w = stablehlo.constant dense_resource<weights> : tensor<4x2xf32>
  %v = util.global.load @pinned : tensor<4x2xf32>
  %gains = stablehlo.broadcast_in_dim %gain, dims = [1] : (tensor<4xf32>) -> tensor<3x4xf32>
  %scaled = stablehlo.multiply %x, %gains : tensor<3x4xf32>
  %y = stablehlo.dot_general %scaled, %w, contracting_dims = [1] x [0] : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<3x2xf32>
  %z = stablehlo.dot_general %scaled, %v, contracting_dims = [1] x [0] : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<3x2xf32>
  return %y, %z : tensor<3x2xf32>, tensor<3x2xf32>
}

{-#
  dialect_resources: {
    builtin: {
      gain: "0x040000000000C03F0000203F0000603F0000603F",
      weights: "0x040000000000603F000020BF00000000000000BF000080BF0000003F000060BF000000BF"
    }
  }
#-}
