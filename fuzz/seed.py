#!/usr/bin/env python3
"""Fills fuzz/corpus with small pieces of the project's examples, tests, rules and dialects."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
CORPUS = FUZZ / "corpus"
MAX_SEED_BYTES = 4096
# The forms of a rule file that later ones depend on.
DEFINITIONS = ("(pattern", "(define", "(table", "(include", "(import")


def files(suffix: str) -> list[Path]:
    folders = ("dialects", "docs", "examples", "fuzz/src", "rules", "tests")
    return sorted(path for folder in folders for path in (FUZZ.parent / folder).rglob(f"*.{suffix}"))


def texts(suffix: str) -> list[str]:
    return [path.read_text(errors="replace") for path in files(suffix)]


def modules() -> Iterator[str]:
    """Each part of each MLIR file, and each function on its own."""
    for text in texts("mlir"):
        for part in re.split(r"(?m)^// -----.*\n", text):
            part = re.sub(r"(?m)^\s*//.*\n", "", part)
            yield part
            aliases = "".join(re.findall(r"(?m)^[#!]\w+ = .*\n", part))
            for function in re.findall(r"(?ms)^(?:func|util)\.func [^\n]*\{\n.*?^\}\n", part):
                yield (aliases if re.search("[#!]", function) else "") + function


def forms(text: str) -> list[str]:
    """The top-level forms of a file of s-expressions, which start in the first column."""
    return re.findall(r"(?m)^\(.*\n(?:[ \t].*\n)*", re.sub(r"(?m)^\s*;.*\n", "", text))


def rules() -> Iterator[str]:
    """Each rule, after the definitions that it needs."""
    for text in texts("rules"):
        definitions = [form for form in forms(text) if form.startswith(DEFINITIONS)]
        for form in forms(text):
            seed = form
            for definition in reversed(definitions):
                head, name = re.split(r"[\s()]+", definition)[1:3]
                if definition != form and (head in ("include", "import") or name in re.split(r"[\s()]+", seed)):
                    seed = definition + seed
            yield seed


def dialects() -> Iterator[str]:
    """Each description, with the smallest module that names its first op."""
    candidates = sorted(modules(), key=len)
    for form in (form for text in texts("dialect") for form in forms(text)):
        name = re.split(r"[\s()]+", form)[2]
        yield form + "// -----\n" + next((module for module in candidates if name in module), "")


def pipelines() -> Iterator[str]:
    """The pipeline files, and the pipelines and flags that tests run."""
    yield from ("".join(forms(text)) for text in texts("pipeline"))
    for flags in (line for text in texts("mlir") for line in re.findall(r"// FLAGS:(.*)", text)):
        yield from re.findall(r"--pass-pipeline=?\s*['\"](.*)['\"]", flags)
        for name, options in re.findall(r"--([\w-]+)(?:=['\"]([^'\"]*))?", flags):
            yield f"builtin.module({name}{{{options}}})"
            yield "({} {})".format(name, re.sub(r"([\w-]+)=", r":\1 ", options))


def save(target: str, seeds: Iterable[str]) -> None:
    (CORPUS / target).mkdir(parents=True, exist_ok=True)
    for seed in map(str.encode, seeds):
        if len(seed) <= MAX_SEED_BYTES:
            (CORPUS / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def main() -> None:
    save("mlir", modules())
    save("passes", modules())
    save("rules", rules())
    save("dialect", dialects())
    save("pipeline", pipelines())
    # What fuzzed rules can include and import.
    (CORPUS / "files").mkdir(exist_ok=True)
    for path in files("rules") + files("mlir"):
        shutil.copy(path, CORPUS / "files")


if __name__ == "__main__":
    main()
