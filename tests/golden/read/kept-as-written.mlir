// FLAGS:
// FLAGS: --keep-comments
#map = affine_map<(d0) -> (d0)>
!vec = tensor<4xf32>
func.func @"quoted name"(%x: !vec loc(#here), %n: index) -> !vec {
  // An unknown op whose header defines a name, and whose region holds only a terminator.
  %t = stream.async.execute with(%x as %inner: !vec) {
    stream.yield
  } => !stream.timepoint
  affine.for %i = 0 to   10 {
    %j = affine.apply #map(%i)   // spacing stays
  }
  %pair:2 = "acme.split"(%x) <{axis = 0}> ({
  ^bb0(%a: f32):
    "acme.done"() : () -> ()
  }) {note = "é"} : (!vec) -> (!vec, !vec) loc(#here)
  return %pair#1 : !vec
}
#here = loc("model.py":1:1)
