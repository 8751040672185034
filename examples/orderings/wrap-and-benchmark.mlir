// Wrapping before and after benchmark export.
//
// Wrapped first, the benchmark calls the wrapper and so also measures the import of its buffer view. Exported first,
// @double is private by the time of wrapping and gets no wrapper: the benchmark passes it a plain tensor.
//
// eqopt explore wrap-and-benchmark.mlir --passes=iree-abi-wrap-entry-points,iree-flow-export-benchmark-funcs --diff=1,2

util.func public @double(%x: tensor<4xf32>) -> tensor<4xf32> {
  %sum = arith.addf %x, %x : tensor<4xf32>
  util.return %sum : tensor<4xf32>
}
