// FLAGS: --saturate
"acme.table"() {rows = dense<tensor<2xi32> : [1 : i32, 2 : i32]>} : () -> ()
