// The shape has one axis, not six.
// FLAGS: --iree-codegen-legalize-num-workgroups-fn=resolve-shapes=true
func @main() attributes {vkspv.num_workgroups_fn = @count} { return }

func @count(%arg0: !shapex.ranked_shape<[?]>) -> index {
  %c5 = constant 5 : index
  %n = hal.interface.load.constant offset = 0 : index
  %shape = shapex.make_ranked_shape %n : (index) -> !shapex.ranked_shape<[?]>
  %buffer = iree.placeholder for "interface buffer" {binding = @io::@arg0, operand_result_index = 0 : i32} : memref<?xf32>
  %tied = shapex.tie_shape %buffer, %shape : memref<?xf32>, !shapex.ranked_shape<[?]>
  %size = dim %tied, %c5 : memref<?xf32>
  return %size : index
}
