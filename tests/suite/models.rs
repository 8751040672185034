//! The built-in rules on programs with many layers.

use eqopt::{dialect::Dialects, rule::RuleSet, saturate, source::Source, text};

/// Layer N computes `tanh(x (W + A B))`, whose cheapest form has no square intermediate.
const LAYER: &str = "
  %ab_N = linalg.matmul ins(%a_N, %b_N : tensor<64x2xf32>, tensor<2x64xf32>) outs(%square : tensor<64x64xf32>) -> tensor<64x64xf32>
  %sum_N = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = [\"parallel\", \"parallel\"]}
      ins(%w_N, %ab_N : tensor<64x64xf32>, tensor<64x64xf32>) outs(%any_square : tensor<64x64xf32>) {
  ^bb0(%p: f32, %q: f32, %o: f32):
    %r = arith.addf %p, %q : f32
    linalg.yield %r : f32
  } -> tensor<64x64xf32>
  %y_N = linalg.matmul ins(%x_N, %sum_N : tensor<1x64xf32>, tensor<64x64xf32>) outs(%row : tensor<1x64xf32>) -> tensor<1x64xf32>
  %x_NEXT = math.tanh %y_N : tensor<1x64xf32>";

#[test]
fn every_layer_is_regrouped() {
    const LAYERS: usize = 40;
    let each = |text: &str| -> String {
        (0..LAYERS).map(|n| text.replace("NEXT", &(n + 1).to_string()).replace('N', &n.to_string())).collect()
    };
    let (weights, layers) =
        (each(", %w_N: tensor<64x64xf32>, %a_N: tensor<64x2xf32>, %b_N: tensor<2x64xf32>"), each(LAYER));
    let input = format!(
        "#id = affine_map<(i, j) -> (i, j)>
        func.func @f(%x_0: tensor<1x64xf32>{weights}) -> tensor<1x64xf32> {{
          %zero = arith.constant 0.0 : f32
          %any_square = tensor.empty() : tensor<64x64xf32>
          %square = linalg.fill ins(%zero : f32) outs(%any_square : tensor<64x64xf32>) -> tensor<64x64xf32>
          %any_row = tensor.empty() : tensor<1x64xf32>
          %row = linalg.fill ins(%zero : f32) outs(%any_row : tensor<1x64xf32>) -> tensor<1x64xf32>{layers}
          return %x_{LAYERS} : tensor<1x64xf32>
        }}"
    );
    let dialects = Dialects::builtin();
    let mut rules = RuleSet::new(&dialects).unwrap();
    ["default", "fast-math"].iter().for_each(|set| rules.load(set).unwrap());
    let mut module = text::read(&Source::new("layers.mlir", input).unwrap(), &dialects).unwrap();
    saturate::run(&mut module, &rules, &saturate::Options::default()).unwrap();
    let output = text::Writer::new(&dialects).to_string(&module);
    assert_eq!(output.matches("-> tensor<64x64xf32>").count(), 0, "{output}");
    assert_eq!(output.matches("linalg.matmul").count(), 3 * LAYERS);
}
