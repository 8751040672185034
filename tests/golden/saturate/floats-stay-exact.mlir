// x + 0.0 changes -0.0, and x * 0.0 is not zero for NaN; x + -0.0 is x.
// FLAGS: --saturate
func.func @f(%x: f32) -> (f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %0 = arith.addf %x, %zero : f32
  %1 = arith.mulf %x, %zero : f32
  %2 = arith.addf %x, %minus_zero : f32
  return %0, %1, %2 : f32, f32, f32
}
