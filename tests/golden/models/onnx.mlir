// FLAGS: --dialect onnx --rules=onnx.rules
// FLAGS: --dialect onnx --emit=sexpr
!v = !torch.vtensor<[?,2],f32>
!s = !torch.vtensor<[],f32>

func.func @generic(%x: !v) -> !v {
  %two = "torch.operator"() <{name = "onnx.Constant"}> {torch.onnx.value = dense_resource<two> : tensor<f32>} : () -> !s
  %half = "torch.operator"(%x, %two) <{name = "onnx.Div"}> : (!v, !s) -> !v
  %soft = "torch.operator"(%half) <{name = "onnx.Softmax"}> {torch.onnx.axis = 1 : si64} : (!v) -> !v
  return %soft : !v
}

// Ops and attributes that are not described may do anything. An annotation keeps a rule away.
func.func @unknown(%x: !v) -> (!v, !v) {
  %none = torch.constant.none
  %noise = torch.operator "onnx.RandomNormalLike"(%x) : (!v) -> !v
  %odd = torch.operator "onnx.Softmax"(%x) {torch.onnx.axis = 1 : si64, torch.onnx.future = 1 : si64} : (!v) -> !v
  %noted = torch.operator "onnx.Softmax"(%x) {acme.note, torch.onnx.axis = 1 : si64} : (!v) -> !v
  %shared = torch.operator "onnx.Constant"() {torch.onnx.value = dense_resource<shared> : tensor<f32>} : () -> !s
  %a = torch.operator "onnx.Sqrt"(%noted) : (!v) -> !v
  %b = torch.operator "onnx.Sqrt"(%noted) : (!v) -> !v
  return %a, %b : !v, !v
}

// Only the resources that the run made dead are dropped.
func.func @opaque() {
  acme.keep dense_resource<shared> : tensor<f32>
  return
}

{-#
  dialect_resources: {
    builtin: {
      two: "0x0400000000000040",
      shared: "0x0400000000004040",
      never_used: "0x0400000000008040"
    }
  }
#-}
