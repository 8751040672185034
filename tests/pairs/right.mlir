// An exact one is.
func.func @source(%x: i32) -> i32 {
  %c = arith.constant 8 : i32
  %r = arith.divsi %x, %c exact : i32
  return %r : i32
}
func.func @target(%x: i32) -> i32 {
  %c = arith.constant 3 : i32
  %r = arith.shrsi %x, %c exact : i32
  return %r : i32
}

// -----

// The high half of a 64-bit product.
func.func @source(%x: i64, %y: i64) -> i64 {
  %l, %h = arith.mului_extended %x, %y : i64
  return %h : i64
}
func.func @target(%x: i64, %y: i64) -> i64 {
  %s = arith.constant 64 : i128
  %a = arith.extui %x : i64 to i128
  %b = arith.extui %y : i64 to i128
  %p = arith.muli %a, %b overflow<nuw> : i128
  %h = arith.shrui %p, %s : i128
  %r = arith.trunci %h : i128 to i64
  return %r : i64
}

// -----

// A quotient in f64 does too, but harmlessly.
func.func @source(%x: f32, %y: f32) -> f32 {
  %r = arith.divf %x, %y : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32) -> f32 {
  %wx = arith.extf %x : f32 to f64
  %wy = arith.extf %y : f32 to f64
  %p = arith.divf %wx, %wy : f64
  %r = arith.truncf %p : f64 to f32
  return %r : f32
}

// -----

// x + 0 is x under nsz.
func.func @source(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = arith.addf %x, %z fastmath<nsz> : f32
  return %r : f32
}
func.func @target(%x: f32) -> f32 {
  return %x : f32
}

// -----

// -(x - y) is y - x under nsz.
func.func @source(%x: vector<4xf32>, %y: vector<4xf32>) -> vector<4xf32> {
  %d = arith.subf %x, %y fastmath<nsz> : vector<4xf32>
  %r = arith.negf %d : vector<4xf32>
  return %r : vector<4xf32>
}
func.func @target(%x: vector<4xf32>, %y: vector<4xf32>) -> vector<4xf32> {
  %r = arith.subf %y, %x fastmath<nsz> : vector<4xf32>
  return %r : vector<4xf32>
}

// -----

// x * 0 is 0 under nnan and nsz.
func.func @source(%x: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  %r = arith.mulf %x, %z fastmath<nnan,nsz> : f64
  return %r : f64
}
func.func @target(%x: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  return %z : f64
}

// -----

// Sums regroup if both have reassoc.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.addf %x, %y fastmath<reassoc> : f32
  %r = arith.addf %a, %z fastmath<reassoc> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.addf %y, %z fastmath<reassoc> : f32
  %r = arith.addf %x, %a fastmath<reassoc> : f32
  return %r : f32
}

// -----

// Ops fuse if both have contract.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.mulf %x, %y fastmath<contract> : f32
  %r = arith.addf %a, %z fastmath<contract> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.fma %x, %y, %z : f32
  return %r : f32
}

// -----

// arcp allows a rounded reciprocal, even before a floor.
func.func @source(%x: f16) -> f16 {
  %c = arith.constant 3.0 : f16
  %q = arith.divf %x, %c fastmath<arcp> : f16
  %r = math.floor %q : f16
  return %r : f16
}
func.func @target(%x: f16) -> f16 {
  %c = arith.constant 0.33325 : f16
  %q = arith.mulf %x, %c : f16
  %r = math.floor %q : f16
  return %r : f16
}

// -----

// A large constant cancels under reassoc.
func.func @source(%x: f32) -> f32 {
  %c = arith.constant 1.0e30 : f32
  %a = arith.addf %x, %c fastmath<fast> : f32
  %r = arith.subf %a, %c fastmath<fast> : f32
  return %r : f32
}
func.func @target(%x: f32) -> f32 {
  return %x : f32
}

// -----

// Quotients regroup under fast.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.divf %y, %z fastmath<fast> : f32
  %r = arith.divf %x, %a fastmath<fast> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.mulf %x, %z fastmath<fast> : f32
  %r = arith.divf %a, %y fastmath<fast> : f32
  return %r : f32
}

// -----

// Exponentials merge under fast.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = math.exp %x fastmath<fast> : f32
  %b = math.exp %y fastmath<fast> : f32
  %r = arith.mulf %a, %b fastmath<fast> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.addf %x, %y fastmath<fast> : f32
  %r = math.exp %a fastmath<fast> : f32
  return %r : f32
}

// -----

// maxnumf may give either zero, so it commutes.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = arith.maxnumf %x, %y : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = arith.maxnumf %y, %x : f32
  return %r : f32
}

// -----

// The bits of a computed NaN are open.
func.func @source(%x: f32) -> i32 {
  %c = arith.constant 1.0 : f32
  %p = arith.mulf %x, %c : f32
  %r = arith.bitcast %p : f32 to i32
  return %r : i32
}
func.func @target(%x: f32) -> i32 {
  %r = arith.bitcast %x : f32 to i32
  return %r : i32
}

// -----

// absf clears the top bit.
func.func @source(%x: bf16) -> bf16 {
  %r = math.absf %x : bf16
  return %r : bf16
}
func.func @target(%x: bf16) -> bf16 {
  %m = arith.constant 32767 : i16
  %b = arith.bitcast %x : bf16 to i16
  %a = arith.andi %b, %m : i16
  %r = arith.bitcast %a : i16 to bf16
  return %r : bf16
}

// -----

// A square is a product.
func.func @source(%x: f64) -> f64 {
  %c = arith.constant 2.0 : f64
  %r = math.powf %x, %c : f64
  return %r : f64
}
func.func @target(%x: f64) -> f64 {
  %r = arith.mulf %x, %x : f64
  return %r : f64
}

// -----

// A signed loop that counts gives its bound.
func.func @source(%n: i8) -> i8 {
  %z = arith.constant 0 : i8
  %o = arith.constant 1 : i8
  %r = scf.for %i = %z to %n step %o iter_args(%s = %z) -> (i8) : i8 {
    %t = arith.addi %s, %o : i8
    scf.yield %t : i8
  }
  return %r : i8
}
func.func @target(%n: i8) -> i8 {
  %z = arith.constant 0 : i8
  %r = arith.maxsi %n, %z : i8
  return %r : i8
}

// -----

// A branch becomes a select.
func.func @source(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^done(%x : i32), ^done(%y : i32)
^done(%r: i32):
  return %r : i32
}
func.func @target(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = arith.select %c, %x, %y : i32
  return %r : i32
}

// -----

// Two switches agree.
func.func @source(%k: i8, %x: i32, %y: i32) -> i32 {
  cf.switch %k : i8, [default: ^done(%x : i32), -3: ^done(%y : i32)]
^done(%r: i32):
  return %r : i32
}
func.func @target(%k: i8, %x: i32, %y: i32) -> i32 {
  %i = arith.index_cast %k : i8 to index
  %r = scf.index_switch %i -> i32
  case -3 {
    scf.yield %y : i32
  }
  default {
    scf.yield %x : i32
  }
  return %r : i32
}

// -----

// An update leaves the old tensor as it was.
func.func @source(%t: tensor<?xi32>, %i: index, %v: i32) -> i32 {
  %u = tensor.insert %v into %t[%i] : tensor<?xi32>
  %r = tensor.extract %t[%i] : tensor<?xi32>
  return %r : i32
}
func.func @target(%t: tensor<?xi32>, %i: index, %v: i32) -> i32 {
  %r = tensor.extract %t[%i] : tensor<?xi32>
  return %r : i32
}

// -----

// Strided slices compose.
func.func @source(%t: tensor<9xi32>) -> tensor<2xi32> {
  %a = tensor.extract_slice %t[1] [4] [2] : tensor<9xi32> to tensor<4xi32>
  %r = tensor.extract_slice %a[1] [2] [2] : tensor<4xi32> to tensor<2xi32>
  return %r : tensor<2xi32>
}
func.func @target(%t: tensor<9xi32>) -> tensor<2xi32> {
  %r = tensor.extract_slice %t[3] [2] [4] : tensor<9xi32> to tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

// Transposes compose.
func.func @source(%t: tensor<2x2x2xi8>) -> tensor<2x2x2xi8> {
  %a = linalg.transpose ins(%t : tensor<2x2x2xi8>) outs(%t : tensor<2x2x2xi8>) permutation = [1, 0, 2]
  %r = linalg.transpose ins(%a : tensor<2x2x2xi8>) outs(%t : tensor<2x2x2xi8>) permutation = [0, 2, 1]
  return %r : tensor<2x2x2xi8>
}
func.func @target(%t: tensor<2x2x2xi8>) -> tensor<2x2x2xi8> {
  %r = stablehlo.transpose %t, dims = [1, 2, 0] : (tensor<2x2x2xi8>) -> tensor<2x2x2xi8>
  return %r : tensor<2x2x2xi8>
}

// -----

// linalg and StableHLO reduce alike.
func.func @source(%t: tensor<2x2x2xi8>) -> tensor<2xi8> {
  %z = arith.constant dense<0> : tensor<2xi8>
  %r = linalg.reduce { arith.addi } ins(%t : tensor<2x2x2xi8>) outs(%z : tensor<2xi8>) dimensions = [0, 2]
  return %r : tensor<2xi8>
}
func.func @target(%t: tensor<2x2x2xi8>) -> tensor<2xi8> {
  %z = stablehlo.constant dense<0> : tensor<i8>
  %r = stablehlo.reduce(%t init: %z) applies stablehlo.add across dimensions = [0, 2] : (tensor<2x2x2xi8>, tensor<i8>) -> tensor<2xi8>
  return %r : tensor<2xi8>
}

// -----

// The order of a StableHLO sum is open.
func.func @source(%t: tensor<3x3xf32>) -> tensor<f32> {
  %u = stablehlo.transpose %t, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %z = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%u init: %z) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
func.func @target(%t: tensor<3x3xf32>) -> tensor<f32> {
  %z = stablehlo.constant dense<0.0> : tensor<f32>
  %r = stablehlo.reduce(%t init: %z) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// Integer ones do.
func.func @source(%a: tensor<3x3xi32>, %b: tensor<3x3xi32>, %c: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
  %r = stablehlo.dot_general %p, %c, contracting_dims = [1] x [0] : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}
func.func @target(%a: tensor<3x3xi32>, %b: tensor<3x3xi32>, %c: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %p = stablehlo.dot_general %b, %c, contracting_dims = [1] x [0] : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
  %r = stablehlo.dot_general %a, %p, contracting_dims = [1] x [0] : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

// -----

// linalg and StableHLO convolve alike.
func.func @source(%x: tensor<1x5x5x2xi32>, %k: tensor<2x2x2x3xi32>) -> tensor<1x2x2x3xi32> {
  %z = arith.constant dense<0> : tensor<1x2x2x3xi32>
  %r = linalg.conv_2d_nhwc_hwcf {dilations = dense<2> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %k : tensor<1x5x5x2xi32>, tensor<2x2x2x3xi32>) outs(%z : tensor<1x2x2x3xi32>) -> tensor<1x2x2x3xi32>
  return %r : tensor<1x2x2x3xi32>
}
func.func @target(%x: tensor<1x5x5x2xi32>, %k: tensor<2x2x2x3xi32>) -> tensor<1x2x2x3xi32> {
  %r = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], rhs_dilate = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5x5x2xi32>, tensor<2x2x2x3xi32>) -> tensor<1x2x2x3xi32>
  return %r : tensor<1x2x2x3xi32>
}

// -----

// A gather of one row is a dynamic slice.
func.func @source(%t: tensor<3x3xi32>, %i: tensor<i32>) -> tensor<3xi32> {
  %r = "stablehlo.gather"(%t, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xi32>, tensor<i32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}
func.func @target(%t: tensor<3x3xi32>, %i: tensor<i32>) -> tensor<3xi32> {
  %z = stablehlo.constant dense<0> : tensor<i32>
  %s = stablehlo.dynamic_slice %t, %i, %z, sizes = [1, 3] : (tensor<3x3xi32>, tensor<i32>, tensor<i32>) -> tensor<1x3xi32>
  %r = stablehlo.reshape %s : (tensor<1x3xi32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// An initializer sets a global.
util.global private @g : i32
util.initializer {
  %c = arith.constant 7 : i32
  util.global.store %c, @g : i32
  util.return
}
func.func @source(%x: i32) -> i32 {
  %r = util.global.load @g : i32
  return %r : i32
}
func.func @target(%x: i32) -> i32 {
  %r = arith.constant 7 : i32
  return %r : i32
}

// -----

// Two equal dispatches merge.
func.func @source(%t: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %a = flow.dispatch @ex::@one(%t) : (tensor<4xi32>) -> tensor<4xi32>
  %b = flow.dispatch @ex::@one(%t) : (tensor<4xi32>) -> tensor<4xi32>
  return %a, %b : tensor<4xi32>, tensor<4xi32>
}
func.func @target(%t: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %a = flow.dispatch @ex::@one(%t) : (tensor<4xi32>) -> tensor<4xi32>
  return %a, %a : tensor<4xi32>, tensor<4xi32>
}
