func.func @main(%x: !torch.vtensor<[?,?,4],f32>, %keys: !torch.vtensor<[?,2,2,?],f32>) -> !torch.vtensor<[?,2,?,?],f32>
    attributes {torch.onnx_meta.ir_version = 8 : si64, torch.onnx_meta.opset_version = 17 : si64} {
  %weights = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<weights> : tensor<4x4xf32>} : () -> !torch.vtensor<[4,4],f32>
  %bias = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<bias> : tensor<4xf32>} : () -> !torch.vtensor<[4],f32>
  %root = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<root> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %leading = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[0, 1]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %heads = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[2, 2]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %product = torch.operator "onnx.MatMul"(%x, %weights) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[?,?,4],f32>
  %q = torch.operator "onnx.Add"(%bias, %product) : (!torch.vtensor<[4],f32>, !torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[?,?,4],f32>
  %shape = torch.operator "onnx.Shape"(%q) : (!torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[3],si64>
  %sizes = torch.operator "onnx.Gather"(%shape, %leading) : (!torch.vtensor<[3],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si64>
  %split = torch.operator "onnx.Concat"(%sizes, %heads) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[4],si64>
  %parts = torch.operator "onnx.Reshape"(%q, %split) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4],si64>) -> !torch.vtensor<[?,?,2,2],f32>
  %queries = torch.operator "onnx.Transpose"(%parts) {torch.onnx.perm = [0 : si64, 2 : si64, 1 : si64, 3 : si64]} : (!torch.vtensor<[?,?,2,2],f32>) -> !torch.vtensor<[?,2,?,2],f32>
  %scores = torch.operator "onnx.MatMul"(%queries, %keys) : (!torch.vtensor<[?,2,?,2],f32>, !torch.vtensor<[?,2,2,?],f32>) -> !torch.vtensor<[?,2,?,?],f32>
  %result = torch.operator "onnx.Div"(%scores, %root) : (!torch.vtensor<[?,2,?,?],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[?,2,?,?],f32>
  return %result : !torch.vtensor<[?,2,?,?],f32>
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x04000000000000BF0000003E0000603F000000BF0000003F000040BF0000C0BE0000803F000000BE00000000000000BF000060BF000000BE0000803E000000BE0000203F",
      bias: "0x04000000000080BE0000803E0000203F0000603F",
      root: "0x04000000F304B53F"
    }
  }
#-}
