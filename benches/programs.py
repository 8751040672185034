"""Seeded MLIR programs of any size, in the shapes that stress different parts of eqopt."""

import random
from collections.abc import Iterable

BINARY = ["addi"] * 4 + ["muli", "subi", "andi", "ori", "xori"] * 2 + ["maxsi", "minui"]
ARGUMENTS = [f"%arg{index}" for index in range(4)]


def function(name: str, lines: Iterable[str], result: str, kind: str = "func.func") -> str:
    signature = ", ".join(f"{argument}: i32" for argument in ARGUMENTS)
    body = "".join(f"  {line}\n" for line in lines)
    return f"{kind} @{name}({signature}) -> i32 {{\n{body}  return {result} : i32\n}}\n"


def scalar_body(rng: random.Random, size: int) -> tuple[list[str], str]:
    """Integer arithmetic in which about a third of the ops can be simplified."""
    lines: list[str] = []
    values = list(ARGUMENTS)
    unused: dict[str, None] = {}

    def emit(text: str) -> str:
        lines.append(f"%{len(lines)} = arith.{text} : i32")
        return f"%{len(lines) - 1}"

    def pick() -> str:
        value = rng.choice(values[-12:] if rng.random() < 0.8 else values)
        unused.pop(value, None)
        return value

    def constant() -> str:
        return emit(f"constant {rng.choice([0, 1, -1, 2, 3, 7, 8, 255])}")

    while len(lines) < size:
        a, op, roll = pick(), rng.choice(BINARY), rng.random()
        if roll < 0.55:
            value = emit(f"{op} {a}, {pick()}")
        elif roll < 0.75:
            value = emit(f"{op} {a}, {constant()}")
        elif roll < 0.85:
            value = emit(f"{op} {emit(f'{op} {a}, {constant()}')}, {constant()}")
        elif roll < 0.90:
            value = emit(f"subi {emit(f'addi {a}, {pick()}')}, {a}")
        elif roll < 0.95:
            value = emit(f"addi {emit(f'muli {a}, {pick()}')}, {emit(f'muli {pick()}, {a}')}")
        else:
            value = emit(f"select {emit(f'cmpi slt, {a}, {pick()}')}, {pick()}, {pick()}")
        values.append(value)
        unused[value] = None
    total = ARGUMENTS[0]
    for value in unused:
        total = emit(f"xori {total}, {value}")
    return lines, total


def scalar(size: int, functions: int = 1) -> str:
    rng = random.Random(size)
    return "".join(function(f"f{index}", *scalar_body(rng, size // functions)) for index in range(functions))


def tiny_functions(size: int) -> str:
    return scalar(2 * size, size)


def with_locations(size: int) -> str:
    lines = scalar(size, size // 500).splitlines()
    return "".join(
        f'{line} loc("model.py":{at}:3)\n' if "arith." in line else f"{line}\n" for at, line in enumerate(lines)
    )


def chain(size: int, line: str, first: Iterable[str] = ()) -> str:
    """`size` steps, each `line` with {new}, {old}, {index} and a changing {op} filled in."""
    ops = ["addi", "muli", "xori"]
    steps = (line.format(new=f"%v{i + 1}", old=f"%v{i}", index=i, op=ops[i % 3]) for i in range(size))
    return function("f", ["%v0 = arith.addi %arg0, %arg1 : i32", *first, *steps], f"%v{size}")


def generic_form(size: int) -> str:
    return chain(size, '{new} = "arith.{op}"({old}, %arg2) : (i32, i32) -> i32')


def deep_chain(size: int) -> str:
    return chain(size, "{new} = arith.{op} {old}, %arg2 : i32")


def many_uses(size: int) -> str:
    line = "%p{index} = arith.muli {old}, %shared : i32\n  {new} = arith.xori %p{index}, %shared : i32"
    return chain(size, line, ["%shared = arith.subi %arg2, %arg3 : i32"])


def many_constants(size: int) -> str:
    return chain(size, "%c{index} = arith.constant {index}1 : i32\n  {new} = arith.{op} {old}, %c{index} : i32")


def many_blocks(size: int) -> str:
    line = (
        "%s{index} = arith.{op} {old}, %arg2 : i32\n  %t{index} = arith.cmpi slt, %s{index}, %arg3 : i32\n"
        "  cf.cond_br %t{index}, ^b{index}(%s{index} : i32), ^b{index}({old} : i32)\n^b{index}({new}: i32):"
    )
    return chain(size, line)


def many_branches(size: int) -> str:
    line = (
        "%t{index} = arith.cmpi slt, {old}, %arg3 : i32\n  {new} = scf.if %t{index} -> i32 {{\n"
        "    %s = arith.{op} {old}, %arg2 : i32\n    scf.yield %s : i32\n  }} else {{\n    scf.yield {old} : i32\n  }}"
    )
    return chain(size, line)


def unknown_ops(size: int) -> str:
    return chain(size, "%s{index} = acme.sample {old} <fast> : i32\n  {new} = arith.{op} %s{index}, %arg2 : i32")


def calls(size: int) -> str:
    callee = function("step", *scalar_body(random.Random(0), 8), kind="func.func private")
    return callee + chain(size, "{new} = call @step({old}, %arg1, %arg2, %arg3) : (i32, i32, i32, i32) -> i32")


def float_sums(size: int) -> str:
    ops = ["addf", "mulf", "addf", "subf"]
    lines = "".join(f"  %v{i + 1} = arith.{ops[i % 4]} %v{i}, %a{i % 3} : f32\n" for i in range(size))
    return f"func.func @f(%v0: f32, %a0: f32, %a1: f32, %a2: f32) -> f32 {{\n{lines}  return %v{size} : f32\n}}\n"


def dispatches(size: int, functions: int = 1) -> str:
    """Entry points at IREE's flow level, with a constant for every ninth dispatch."""
    rng, ty = random.Random(size), "tensor<4xf32>"

    def entry_point(number: int) -> str:
        lines = [f"util.func public @f{number}(%0: {ty}, %1: {ty}) -> {ty} {{"]
        last = size // functions + 1
        for index in range(2, last + 1):
            kernel, other = rng.randrange(50), rng.randrange(max(0, index - 12), index)
            call = f"flow.dispatch @ex_{kernel}::@entry_{kernel}(%{index - 1}, %{other}) : ({ty}, {ty}) -> {ty}"
            data = f"arith.constant dense<{[float(rng.randrange(99)) for _ in range(4)]}> : {ty}"
            lines.append(f"  %{index} = {data if index % 10 == 0 else call}")
        return "\n".join([*lines, f"  util.return %{last} : {ty}", "}\n"])

    return "".join(map(entry_point, range(functions)))


def weights(megabytes: int) -> str:
    """One function that adds up constants of two megabytes of text each."""
    rng, ty = random.Random(0), "tensor<512x512xf32>"
    lines = [f"util.func public @main(%v0: {ty}) -> {ty} {{"]
    for index in range(megabytes // 2):
        lines.append(f'  %w{index} = arith.constant dense<"0x{rng.randbytes(1 << 20).hex()}"> : {ty}')
        lines.append(f"  %v{index + 1} = arith.addf %v{index}, %w{index} : {ty}")
    return "\n".join([*lines, f"  util.return %v{megabytes // 2} : {ty}", "}\n"])


def matrix_chain(products: int) -> tuple[str, str]:
    """A left-nested product of matrices in StableHLO, and the same saturation as a program for egglog."""
    rng = random.Random(products)
    dims = [rng.randrange(8, 128) for _ in range(products + 2)]

    def ty(row: int, column: int) -> str:
        return f"tensor<{dims[row]}x{dims[column]}xi32>"

    arguments = ", ".join(f"%m{i}: {ty(i, i + 1)}" for i in range(products + 1))
    lines, last = [f"func.func @chain({arguments}) -> {ty(0, products + 1)} {{"], "%m0"
    term = f"(Leaf 0 {dims[0]} {dims[1]})"
    for i in range(1, products + 1):
        types = f"({ty(0, i)}, {ty(i, i + 1)}) -> {ty(0, i + 1)}"
        lines.append(f"  %{i} = stablehlo.dot_general {last}, %m{i}, contracting_dims = [1] x [0] : {types}")
        last, term = f"%{i}", f"(Dot {term} (Leaf {i} {dims[i]} {dims[i + 1]}) {dims[0]} {dims[i]} {dims[i + 1]})"
    egglog = f"""(datatype M (Leaf i64 i64 i64) (Dot M M i64 i64 i64))
(rewrite (Dot (Dot a b m k l) c m l n) (Dot a (Dot b c k l n) m k n))
(let $root {term})
(run-schedule (saturate (run)))
(extract $root)
"""
    return "\n".join([*lines, f"  return {last} : {ty(0, products + 1)}", "}\n"]), egglog


def user_rules(count: int) -> str:
    """Correct rules that each look for one constant under one of a few ops."""
    ops = ["addi", "muli", "xori", "andi"]
    rule = "(rule r{0} (arith.{1} (arith.{1} ?x (const {0})) ?y) (arith.{1} (arith.{1} ?x ?y) (const {0})))\n"
    return "".join(rule.format(300 + index, ops[index % 4]) for index in range(count))
