// FLAGS: explain %s --value=%nope
// FLAGS: explain %s --value=pair
// FLAGS: explain %s --value=x
func.func @f(%x: i8) -> i8 {
  %pair:2 = arith.mului_extended %x, %x : i8
  return %pair#1 : i8
}
