"""Each example in examples/rules changes its models, and IREE computes the same from the result.

EQOPT names the binary. EQOPT_MODELS names a folder with models in `stablehlo/` and `linalg/`.
"""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from test_run import Array, run_with_iree

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "rules"
MODELS = Path(os.environ["EQOPT_MODELS"])

GENERIC = r"linalg\.generic"
MATMUL = r"linalg\.matmul"
# The rules, a module, a regular expression, and by how much the number of its matches must change.
CASES = [
    ("softmax/softmax", EXAMPLES / "softmax/input.mlir", r"linalg\.softmax", 1),
    ("softmax/softmax", MODELS / "linalg/transformer.mlir", r"linalg\.softmax", 2),
    ("transpose/transpose", EXAMPLES / "transpose/input.mlir", r"linalg\.(generic|transpose)", -2),
    ("transpose/transpose", MODELS / "linalg/linear_attention.mlir", GENERIC, -2),
    ("transpose/transpose", MODELS / "linalg/train_step.mlir", GENERIC, -26),
    ("layer-norm/layer-norm", EXAMPLES / "layer-norm/input.mlir", r"onnx\.LayerNormalization", 1),
    ("kernel/kernel", EXAMPLES / "kernel/input.mlir", r"call @dense_tanh", 1),
    ("kernel/kernel", MODELS / "linalg/low_rank.mlir", r"call @dense_tanh", 2),
    ("scale/scale", EXAMPLES / "scale/input.mlir", r"multiply %x", -1),
    ("scale/scale", MODELS / "stablehlo/transformer_frozen.mlir", r"multiply.*32x64xf32", -4),
    ("scale/scale-onnx", EXAMPLES / "scale/input-onnx.mlir", r"onnx\.Div", -1),
    ("siblings/siblings", EXAMPLES / "siblings/input.mlir", MATMUL, -2),
    ("siblings/siblings", MODELS / "linalg/transformer_frozen.mlir", MATMUL, -4),
]


def optimize(module: Path, rules: str) -> str:
    command = [os.environ["EQOPT"], "--dialect=onnx", str(module), f"--rules={rules}"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def draw_arguments(text: str) -> list[Array]:
    """Random arguments, with 5 for each `?`, and weights scaled so that no layer saturates."""
    signature = re.search(r"@main\((.*?)\) ->", text)
    assert signature
    types = re.findall(r"tensor<(.*?)f32>", signature[1])
    shapes = [[int(size) for size in re.findall(r"\d+", ty.replace("?", "5"))] for ty in types]
    rng = np.random.default_rng(0)
    return [rng.normal(0, shape[0] ** -0.5 if len(shape) > 1 else 1, shape).astype(np.float32) for shape in shapes]


def assert_agree(original: str, rewritten: str) -> None:
    arguments = draw_arguments(original)
    for got, wanted in zip(run_with_iree(rewritten, arguments), run_with_iree(original, arguments), strict=True):
        assert np.isfinite(wanted).all()
        np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-4 * np.abs(wanted).max(), strict=True)


@pytest.mark.parametrize(
    ("rules", "module", "counted", "change"), CASES, ids=[f"{Path(case[0]).name}-{case[1].stem}" for case in CASES]
)
def test_example(rules: str, module: Path, counted: str, change: int) -> None:
    rewritten = optimize(module, f"default,{EXAMPLES / rules}.rules")
    assert len(re.findall(counted, rewritten)) - len(re.findall(counted, optimize(module, "default"))) == change
    assert_agree(module.read_text(), rewritten)


def test_imported_executable_and_globals(tmp_path: Path) -> None:
    folder = ROOT / "tests" / "golden" / "import"
    module = tmp_path / "main.mlir"
    module.write_text("""
        #same = affine_map<(i) -> (i)>
        func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
          %size = math.absf %x : tensor<4xf32>
          %root = math.sqrt %size : tensor<4xf32>
          %minus = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
              ins(%root : tensor<4xf32>) outs(%x : tensor<4xf32>) {
          ^bb0(%a: f32, %b: f32):
            %negative = arith.negf %a : f32
            linalg.yield %negative : f32
          } -> tensor<4xf32>
          return %minus : tensor<4xf32>
        }
    """)
    rewritten = optimize(module, str(folder / "library.rules"))
    assert "flow.dispatch @kernels::@negate" in rewritten
    assert "call @shift" in rewritten
    assert_agree(module.read_text(), rewritten)
