// FLAGS: chek
// FLAGS: %s --saturate rules=default
// FLAGS: %s out.mlir
// FLAGS: --rules=
