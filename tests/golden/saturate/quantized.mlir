// FLAGS: --saturate
// A quantized negation clamps, so two do not cancel.
!q = tensor<4x!quant.uniform<i8:f32, 0.5:10>>
func.func @f(%a: !q, %b: !q) -> (!q, !q) {
  %0 = stablehlo.negate %a : !q
  %1 = stablehlo.negate %0 : !q
  %2 = stablehlo.add %b, %0 : !q
  return %1, %2 : !q, !q
}
