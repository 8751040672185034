// FLAGS: --rules=same-shapes.rules
// The operands have one type throughout, but only some are known to have the same sizes.
func.func @f(%x: tensor<?xi8>, %y: tensor<?xi8>) -> (tensor<?xi8>, tensor<?xi8>, tensor<?xi8>) {
  %n = stablehlo.not %x : tensor<?xi8>
  %m = stablehlo.not %y : tensor<?xi8>
  %0 = stablehlo.remainder %x, %n : tensor<?xi8>
  %1 = stablehlo.remainder %x, %m : tensor<?xi8>
  %2 = stablehlo.remainder %y, %m : tensor<?xi8>
  return %0, %1, %2 : tensor<?xi8>, tensor<?xi8>, tensor<?xi8>
}
