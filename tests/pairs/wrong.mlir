// A signed division by 8 is not a shift.
func.func @source(%x: i32) -> i32 {
  %c = arith.constant 8 : i32
  %r = arith.divsi %x, %c : i32
  return %r : i32
}
func.func @target(%x: i32) -> i32 {
  %c = arith.constant 3 : i32
  %r = arith.shrsi %x, %c : i32
  return %r : i32
}

// -----

// (x * y) / z is not x * (y / z).
func.func @source(%x: i64, %y: i64, %z: i64) -> i64 {
  %p = arith.muli %x, %y : i64
  %r = arith.divsi %p, %z : i64
  return %r : i64
}
func.func @target(%x: i64, %y: i64, %z: i64) -> i64 {
  %p = arith.divsi %y, %z : i64
  %r = arith.muli %x, %p : i64
  return %r : i64
}

// -----

// A select shields its other operand from poison.
func.func @source(%a: i1, %b: i1) -> i1 {
  %t = arith.constant true
  %r = arith.select %a, %t, %b : i1
  return %r : i1
}
func.func @target(%a: i1, %b: i1) -> i1 {
  %r = arith.ori %a, %b : i1
  return %r : i1
}

// -----

// Only one input reaches the constant.
func.func @source(%x: i64) -> i1 {
  %a = arith.constant 1234567891 : i64
  %b = arith.constant 987654321 : i64
  %k = arith.constant 55555555555 : i64
  %p = arith.muli %x, %a : i64
  %s = arith.addi %p, %b : i64
  %r = arith.cmpi eq, %s, %k : i64
  return %r : i1
}
func.func @target(%x: i64) -> i1 {
  %r = arith.constant false
  return %r : i1
}

// -----

// The remainder of the lowest integer by -1 may trap.
func.func @source(%x: i32) -> i32 {
  %z = arith.constant 0 : i32
  return %z : i32
}
func.func @target(%x: i32) -> i32 {
  %m = arith.constant -1 : i32
  %r = arith.remsi %x, %m : i32
  return %r : i32
}

// -----

// A wide negation overflows at one value.
func.func @source(%x: i200) -> i200 {
  %z = arith.constant 0 : i200
  %r = arith.subi %z, %x : i200
  return %r : i200
}
func.func @target(%x: i200) -> i200 {
  %z = arith.constant 0 : i200
  %r = arith.subi %z, %x overflow<nsw> : i200
  return %r : i200
}

// -----

// This holds only if index has 64 bits.
func.func @source(%x: i64) -> i64 {
  %i = arith.index_cast %x : i64 to index
  %r = arith.index_cast %i : index to i64
  return %r : i64
}
func.func @target(%x: i64) -> i64 {
  return %x : i64
}

// -----

// This holds only if index has 32 bits.
func.func @source(%x: index) -> index {
  %i = arith.index_cast %x : index to i32
  %r = arith.index_cast %i : i32 to index
  return %r : index
}
func.func @target(%x: index) -> index {
  return %x : index
}

// -----

// An integer rounded twice.
func.func @source(%x: i32) -> bf16 {
  %a = arith.sitofp %x : i32 to f32
  %r = arith.truncf %a : f32 to bf16
  return %r : bf16
}
func.func @target(%x: i32) -> bf16 {
  %r = arith.sitofp %x : i32 to bf16
  return %r : bf16
}

// -----

// A long integer rounded twice.
func.func @source(%x: i64) -> f32 {
  %a = arith.uitofp %x : i64 to f64
  %r = arith.truncf %a : f64 to f32
  return %r : f32
}
func.func @target(%x: i64) -> f32 {
  %r = arith.uitofp %x : i64 to f32
  return %r : f32
}

// -----

// A float rounded twice.
func.func @source(%x: f64) -> f16 {
  %a = arith.truncf %x : f64 to f32
  %r = arith.truncf %a : f32 to f16
  return %r : f16
}
func.func @target(%x: f64) -> f16 {
  %r = arith.truncf %x : f64 to f16
  return %r : f16
}

// -----

// A fused product in f64 rounds twice.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.fma %x, %y, %z : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %wx = arith.extf %x : f32 to f64
  %wy = arith.extf %y : f32 to f64
  %wz = arith.extf %z : f32 to f64
  %p = math.fma %wx, %wy, %wz : f64
  %r = arith.truncf %p : f64 to f32
  return %r : f32
}

// -----

// x + 0 is not x for -0.
func.func @source(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = arith.addf %x, %z fastmath<nnan,ninf> : f32
  return %r : f32
}
func.func @target(%x: f32) -> f32 {
  return %x : f32
}

// -----

// -(x - y) is not y - x when they are equal.
func.func @source(%x: vector<4xf32>, %y: vector<4xf32>) -> vector<4xf32> {
  %d = arith.subf %x, %y fastmath<none> : vector<4xf32>
  %r = arith.negf %d : vector<4xf32>
  return %r : vector<4xf32>
}
func.func @target(%x: vector<4xf32>, %y: vector<4xf32>) -> vector<4xf32> {
  %r = arith.subf %y, %x fastmath<none> : vector<4xf32>
  return %r : vector<4xf32>
}

// -----

// The target gains nsz.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = arith.mulf %x, %y : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = arith.mulf %x, %y fastmath<nsz> : f32
  return %r : f32
}

// -----

// nsz alone does not make x * 0 zero.
func.func @source(%x: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  %r = arith.mulf %x, %z fastmath<nsz> : f64
  return %r : f64
}
func.func @target(%x: f64) -> f64 {
  %z = arith.constant 0.0 : f64
  return %z : f64
}

// -----

// Sums do not regroup if one lacks reassoc.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.addf %x, %y fastmath<none> : f32
  %r = arith.addf %a, %z fastmath<reassoc> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.addf %y, %z fastmath<none> : f32
  %r = arith.addf %x, %a fastmath<reassoc> : f32
  return %r : f32
}

// -----

// Ops do not fuse if one lacks contract.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.mulf %x, %y fastmath<none> : f32
  %r = arith.addf %a, %z fastmath<contract> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = math.fma %x, %y, %z : f32
  return %r : f32
}

// -----

// A third is not exact.
func.func @source(%x: f16) -> f16 {
  %c = arith.constant 3.0 : f16
  %q = arith.divf %x, %c fastmath<nnan> : f16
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

// fast does not excuse a wrong sign.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.subf %x, %y fastmath<fast> : f32
  %r = arith.subf %a, %z fastmath<fast> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.subf %y, %z fastmath<fast> : f32
  %r = arith.subf %x, %a fastmath<fast> : f32
  return %r : f32
}

// -----

// A root does not split over negative factors.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = arith.mulf %x, %y fastmath<fast> : f32
  %r = math.sqrt %a fastmath<fast> : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %a = math.sqrt %x fastmath<fast> : f32
  %b = math.sqrt %y fastmath<fast> : f32
  %r = arith.mulf %a, %b fastmath<fast> : f32
  return %r : f32
}

// -----

// maximumf does not ignore NaN.
func.func @source(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = arith.maxnumf %x, %y : f32
  return %r : f32
}
func.func @target(%x: f32, %y: f32, %z: f32) -> f32 {
  %r = arith.maximumf %x, %y : f32
  return %r : f32
}

// -----

// A power of one half is not a root at -0 and -inf.
func.func @source(%x: f32) -> f32 {
  %c = arith.constant 0.5 : f32
  %r = math.powf %x, %c : f32
  return %r : f32
}
func.func @target(%x: f32) -> f32 {
  %r = math.sqrt %x : f32
  return %r : f32
}

// -----

// Adding a half is not rounding.
func.func @source(%x: f64) -> f64 {
  %a = math.absf %x : f64
  %r = math.round %a : f64
  return %r : f64
}
func.func @target(%x: f64) -> f64 {
  %c = arith.constant 0.5 : f64
  %a = math.absf %x : f64
  %s = arith.addf %a, %c : f64
  %r = math.floor %s : f64
  return %r : f64
}

// -----

// A round trip through f32 loses large integers.
func.func @source(%x: i32) -> i32 {
  %f = arith.sitofp %x : i32 to f32
  %r = arith.fptosi %f : f32 to i32
  return %r : i32
}
func.func @target(%x: i32) -> i32 {
  return %x : i32
}

// -----

// An unsigned one goes further.
func.func @source(%n: i8) -> i8 {
  %z = arith.constant 0 : i8
  %o = arith.constant 1 : i8
  %r = scf.for unsigned %i = %z to %n step %o iter_args(%s = %z) -> (i8) : i8 {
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

// The target never ends for odd numbers.
func.func @source(%x: i8) -> i8 {
  %z = arith.constant 0 : i8
  return %z : i8
}
func.func @target(%x: i8) -> i8 {
  %z = arith.constant 0 : i8
  %two = arith.constant 2 : i8
  %r = scf.while (%v = %x) : (i8) -> i8 {
    %go = arith.cmpi ne, %v, %z : i8
    scf.condition(%go) %v : i8
  } do {
  ^bb0(%v: i8):
    %n = arith.subi %v, %two : i8
    scf.yield %n : i8
  }
  return %r : i8
}

// -----

// A select becomes a branch, which poison makes undefined.
func.func @source(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = arith.select %c, %x, %y : i32
  return %r : i32
}
func.func @target(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^done(%x : i32), ^done(%y : i32)
^done(%r: i32):
  return %r : i32
}

// -----

// An insertion may hit the element that is read.
func.func @source(%t: tensor<?xi32>, %i: index, %j: index, %v: i32) -> i32 {
  %u = tensor.insert %v into %t[%i] : tensor<?xi32>
  %r = tensor.extract %u[%j] : tensor<?xi32>
  return %r : i32
}
func.func @target(%t: tensor<?xi32>, %i: index, %j: index, %v: i32) -> i32 {
  %r = tensor.extract %t[%j] : tensor<?xi32>
  return %r : i32
}

// -----

// Dynamic sizes need not be equal.
func.func @source(%t: tensor<?x?xi8>) -> index {
  %d = arith.constant 0 : index
  %r = tensor.dim %t, %d : tensor<?x?xi8>
  return %r : index
}
func.func @target(%t: tensor<?x?xi8>) -> index {
  %d = arith.constant 1 : index
  %r = tensor.dim %t, %d : tensor<?x?xi8>
  return %r : index
}

// -----

// The inner offset must be scaled by the stride.
func.func @source(%t: tensor<9xi32>) -> tensor<2xi32> {
  %a = tensor.extract_slice %t[1] [4] [2] : tensor<9xi32> to tensor<4xi32>
  %r = tensor.extract_slice %a[1] [2] [2] : tensor<4xi32> to tensor<2xi32>
  return %r : tensor<2xi32>
}
func.func @target(%t: tensor<9xi32>) -> tensor<2xi32> {
  %r = tensor.extract_slice %t[2] [2] [4] : tensor<9xi32> to tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

// A product reads its output, so that must be filled.
func.func @source(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<2x2xf32>
  %o = linalg.fill ins(%z : f32) outs(%e : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%o : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
func.func @target(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %e = tensor.empty() : tensor<2x2xf32>
  %r = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// -----

// Transposes composed in the wrong order.
func.func @source(%t: tensor<2x2x2xi8>) -> tensor<2x2x2xi8> {
  %a = linalg.transpose ins(%t : tensor<2x2x2xi8>) outs(%t : tensor<2x2x2xi8>) permutation = [1, 0, 2]
  %r = linalg.transpose ins(%a : tensor<2x2x2xi8>) outs(%t : tensor<2x2x2xi8>) permutation = [0, 2, 1]
  return %r : tensor<2x2x2xi8>
}
func.func @target(%t: tensor<2x2x2xi8>) -> tensor<2x2x2xi8> {
  %r = stablehlo.transpose %t, dims = [2, 0, 1] : (tensor<2x2x2xi8>) -> tensor<2x2x2xi8>
  return %r : tensor<2x2x2xi8>
}

// -----

// Float matrix products do not regroup.
func.func @source(%a: tensor<3x3xf32>, %b: tensor<3x3xf32>, %c: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %r = stablehlo.dot_general %p, %c, contracting_dims = [1] x [0] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}
func.func @target(%a: tensor<3x3xf32>, %b: tensor<3x3xf32>, %c: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %p = stablehlo.dot_general %b, %c, contracting_dims = [1] x [0] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %r = stablehlo.dot_general %a, %p, contracting_dims = [1] x [0] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}

// -----

// Large products do not commute, in whatever order they are summed.
func.func @source(%a: tensor<24x24xf32>, %b: tensor<24x24xf32>) -> tensor<24x24xf32> {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<24x24xf32>, tensor<24x24xf32>) -> tensor<24x24xf32>
  return %r : tensor<24x24xf32>
}
func.func @target(%a: tensor<24x24xf32>, %b: tensor<24x24xf32>) -> tensor<24x24xf32> {
  %r = stablehlo.dot_general %b, %a, contracting_dims = [1] x [0] : (tensor<24x24xf32>, tensor<24x24xf32>) -> tensor<24x24xf32>
  return %r : tensor<24x24xf32>
}

// -----

// Addition of booleans is not xor.
func.func @source(%a: tensor<2xi1>, %b: tensor<2xi1>) -> tensor<2xi1> {
  %r = stablehlo.add %a, %b : tensor<2xi1>
  return %r : tensor<2xi1>
}
func.func @target(%a: tensor<2xi1>, %b: tensor<2xi1>) -> tensor<2xi1> {
  %r = stablehlo.xor %a, %b : tensor<2xi1>
  return %r : tensor<2xi1>
}

// -----

// Negative padding cuts elements that later padding cannot restore.
func.func @source(%t: tensor<4xi32>, %v: tensor<i32>) -> tensor<4xi32> {
  %a = stablehlo.pad %t, %v, low = [-1], high = [0], interior = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<3xi32>
  %r = stablehlo.pad %a, %v, low = [1], high = [0], interior = [0] : (tensor<3xi32>, tensor<i32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func @target(%t: tensor<4xi32>, %v: tensor<i32>) -> tensor<4xi32> {
  return %t : tensor<4xi32>
}

// -----

// A huge mask does not hide a difference.
func.func @source(%a: tensor<24x24xf32>, %b: tensor<24x24xf32>) -> tensor<24x24xf32> {
  %m = stablehlo.constant dense<-1.0e30> : tensor<24x24xf32>
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<24x24xf32>, tensor<24x24xf32>) -> tensor<24x24xf32>
  %q = stablehlo.add %p, %a : tensor<24x24xf32>
  %h = stablehlo.add %q, %m : tensor<24x24xf32>
  %r = stablehlo.maximum %q, %h : tensor<24x24xf32>
  return %r : tensor<24x24xf32>
}
func.func @target(%a: tensor<24x24xf32>, %b: tensor<24x24xf32>) -> tensor<24x24xf32> {
  %m = stablehlo.constant dense<-1.0e30> : tensor<24x24xf32>
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<24x24xf32>, tensor<24x24xf32>) -> tensor<24x24xf32>
  %q = stablehlo.subtract %p, %a : tensor<24x24xf32>
  %h = stablehlo.add %q, %m : tensor<24x24xf32>
  %r = stablehlo.maximum %q, %h : tensor<24x24xf32>
  return %r : tensor<24x24xf32>
}

// -----

// A store is dropped.
util.global private mutable @g = 0 : i32
func.func @source(%x: i32) -> i32 {
  util.global.store %x, @g : i32
  return %x : i32
}
func.func @target(%x: i32) -> i32 {
  return %x : i32
}

// -----

// A mutable global need not hold its initial value.
util.global private mutable @g = 0 : i32
func.func @source(%x: i32) -> i32 {
  %r = util.global.load @g : i32
  util.global.store %x, @g : i32
  return %r : i32
}
func.func @target(%x: i32) -> i32 {
  %r = arith.constant 0 : i32
  util.global.store %x, @g : i32
  return %r : i32
}

// -----

// Two external calls merge.
func.func private @f(i32) -> i32
func.func @source(%x: i32) -> i32 {
  %a = func.call @f(%x) : (i32) -> i32
  %b = func.call @f(%x) : (i32) -> i32
  return %a : i32
}
func.func @target(%x: i32) -> i32 {
  %a = func.call @f(%x) : (i32) -> i32
  return %a : i32
}

// -----

// Two different dispatches merge.
func.func @source(%t: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %a = flow.dispatch @ex::@one(%t) : (tensor<4xi32>) -> tensor<4xi32>
  %b = flow.dispatch @ex::@two(%t) : (tensor<4xi32>) -> tensor<4xi32>
  return %a, %b : tensor<4xi32>, tensor<4xi32>
}
func.func @target(%t: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %a = flow.dispatch @ex::@one(%t) : (tensor<4xi32>) -> tensor<4xi32>
  return %a, %a : tensor<4xi32>, tensor<4xi32>
}
