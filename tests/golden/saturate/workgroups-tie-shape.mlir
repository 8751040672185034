// Shapes are tied to the count function's arguments; the entry point itself is left alone.
// FLAGS: --iree-codegen-legalize-num-workgroups-fn
module {
  func @matmul() attributes {vkspv.num_workgroups_fn = @matmul__num_workgroups__} {
    %size = hal.interface.load.constant offset = 0 : index
    %device_shape = shapex.make_ranked_shape %size, %size : (index, index) -> !shapex.ranked_shape<[?,?]>
    %buffer = iree.placeholder for "interface buffer" {binding = @io::@arg0, operand_result_index = 0 : i32} : memref<?x?xf32>
    %unused_on_device = iree.placeholder for "interface buffer" {binding = @io::@arg1, operand_result_index = 1 : i32} : memref<?x?xf32>
    %tied = shapex.tie_shape %buffer, %device_shape : memref<?x?xf32>, !shapex.ranked_shape<[?,?]>
    linalg.matmul %tied, %tied, %tied :
      (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>)
    return
  }
  func @matmul__num_workgroups__(%arg0: !shapex.ranked_shape<[?,?]>, %arg1: !shapex.ranked_shape<[?,?]>,
      %arg2: !shapex.ranked_shape<[?,?]>) -> (index, index, index) attributes {sym_visibility = "private"} {
    %c0 = constant 0 : index
    %c1 = constant 1 : index
    %c7 = constant 7 : index
    %c8 = constant 8 : index
    %m = hal.interface.load.constant offset = 0 : index
    %n = hal.interface.load.constant offset = 1 : index
    %shape = shapex.make_ranked_shape %m, %n : (index, index) -> !shapex.ranked_shape<[?,?]>
    %lhs = iree.placeholder for "interface buffer" {binding = @io::@arg0, operand_result_index = 0 : i32} : memref<?x?xf32>
    %rhs = iree.placeholder for "interface buffer" {binding = @io::@arg1, operand_result_index = 1 : i32} : memref<?x?xf32>
    %out = iree.placeholder for "interface buffer"
      {binding = @io::@ret0, operand_result_index = 2 : i32} : memref<?x?xf32>
    %0 = shapex.tie_shape %lhs, %shape : memref<?x?xf32>, !shapex.ranked_shape<[?,?]>
    %1 = shapex.tie_shape %out, %shape : memref<?x?xf32>, !shapex.ranked_shape<[?,?]>
    %rows = dim %0, %c0 : memref<?x?xf32>
    %columns = dim %1, %c1 : memref<?x?xf32>
    %2 = addi %columns, %c7 : index
    %x = divi_signed %2, %c8 : index
    %3 = addi %rows, %c7 : index
    %y = divi_signed %3, %c8 : index
    return %x, %y, %c1 : index, index, index
  }
  hal.interface @io attributes {sym_visibility = "private"} {
    hal.interface.binding @arg0, set=0, binding=0, type="StorageBuffer", access="Read"
    hal.interface.binding @arg1, set=0, binding=1, type="StorageBuffer", access="Read"
    hal.interface.binding @ret0, set=0, binding=2, type="StorageBuffer", access="Write"
  }
}
