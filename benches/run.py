#!/usr/bin/env python3
"""Times a release build of eqopt, whole process and file to file.

`scaling` needs only Python and GNU time. `peers` also needs `pip install iree-base-compiler jax` and
`cargo install egglog`.
"""

import argparse
import functools
import importlib.util
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import programs

ROOT = Path(__file__).resolve().parent.parent
STRUCTURAL = [
    "--iree-abi-wrap-entry-points",
    "--iree-flow-outline-constants",
    "--iree-flow-export-benchmark-funcs-pass",
]
CLEANUP = ["--canonicalize", "--cse"]
Command = Sequence[str | Path]


class Bench:
    def __init__(self, eqopt: Path, scratch: Path, runs: int, only: str) -> None:
        self.eqopt, self.scratch, self.runs, self.only = eqopt, scratch, runs, only
        self.input, self.output = scratch / "in.mlir", scratch / "out.mlir"

    def measure(self, *commands: Command) -> list[tuple[float, float]]:
        """The median seconds and peak megabytes of each command. They take turns, after one run to warm up."""
        report = self.scratch / "memory"

        def once(command: Command) -> tuple[float, float]:
            start = time.perf_counter()
            timed: Command = ["/usr/bin/time", "-f", "%M", "-o", report, *command]
            subprocess.run(timed, check=True, stdout=subprocess.DEVNULL, cwd=self.scratch)
            return time.perf_counter() - start, int(report.read_text()) / 1024

        rounds = [[once(command) for command in commands] for _ in range(self.runs + 1)][1:]
        return [(statistics.median(s for s, _ in one), statistics.median(m for _, m in one)) for one in zip(*rounds)]

    def peers(self) -> Iterator[str]:
        import training

        compiler = importlib.util.find_spec("iree.compiler")
        assert compiler and compiler.origin, "IREE is not installed"
        tools = Path(compiler.origin).parent / "_mlir_libs"
        stablehlo = functools.cache(lambda: training.export(96))

        def linalg() -> str:
            command: Command = [tools / "iree-compile", "--compile-to=input", "-"]
            return subprocess.run(command, input=stablehlo(), capture_output=True, text=True, check=True).stdout

        hlo_cleanup = ["--pass-pipeline=builtin.module(func.func(iree-stablehlo-canonicalize,cse))"]
        jobs: list[tuple[str, Callable[[], str], list[str], list[str]]] = [
            ("A 40-op file", lambda: programs.scalar(40), ["--saturate"], CLEANUP),
            ("200,000 scalar ops in 400 functions", lambda: programs.scalar(200_000, 400), ["--saturate"], CLEANUP),
            ("200,000 scalar ops in one function", lambda: programs.scalar(200_000), ["--saturate"], CLEANUP),
            ("A 96-layer training step in linalg", linalg, ["--saturate"], CLEANUP),
            ("The same in StableHLO", stablehlo, ["--saturate"], hlo_cleanup),
            ("Three structural passes, 2,000 entry points", lambda: programs.dispatches(200_000, 2000), STRUCTURAL, []),
            ("Three structural passes, 150 MB of weights", lambda: programs.weights(150), STRUCTURAL, STRUCTURAL),
        ]
        yield "| Job | eqopt | Peer | Speed | Memory |\n|---|---|---|---|---|"
        for name, make, ours, theirs in jobs:
            if re.search(self.only, name):
                self.input.write_text(make())
                yield self.race(name, ours, [tools / "iree-opt", self.input, *theirs, "-o", self.output])
        if re.search(self.only, name := "Every grouping of 80 matrix products"):
            mlir, egglog = programs.matrix_chain(80)
            self.input.write_text(mlir)
            (self.scratch / "chain.egg").write_text(egglog)
            yield self.race(name, ["--saturate=limits=none"], ["egglog", "-j", "2", "chain.egg"])

    def race(self, name: str, flags: list[str], peer: Command) -> str:
        (ours, our_peak), (theirs, peak) = self.measure([self.eqopt, self.input, *flags, "-o", self.output], peer)
        return f"| {name} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.1f}x | {our_peak / peak:.2f} |"

    def scaling(self) -> Iterator[str]:
        (self.scratch / "many.rules").write_text(programs.user_rules(1000))

        def functions(size: int) -> str:
            return programs.scalar(size, size // 500)

        run = ["--function=f", *(f"--input=i32={value}" for value in range(4))]
        trace = "--iree-flow-insert-debug-target-at-symbol=trace-debug-target=. break-debug-target=entry_7"
        jobs: list[tuple[str, Callable[[int], str], int, list[str]]] = [
            ("Scalar ops in one function", programs.scalar, 200_000, ["in.mlir", "--saturate"]),
            ("Ops in generic form", programs.generic_form, 200_000, ["in.mlir", "--saturate"]),
            ("Ops with debug locations", programs.with_locations, 200_000, ["in.mlir", "--saturate"]),
            ("Ops in one chain", programs.deep_chain, 1_000_000, ["in.mlir", "--saturate"]),
            ("Uses of one value", programs.many_uses, 100_000, ["in.mlir", "--saturate"]),
            ("Constants of one type", programs.many_constants, 100_000, ["in.mlir", "--saturate"]),
            ("Blocks", programs.many_blocks, 100_000, ["in.mlir", "--saturate"]),
            ("Branches", programs.many_branches, 50_000, ["in.mlir", "--saturate"]),
            ("Undescribed ops", programs.unknown_ops, 100_000, ["in.mlir", "--saturate"]),
            ("Tiny functions", programs.tiny_functions, 100_000, ["in.mlir", "--saturate"]),
            ("Float ops under `fast-math`", programs.float_sums, 20_000, ["in.mlir", "--rules=default,fast-math"]),
            ("Ops under 1,000 more rules", functions, 200_000, ["in.mlir", "--rules=default,many.rules"]),
            ("Ops under `--greedy`", functions, 200_000, ["in.mlir", "--greedy"]),
            ("Calls under `--inline`", programs.calls, 50_000, ["in.mlir", "--inline"]),
            ("Dispatches traced", programs.dispatches, 200_000, ["in.mlir", trace]),
            ("Ops under `explain`", functions, 50_000, ["explain", "in.mlir"]),
            ("Ops under `explore`", functions, 50_000, ["explore", "in.mlir", "--passes=saturate,greedy,inline"]),
            ("Ops under `verify`", functions, 10_000, ["verify", "in.mlir", "in.mlir"]),
            ("Ops under `run`", programs.deep_chain, 1_000_000, ["run", "in.mlir", *run]),
            ("Rules under `check`", programs.user_rules, 200, ["check", "in.mlir"]),
        ]
        yield "| Input | Count | Time | Memory | Time over a tenth | Memory over a tenth |\n|---|---|---|---|---|---|"
        for name, make, size, arguments in jobs:
            if re.search(self.only, name):
                figures = []
                for count in (size // 10, size):
                    self.input.write_text(make(count))
                    figures += self.measure([self.eqopt, *arguments])
                (small, small_peak), (large, peak) = figures
                yield f"| {name} | {size:,} | {large:.2f} s | {peak:.0f} MB | {large / small:.1f}x | {peak / small_peak:.1f}x |"


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("table", choices=["peers", "scaling"])
    cli.add_argument("--eqopt", type=Path, help="the binary to time, in place of a new release build")
    cli.add_argument("--only", default="", help="only the rows that match this regex")
    cli.add_argument("--runs", type=int, default=5)
    args = cli.parse_args()
    if not args.eqopt:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench((args.eqopt or ROOT / "target/release/eqopt").resolve(), Path(scratch), args.runs, args.only)
        for row in bench.peers() if args.table == "peers" else bench.scaling():
            print(row, flush=True)


if __name__ == "__main__":
    main()
