// FLAGS: run %s --function=scale "--input=2x2x2xf32=1 2 3 4 5 6 7 8e9" --input=0.1
// FLAGS: run %s --function=scale --input=1x2x3xf32=2 --input=f32=-inf --output_max_element_count=4
// FLAGS: run %s --function=scale "--input=2x2xf32=1 2 3 4" --input=1
// FLAGS: run %s --function=scale "--input=1x1x2xf32=1 2 3" --input=1
// FLAGS: run %s --function=scale --input=1x1x2xi32 --input=1
// FLAGS: run %s --function=scale --input=99999x99999x2xf32 --input=1
// FLAGS: run %s --function=divide --input=-7 --input=2
// FLAGS: run %s --function=divide --input=poison --input=2
// FLAGS: run %s --function=divide --input=7 --input=0
// FLAGS: run %s --function=divide --input=256 --input=1
// FLAGS: run %s --function=divide --input=7
// FLAGS: run %s --function=divid
// FLAGS: run %s --function=count --input=1000 --max-steps=100
// FLAGS: run %s --function=recurse
// FLAGS: run %s --function=narrow --input=1
// FLAGS: run %s
func.func @scale(%t: tensor<?x?x?xf32>, %k: f32) -> (tensor<?x?x?xf32>, f32) {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%t : tensor<?x?x?xf32>) {
  ^bb0(%x: f32):
    %p = arith.mulf %x, %k : f32
    linalg.yield %p : f32
  } -> tensor<?x?x?xf32>
  return %r, %k : tensor<?x?x?xf32>, f32
}

func.func @divide(%x: i8, %y: i8) -> i8 {
  %r = arith.floordivsi %x, %y : i8
  return %r : i8
}

func.func @count(%n: index) {
  %one = arith.constant 1 : index
  scf.for %i = %one to %n step %one {
  }
  return
}

func.func @recurse() {
  func.call @recurse() : () -> ()
  return
}

func.func @narrow(%x: f32) -> f8E5M2 {
  %r = arith.truncf %x : f32 to f8E5M2
  return %r : f8E5M2
}
