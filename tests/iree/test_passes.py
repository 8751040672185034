"""The structural passes, held against IREE's compiler and runtime.

EQOPT=target/release/eqopt pytest tests/iree
"""

import os
import pathlib
import re
import shlex
import subprocess
from typing import Any

import pytest

compiler = pytest.importorskip("iree.compiler", reason="needs IREE's compiler")
runtime = pytest.importorskip("iree.runtime", reason="needs IREE's runtime")
np = pytest.importorskip("numpy")

ROOT = pathlib.Path(__file__).resolve().parents[2]
EQOPT = str(pathlib.Path(os.environ.get("EQOPT", ROOT / "target/release/eqopt")).resolve())
COMPILER_TOOLS = pathlib.Path(compiler.__file__).parent / "_mlir_libs"
RUNTIME_TOOLS = pathlib.Path(pytest.importorskip("iree._runtime_libs").__file__).parent
CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
WRAP = "--iree-abi-wrap-entry-points"
AT_SYMBOL = "--iree-flow-insert-debug-target-at-symbol"

MODEL = """
util.func public @main(%x: tensor<?x2xf32>, %y: tensor<2xf32>) -> (tensor<?x2xf32>, tensor<2xf32>) {
  %weights = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = arith.mulf %x, %x : tensor<?x2xf32>
  %1 = arith.mulf %y, %weights : tensor<2xf32>
  util.return %0, %1 : tensor<?x2xf32>, tensor<2xf32>
}
"""

# Two steps that stay two dispatches: a sum of rows, which the breaks stop at, and then a broadcast.
LAYER = """
util.func private @layer(%x: tensor<2x4xf32>) -> tensor<2x4xf32> ATTRIBUTES {
  %zero = arith.constant dense<0.0> : tensor<2xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<2x4xf32>) outs(%zero : tensor<2xf32>) dimensions = [1]
  %held = util.optimization_barrier %sum : tensor<2xf32>
  %empty = tensor.empty() : tensor<2x4xf32>
  %wide = linalg.broadcast ins(%held : tensor<2xf32>) outs(%empty : tensor<2x4xf32>) dimensions = [1]
  %y = arith.addf %wide, %x : tensor<2x4xf32>
  util.return %y : tensor<2x4xf32>
}
"""

CALLS_LAYER = """
util.func public @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %y = util.call @layer(%x) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  util.return %y : tensor<2x4xf32>
}
"""

LOOPS_OVER_LAYER = """
util.func public @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%state = %x) -> tensor<2x4xf32> {
    %next = util.call @layer(%state) : (tensor<2x4xf32>) -> tensor<2x4xf32>
    scf.yield %next : tensor<2x4xf32>
  }
  util.return %y : tensor<2x4xf32>
}
"""

# The shape that IREE gives an imported ONNX or PyTorch model.
AWAITS_LAYER = """
util.func public @main$async(%view: !hal.buffer_view, %ready: !hal.fence, %done: !hal.fence) -> !hal.buffer_view
    attributes {inlining_policy = #util.inline.never, iree.abi.model = "coarse-fences", iree.abi.stub} {
  %x = hal.tensor.import wait(%ready) => %view : !hal.buffer_view -> tensor<2x4xf32>
  %y = util.call @layer(%x) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %z = hal.tensor.barrier join(%y : tensor<2x4xf32>) => %done : !hal.fence
  %result = hal.tensor.export %z : tensor<2x4xf32> -> !hal.buffer_view
  util.return %result : !hal.buffer_view
}
util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view attributes {iree.abi.stub} {
  %c0 = arith.constant 0 : index
  %forever = arith.constant -1 : i32
  %none = util.null : !hal.fence
  %device = hal.devices.get %c0 : !hal.device
  %fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
  %result = util.call @main$async(%view, %none, %fence)
      : (!hal.buffer_view, !hal.fence, !hal.fence) -> !hal.buffer_view
  %status = hal.fence.await until([%fence]) timeout_millis(%forever) flags("None") : i32
  util.return %result : !hal.buffer_view
}
"""

INLINED = LAYER.replace("ATTRIBUTES", "")
PINNED = LAYER.replace("ATTRIBUTES", "attributes {inlining_policy = #util.inline.never}")


def run(command: list[Any], text: str = "") -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done


def eqopt(text: str, *flags: str) -> str:
    return run([EQOPT, *flags], text).stdout


def iree_opt(text: str, *flags: str) -> str:
    return run([COMPILER_TOOLS / "iree-opt", "--split-input-file", *flags], text).stdout


def iree_compile(text: str, *flags: Any) -> str:
    return run([COMPILER_TOOLS / "iree-compile", "-", *CPU, *flags], text).stdout


def outputs(text: str, *inputs: Any) -> list[Any]:
    module = runtime.load_vm_flatbuffer(compiler.compile_str(text, extra_args=CPU), driver="local-sync")
    return [np.asarray(result).tolist() for result in module.main(*inputs)]


def test_a_wrapped_model_gives_the_outputs_of_the_original() -> None:
    inputs = np.arange(6, dtype=np.float32).reshape(3, 2), np.array([5, 7], dtype=np.float32)
    wrapped = eqopt(MODEL, "--iree-flow-outline-constants", WRAP)
    assert "hal.tensor.import" in wrapped
    assert outputs(wrapped, *inputs) == outputs(MODEL, *inputs) == [[[0, 1], [4, 9], [16, 25]], [10, -21]]


@pytest.mark.parametrize("first", [[], [WRAP]], ids=["tensors", "buffer views"])
def test_an_exported_benchmark_runs(first: list[str], tmp_path: pathlib.Path) -> None:
    module = tmp_path / "module.vmfb"
    iree_compile(eqopt(MODEL, *first, "--iree-flow-export-benchmark-funcs=dynamic-size=16"), "-o", module)
    benchmark = [RUNTIME_TOOLS / "iree-benchmark-module", f"--module={module}", "--device=local-sync"]
    assert re.search(r"BM_main_benchmark\S* +[\d.]+ [mnu]s", run([*benchmark, "--benchmark_min_time=2x"]).stdout)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        (INLINED + CALLS_LAYER, r"\A(?!.*util\.call)"),
        (PINNED + CALLS_LAYER, r"util\.call @layer"),
        (INLINED + LOOPS_OVER_LAYER, r"scf\.for.*flow\.dispatch @"),
        (INLINED + AWAITS_LAYER, r"util\.call @main\$async"),
    ],
    ids=["plain", "in a callee", "in a loop", "behind a fence"],
)
def test_a_break_returns_what_the_trace_prints(text: str, shape: str, tmp_path: pathlib.Path) -> None:
    flow, module = iree_compile(text, "--compile-to=flow"), tmp_path / "module.vmfb"
    assert re.search(shape, flow, re.DOTALL)

    def execute(option: str) -> subprocess.CompletedProcess[str]:
        iree_compile(eqopt(flow, f"{AT_SYMBOL}={option}=reduction"), "--compile-from=flow", "-o", module)
        flags = [f"--module={module}", "--device=local-task", "--function=main", "--input=2x4xf32=1 2 3 4 5 6 7 8"]
        return run([RUNTIME_TOOLS / "iree-run-module", *flags])

    traced = re.findall(r"outputs ===\n(.*)", execute("trace-debug-target").stderr)
    returned = re.findall(r"result\[\d+\]: hal.buffer_view\n(.*)", execute("break-debug-target").stdout)
    assert returned == traced[:1] == ["2xf32=10 26"]


def test_a_break_carries_dynamic_dimensions_up_from_a_callee(tmp_path: pathlib.Path) -> None:
    text = """
    util.func private @square(%x: tensor<?xf32>) -> tensor<?xf32> attributes {inlining_policy = #util.inline.never} {
      %y = arith.mulf %x, %x : tensor<?xf32>
      util.return %y : tensor<?xf32>
    }
    util.func public @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = util.call @square(%x) : (tensor<?xf32>) -> tensor<?xf32>
      %z = util.call @square(%y) : (tensor<?xf32>) -> tensor<?xf32>
      util.return %z : tensor<?xf32>
    }
    """
    flow, module = iree_compile(text, "--compile-to=flow"), tmp_path / "module.vmfb"
    iree_compile(eqopt(flow, f"{AT_SYMBOL}=break-debug-target=square"), "--compile-from=flow", "-o", module)
    flags = [f"--module={module}", "--device=local-sync", "--function=main", "--input=3xf32=1 2 3"]
    assert "3xf32=1 4 9" in run([RUNTIME_TOOLS / "iree-run-module", *flags]).stdout


def golden_outputs() -> list[Any]:
    """Each module that a golden file of a pass expects."""
    cases = []
    for path in sorted([*ROOT.glob("tests/golden/pass/*.expected"), *ROOT.glob("tests/golden/write/*.expected")]):
        for transcript in path.read_text().split("$ eqopt ")[1:]:
            flags, _, rest = transcript.partition("\n")
            if rest.endswith("--- exit 0\n") and "--list-dispatches" not in shlex.split(flags):
                cases.append(pytest.param(re.split(r"(?m)^--- ", rest)[0], id=flags))
    return cases


@pytest.mark.parametrize("text", golden_outputs())
def test_iree_accepts_what_the_golden_files_expect(text: str) -> None:
    assert "module" in iree_opt(iree_opt(text))
