func.func private @layer(%x: tensor<2x2xf32>, %gain: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %bias = arith.constant dense<[[0.5, 1.5], [2.5, 3.5]]> : tensor<2x2xf32>
  %scaled = arith.mulf %x, %gain : tensor<2x2xf32>
  %y = arith.addf %scaled, %bias : tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %one = arith.constant dense<1.0> : tensor<2x2xf32>
  %y = call @layer(%x, %one) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
