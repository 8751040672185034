// FLAGS: --iree-abi-wrap-entry-points --split-input-file
// FLAGS: --iree-abi-wrap-entry-points=invocation-model=coarse-fences --split-input-file
#gpu = #hal.device.affinity<@gpu>
util.func public @scale(%x: tensor<?x4xf32> {iree.abi.name = "x", iree.abi.affinity = #gpu},
                        %out: !hal.buffer {iree.abi.output = 0 : index},
                        %scratch: !hal.buffer {iree.abi.transients}) -> (tensor<?x4xf32>, i32)
    attributes {iree.reflection = {owner = "me"}} {
  %n = arith.constant 1 : i32
  util.return %x, %n : tensor<?x4xf32>, i32
}
util.func public @stub() attributes {iree.abi.stub} {
  util.return
}

// -----

// Imports, with and without a tensor to carry the fence.
util.func private @lib.filter(tensor<?xi32> {iree.abi.encoding = tensor<?xui32>}) -> tensor<2xi32>
util.func private @lib.log(i32)
util.func private @caller(%x: tensor<?xi32>, %n: i32) {
  %0 = util.call @lib.filter(%x) : (tensor<?xi32>) -> tensor<2xi32>
  util.call @lib.log(%n) : (i32) -> ()
  util.return
}

// -----

// A tied result, a name that is taken, and a nested table with a symbol of its own.
module @inner {
  util.func private @f()
  util.func private @g() {
    util.call @f() : () -> ()
    util.return
  }
}
util.func public @f(%x: tensor<4xf32>) -> %x {
  util.return %x : tensor<4xf32>
}
util.global private @_f : i32

// -----

func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @f(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// The declaration holds IREE's printing of an encoding, however the input spells it.
#map = affine_map<(m) -> (m)>
#encoding = #iree_encoding.encoding<operand_index=0, op_type=matmul, element_types=[f32,f32], user_indexing_maps=[#map]>
util.func public @encoded(%x: tensor<2xf32, #encoding>) {
  util.return
}
