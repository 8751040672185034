// FLAGS: --dialect custom-call.dialect --rules=custom-call.rules
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = acme.call @sscal(%x) {by = 2, version = 1} : (tensor<2xf32>) -> tensor<2xf32>
  %b = acme.call @sscal(%a) {by = 3, version = 1} : (tensor<2xf32>) -> tensor<2xf32>
  %c = acme.call @other(%b) : (tensor<2xf32>) -> tensor<2xf32>
  return %b : tensor<2xf32>
}
