func.func @main(%x: !torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[?,?,4],f32>
    attributes {torch.onnx_meta.ir_version = 8 : si64, torch.onnx_meta.opset_version = 17 : si64} {
  %scale = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<scale> : tensor<4xf32>} : () -> !torch.vtensor<[4],f32>
  %bias = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<bias> : tensor<4xf32>} : () -> !torch.vtensor<[4],f32>
  %two = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<two> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %epsilon = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<epsilon> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %mean = torch.operator "onnx.ReduceMean"(%x) {torch.onnx.axes = [-1 : si64]} : (!torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[?,?,1],f32>
  %centred = torch.operator "onnx.Sub"(%x, %mean) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[?,?,1],f32>) -> !torch.vtensor<[?,?,4],f32>
  %squares = torch.operator "onnx.Pow"(%centred, %two) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[?,?,4],f32>
  %variance = torch.operator "onnx.ReduceMean"(%squares) {torch.onnx.axes = [-1 : si64]} : (!torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[?,?,1],f32>
  %padded = torch.operator "onnx.Add"(%variance, %epsilon) : (!torch.vtensor<[?,?,1],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[?,?,1],f32>
  %deviation = torch.operator "onnx.Sqrt"(%padded) : (!torch.vtensor<[?,?,1],f32>) -> !torch.vtensor<[?,?,1],f32>
  %normal = torch.operator "onnx.Div"(%centred, %deviation) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[?,?,1],f32>) -> !torch.vtensor<[?,?,4],f32>
  %scaled = torch.operator "onnx.Mul"(%normal, %scale) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4],f32>) -> !torch.vtensor<[?,?,4],f32>
  %result = torch.operator "onnx.Add"(%scaled, %bias) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4],f32>) -> !torch.vtensor<[?,?,4],f32>
  return %result : !torch.vtensor<[?,?,4],f32>
}

{-#
  dialect_resources: {
    builtin: {
      scale: "0x040000000000803F0000803F0000203F0000C03F",
      bias: "0x040000000000003F0000803F000060BF0000003F",
      two: "0x0400000000000040",
      epsilon: "0x040000006F12833A"
    }
  }
#-}
