// FLAGS: --split-input-file --rules=library.rules
// FLAGS: --split-input-file --pass-pipeline='builtin.module(builtin.module(saturate{rules=library.rules}))'
// Each table gets its own copy, unless it declares the function already.
module {
  module @first {
    func.func @f(%x: f32) -> f32 {
      %y = math.cos %x : f32
      return %y : f32
    }
  }
  module @second {
    func.func private @acme.cosine(f32) -> f32
    func.func @f(%x: f32) -> f32 {
      %y = math.cos %x : f32
      return %y : f32
    }
  }
}

// -----

// A call that does not survive brings nothing in.
func.func @dead(%x: tensor<4xf32>) {
  %y = math.sqrt %x : tensor<4xf32>
  return
}
