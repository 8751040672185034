// Outlining before and after folding.
//
// Outlining pins each constant in a global, where no rule may read it. Done first, it leaves two globals and an
// addition at run time; done last, one global that holds the sum.
//
// eqopt explore outline-and-fold.mlir --passes='iree-flow-outline-constants,saturate{rules=fold}' --diff=1,2

util.func public @shift(%x: tensor<4xi32>) -> tensor<4xi32> {
  %bias = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %offset = arith.constant dense<[10, 20, 30, 40]> : tensor<4xi32>
  %both = arith.addi %bias, %offset : tensor<4xi32>
  %y = arith.addi %x, %both : tensor<4xi32>
  util.return %y : tensor<4xi32>
}
