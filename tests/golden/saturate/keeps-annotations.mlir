// An attribute that no rule mentions still means something to someone downstream.
// FLAGS: --saturate
func.func @f(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = stablehlo.tanh %x {mhlo.sharding = "{replicated}"} : tensor<4xf32>
  %1 = stablehlo.tanh %x {mhlo.sharding = "{maximal device=1}"} : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}
