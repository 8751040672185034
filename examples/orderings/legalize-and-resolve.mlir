// Legalization and shape resolution as separate steps, against one saturation.
//
// Resolving first (B A) reads the size from the device's shape, which the host cannot compute, and leaves legalization
// nothing to mend. Legalizing first (A B) reads it from the argument, but strands the placeholder, which was still in
// use when A could have erased it. One saturation with both sets of rules (C) beats either order. Every step is
// optional, so that C alone is among the orderings.
//
// eqopt explore legalize-and-resolve.mlir --passes='saturate{rules=workgroups},saturate{rules=resolve-dims.rules},saturate{rules=workgroups,resolve-dims.rules}' --optional=A,B,C --rank=ops

func @count(%arg0: !shapex.ranked_shape<[?]>) -> index {
  %c0 = constant 0 : index
  %n = hal.interface.load.constant offset = 0 : index
  %shape = shapex.make_ranked_shape %n : (index) -> !shapex.ranked_shape<[?]>
  %buffer = iree.placeholder for "interface buffer" {binding = @io::@arg0, operand_result_index = 0 : i32} : memref<?xf32>
  %tied = shapex.tie_shape %buffer, %shape : memref<?xf32>, !shapex.ranked_shape<[?]>
  %size = dim %tied, %c0 : memref<?xf32>
  return %size : index
}
