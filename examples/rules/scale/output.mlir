util.global private @pinned <inlining_policy = #util.inline.never> = dense<[[0.625, -0.375], [-0.125, 0.625], [-0.75, -0.375], [-0.75, -0.125]]> : tensor<4x2xf32>

func.func @main(%x: tensor<3x4xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %v = util.global.load @pinned : tensor<4x2xf32>
  %0 = stablehlo.constant dense<[[1.312500e+00, -9.375000e-01], [0.000000e+00, -3.125000e-01], [-8.750000e-01, 4.375000e-01], [-7.656250e-01, -4.375000e-01]]> : tensor<4x2xf32>
  %y = stablehlo.dot_general %x, %0, contracting_dims = [1] x [0] : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.constant dense<[[1.500000e+00, 1.500000e+00], [6.250000e-01, 6.250000e-01], [8.750000e-01, 8.750000e-01], [8.750000e-01, 8.750000e-01]]> : tensor<4x2xf32>
  %2 = stablehlo.multiply %v, %1 : tensor<4x2xf32>
  %z = stablehlo.dot_general %x, %2, contracting_dims = [1] x [0] : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<3x2xf32>
  return %y, %z : tensor<3x2xf32>, tensor<3x2xf32>
}

{-#
  dialect_resources: {
    builtin: {
    }
  }
#-}
