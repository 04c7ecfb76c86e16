"""Prints the instructions in the kernels' hot loops, and llvm-mca's estimate of their cycles, for AVX2 and NEON.

It needs Go and LLVM 17 or later, which has models of these processors, but it needs none of the processors:

    python3 bench/kernel_cycles.py [SUFFIX]

SUFFIX ends the names of LLVM's programs, such as -19 on Debian. The estimates take every load to hit the first cache.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import ROOT


@dataclass(frozen=True)
class Target:
    name: str
    goarch: str
    triple: str
    processors: tuple[str, ...]


@dataclass(frozen=True)
class Loop:
    what: str
    kernel: str
    place: int  # among the kernel's innermost loops that hold a multiply-add
    rows: dict[str, int]  # that one pass covers


TARGETS = (
    Target("AVX2", "amd64", "x86_64", ("znver3", "skylake")),
    Target("NEON", "arm64", "aarch64", ("neoverse-n1", "neoverse-v2")),
)
LOOPS = (
    Loop("fit: a band at 3 redshifts", "fit", 0, {"AVX2": 16, "NEON": 8}),
    Loop("fit: a template's term of 3 sums", "fit", -1, {"AVX2": 16, "NEON": 8}),
    Loop("dense: an input of 6 nodes", "denseHardSwish", 0, {"AVX2": 16, "NEON": 16}),
    Loop("mixture: a Gaussian at 8 points", "mixture", 0, {"AVX2": 8, "NEON": 4}),
)
PASSES = 200


def output(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def innermost_loops(listing: str) -> list[list[str]]:
    """The loops of a disassembled function that hold no other branch, and hold a multiply-add."""
    code = {int(at, 16): text for at, text in re.findall(r"^ *([0-9a-f]+):\s+(.*)$", listing, re.MULTILINE)}
    branches = {at: found for at, text in code.items() if (found := re.match(r"(j\w+|b\.\w+|cbz.*,)\s+0x(\w+)", text))}
    loops = []
    for end, branch in branches.items():
        start = int(branch[2], 16)
        body = [text for at, text in code.items() if start <= at < end]
        if not any(start <= at < end for at in branches) and re.search("fmla|vfmadd", "".join(body)):
            loops.append(["top:", *body, f"{branch[1]} top"])
    return loops


def cycles(loop: list[str], target: Target, processor: str, suffix: str) -> float:
    options = (f"-mtriple={target.triple}", f"-mcpu={processor}", f"-iterations={PASSES}")
    report = output("llvm-mca" + suffix, *options, text="\n".join(loop))
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / PASSES


def main(suffix: str = "") -> None:
    print("| loop | kernels | rows a pass | instructions a pass | instructions, 64 rows | cycles, 64 rows |")
    print("|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        for target in TARGETS:
            build = ["go", "test", "-c", "-o", str(Path(folder, target.name)), "./internal/kernel"]
            subprocess.run(build, cwd=ROOT, env=os.environ | {"GOOS": "linux", "GOARCH": target.goarch}, check=True)
        package = output("go", "-C", str(ROOT), "list", "./internal/kernel").strip()
        for loop in LOOPS:
            for target in TARGETS:
                symbol = f"--disassemble-symbols={package}.{loop.kernel}{target.name}.abi0"
                listing = output("llvm-objdump" + suffix, "--no-show-raw-insn", symbol, str(Path(folder, target.name)))
                code, rows = innermost_loops(listing)[loop.place], loop.rows[target.name]
                count, passes = len(code) - 1, 64 // rows
                times = ", ".join(f"{cycles(code, target, p, suffix) * passes:.0f} ({p})" for p in target.processors)
                print(f"| {loop.what} | {target.name} | {rows} | {count} | {count * passes} | {times} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
