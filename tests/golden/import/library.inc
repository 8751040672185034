#map = affine_map<(i) -> (i)>
#here = loc("library.py":1:1)
!row = tensor<4xf32>

module @library {
  util.global private @table = dense_resource<table> : !row
  util.global private @offsets : !row
  util.global private @unused : !row
  util.initializer {
    %table = util.global.load @table : !row
    %twice = arith.addf %table, %table : !row
    util.global.store %twice, @offsets : !row
    util.return
  }
  util.initializer {
    %zeros = arith.constant dense<0.0> : !row
    util.global.store %zeros, @unused : !row
    util.return
  }

  // Its body matches the rule that calls it.
  func.func @shift(%x: !row loc(#here)) -> !row {
    %offsets = util.global.load @offsets : !row loc(#here)
    %sum = arith.addf %x, %offsets : !row
    %less = arith.subf %sum, %offsets : !row
    %root = math.sqrt %less : !row
    return %root : !row
  } loc(#here)

  func.func private @acme.cosine(f32) -> f32

  hal.executable.source private @exp {
    hal.executable.export public @exp ordinal(0) layout(#hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>]>)
  }

  flow.executable private @kernels {
    flow.executable.export public @negate workgroups() -> (index, index, index) {
      %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
      flow.return %x, %y, %z : index, index, index
    }
    builtin.module {
      func.func @negate(%in: !iree_tensor_ext.dispatch.tensor<readonly:!row>, %out: !iree_tensor_ext.dispatch.tensor<writeonly:!row>) {
        %x = iree_tensor_ext.dispatch.tensor.load %in, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:!row> -> !row
        %empty = tensor.empty() : !row
        %y = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%x : !row) outs(%empty : !row) {
        ^bb0(%a: f32, %b: f32):
          %minus = arith.negf %a : f32
          linalg.yield %minus : f32
        } -> !row
        iree_tensor_ext.dispatch.tensor.store %y, %out, offsets = [0], sizes = [4], strides = [1] : !row -> !iree_tensor_ext.dispatch.tensor<writeonly:!row>
        return
      }
    }
  }
}

{-#
  dialect_resources: { builtin: { table: "0x040000000000803F000000400000404000008040" } }
#-}
