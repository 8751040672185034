// Greedy rewriting against saturation, on a chain of matrix products.
//
// Both have one rule, (A B) C = A (B C). Greedy applies it wherever it matches and ends at A (B (C D)), which costs
// more than the input. Saturation keeps every grouping and picks (A (B C)) D, through the thin side of C. After greedy
// it has no way back.
//
// eqopt explore matrix-chain.mlir --passes='greedy{rules=regroup.rules},saturate{rules=regroup.rules}' --optional=A,B

func.func @chain(%a: tensor<16x16xi32>, %b: tensor<16x16xi32>, %c: tensor<16x1xi32>, %d: tensor<1x32xi32>) -> tensor<16x32xi32> {
  %ab = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<16x16xi32>, tensor<16x16xi32>) -> tensor<16x16xi32>
  %abc = stablehlo.dot_general %ab, %c, contracting_dims = [1] x [0] : (tensor<16x16xi32>, tensor<16x1xi32>) -> tensor<16x1xi32>
  %abcd = stablehlo.dot_general %abc, %d, contracting_dims = [1] x [0] : (tensor<16x1xi32>, tensor<1x32xi32>) -> tensor<16x32xi32>
  return %abcd : tensor<16x32xi32>
}
