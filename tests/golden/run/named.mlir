// FLAGS: run --function=named --input="2x2xf32=1 2 3 5" --input="1x2x3x1xf32=1 6 3 4 2 5"
// FLAGS: run --function=bits --input="2xi16=258 -1"
func.func @named(%x: tensor<2x2xf32>, %image: tensor<1x2x3x1xf32>)
    -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2x2xf32>, tensor<1x1x2x1xf32>, tensor<1x1x2x1xf32>) {
  %square = tensor.empty() : tensor<2x2xf32>
  %softmax = linalg.softmax dimension(0) ins(%x : tensor<2x2xf32>) outs(%square : tensor<2x2xf32>) -> tensor<2x2xf32>
  %mapped = linalg.map { arith.subf } ins(%x, %softmax : tensor<2x2xf32>, tensor<2x2xf32>) outs(%square : tensor<2x2xf32>)
  %cube = tensor.empty() : tensor<2x2x2xf32>
  %spread = linalg.broadcast ins(%x : tensor<2x2xf32>) outs(%cube : tensor<2x2x2xf32>) dimensions = [1]
  %zeros = arith.constant dense<0.0> : tensor<1x1x2x1xf32>
  %max = linalg.pooling_nhwc_max ins(%image, %square : tensor<1x2x3x1xf32>, tensor<2x2xf32>)
      outs(%zeros : tensor<1x1x2x1xf32>) -> tensor<1x1x2x1xf32>
  %sum = linalg.pooling_nhwc_sum ins(%image, %square : tensor<1x2x3x1xf32>, tensor<2x2xf32>)
      outs(%zeros : tensor<1x1x2x1xf32>) -> tensor<1x1x2x1xf32>
  return %softmax, %mapped, %spread, %max, %sum
      : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2x2xf32>, tensor<1x1x2x1xf32>, tensor<1x1x2x1xf32>
}

func.func @bits(%x: tensor<2xi16>) -> (tensor<4xi8>, tensor<1xi32>) {
  flow.tensor.trace "x" = [%x : tensor<2xi16>]
  %bytes = flow.tensor.bitcast %x : tensor<2xi16> -> tensor<4xi8>
  %word = flow.tensor.bitcast %x : tensor<2xi16> -> tensor<1xi32>
  return %bytes, %word : tensor<4xi8>, tensor<1xi32>
}
