func.func @main(%x: !torch.vtensor<[?,?,4],f32>, %keys: !torch.vtensor<[?,2,2,?],f32>) -> !torch.vtensor<[?,2,?,?],f32>
    attributes {torch.onnx_meta.ir_version = 8 : si64, torch.onnx_meta.opset_version = 17 : si64} {
  %leading = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[0, 1]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %heads = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[2, 2]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
  %shape = torch.operator "onnx.Shape"(%x) : (!torch.vtensor<[?,?,4],f32>) -> !torch.vtensor<[3],si64>
  %sizes = torch.operator "onnx.Gather"(%shape, %leading) : (!torch.vtensor<[3],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si64>
  %split = torch.operator "onnx.Concat"(%sizes, %heads) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[2],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[4],si64>
  %0 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[[-0.353553385, 0.0883883461, 0.618718445, -0.353553385], [0.353553385, -0.530330122, -0.265165061, 0.707106769], [-0.0883883461, 0.000000e+00, -0.353553385, -0.618718445], [-0.0883883461, 0.176776692, -0.0883883461, 0.441941738]]> : tensor<4x4xf32>} : () -> !torch.vtensor<[4,4],f32>
  %1 = torch.operator "onnx.MatMul"(%x, %0) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[?,?,4],f32>
  %2 = torch.operator "onnx.Constant"() {torch.onnx.value = dense<[-0.176776692, 0.176776692, 0.441941738, 0.618718445]> : tensor<4xf32>} : () -> !torch.vtensor<[4],f32>
  %3 = torch.operator "onnx.Add"(%1, %2) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4],f32>) -> !torch.vtensor<[?,?,4],f32>
  %4 = torch.operator "onnx.Reshape"(%3, %split) : (!torch.vtensor<[?,?,4],f32>, !torch.vtensor<[4],si64>) -> !torch.vtensor<[?,?,2,2],f32>
  %5 = torch.operator "onnx.Transpose"(%4) {torch.onnx.perm = [0 : si64, 2 : si64, 1 : si64, 3 : si64]} : (!torch.vtensor<[?,?,2,2],f32>) -> !torch.vtensor<[?,2,?,2],f32>
  %result = torch.operator "onnx.MatMul"(%5, %keys) : (!torch.vtensor<[?,2,?,2],f32>, !torch.vtensor<[?,2,2,?],f32>) -> !torch.vtensor<[?,2,?,?],f32>
  return %result : !torch.vtensor<[?,2,?,?],f32>
}

{-#
  dialect_resources: {
    builtin: {
    }
  }
#-}
