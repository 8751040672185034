// Without the index there is no argument to tie to: a remark, and the tie stays.
// FLAGS: --iree-codegen-legalize-num-workgroups-fn
func @copy() attributes {hal.num_workgroups_fn = @count} {
  return
}
func @count(%arg0: !shapex.ranked_shape<[?]>) -> (index, index, index) attributes {sym_visibility = "private"} {
  %c0 = constant 0 : index
  %c1 = constant 1 : index
  %n = hal.interface.load.constant offset = 0 : index
  %shape = shapex.make_ranked_shape %n : (index) -> !shapex.ranked_shape<[?]>
  %buffer = iree.placeholder for "interface buffer" {binding = @io::@arg0} : memref<?xf32>
  %tied = shapex.tie_shape %buffer, %shape : memref<?xf32>, !shapex.ranked_shape<[?]>
  %size = dim %tied, %c0 : memref<?xf32>
  return %size, %c1, %c1 : index, index, index
}
