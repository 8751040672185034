func.func @main(%x: !torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[?,?,4],f32>
    attributes {torch.onnx_meta.ir_version = 8 : si64, torch.onnx_meta.opset_version = 17 : si64} {
  %scale = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<scale> : tensor<4xf32>} : () -> !torch.vtensor<[4],f32>
  %bias = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<bias> : tensor<4xf32>} : () -> !torch.vtensor<[4],f32>
  %result = torch.operator "onnx.LayerNormalization"(%x, %scale, %bias) {torch.onnx.epsilon = 1.000000e-03 : f32} : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>) -> !torch.vtensor<[?,?,4],f32>
  return %result : !torch.vtensor<[?,?,4],f32>
}

{-#
  dialect_resources: {
    builtin: {
      scale: "0x040000000000803F0000803F0000203F0000C03F",
      bias: "0x040000000000003F0000803F000060BF0000003F"
    }
  }
#-}
