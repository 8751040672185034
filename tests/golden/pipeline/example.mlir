// FLAGS: --pipeline ../../../examples/pipelines/benchmark.pipeline
// FLAGS: --pass-pipeline='builtin.module(func.func(saturate))'
util.global private @zero = 0 : i32
util.func private @offset(%x: i32) -> i32 {
  %0 = util.global.load @zero : i32
  %1 = arith.addi %x, %0 : i32
  util.return %1 : i32
}
util.func public @main(%x: i32) -> (i32, tensor<2xi32>) {
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = util.call @offset(%x) : (i32) -> i32
  util.return %0, %table : i32, tensor<2xi32>
}
func.func private @other(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %0 = arith.addi %x, %zero : i32
  return %0 : i32
}
