"""`eqopt run` computes what IREE's runtime computes.

EQOPT names the binary. EQOPT_MODELS names a folder with models in `stablehlo/` and `linalg/`.
"""

import os
import re
import subprocess
from pathlib import Path

import iree.compiler
import iree.runtime
import numpy as np
import numpy.typing as npt
import pytest

Array = npt.NDArray[np.float32]

MODELS = sorted(
    path for dialect in ("stablehlo", "linalg") for path in (Path(os.environ["EQOPT_MODELS"]) / dialect).glob("*.mlir")
)
assert MODELS, "EQOPT_MODELS holds no models"


def draw_arguments(text: str) -> list[Array]:
    """Random arguments, with weights scaled so that no layer saturates."""
    signature = re.search(r"@main\((.*?)\) ->", text)
    assert signature
    rng = np.random.default_rng(0)
    shapes = [[int(size) for size in re.findall(r"(\d+)x", ty)] for ty in re.findall(r"tensor<(.*?)>", signature[1])]
    return [rng.normal(0, shape[0] ** -0.5 if len(shape) > 1 else 1, shape).astype(np.float32) for shape in shapes]


def run_with_iree(text: str, arguments: list[Array]) -> list[Array]:
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-llvmcpu-link-embedded=true"]
    binary = iree.compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
    results = iree.runtime.load_vm_flatbuffer(binary, driver="local-sync").main(*arguments)
    return [np.array(result.to_host()) for result in (results if isinstance(results, tuple) else [results])]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_model_agrees_with_iree(model: Path, tmp_path: Path) -> None:
    text = model.read_text()
    arguments = draw_arguments(text)
    expected = run_with_iree(text, arguments)
    inputs = [tmp_path / f"input{index}.npy" for index in range(len(arguments))]
    outputs = [tmp_path / f"output{index}.npy" for index in range(len(expected))]
    for path, argument in zip(inputs, arguments, strict=True):
        np.save(path, argument)
    flags = [f"--input=@{path}" for path in inputs] + [f"--output=@{path}" for path in outputs]
    subprocess.run([os.environ["EQOPT"], "run", str(model), "--function=main", *flags], check=True)
    for path, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(np.load(path), wanted, rtol=0, atol=1e-4 * np.abs(wanted).max(), strict=True)
