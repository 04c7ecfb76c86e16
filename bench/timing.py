"""Times Python code, whole processes and Go benchmarks."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def rate(block: Callable[[], object], rows: int) -> float:
    """Rows per CPU-second of a block that handles so many rows: the best of five short runs."""
    best = 0.0
    for _ in range(5):
        start, calls = time.process_time(), 0
        while time.process_time() - start < 0.15:
            for _ in range(20):
                block()
            calls += 20
        best = max(best, calls * rows / (time.process_time() - start))
    return best


@dataclass(frozen=True)
class Cost:
    """What a process took: user plus system seconds, elapsed seconds and peak resident megabytes."""

    cpu: float
    wall: float
    memory: float


def fastest(costs: Sequence[Cost]) -> Cost:
    return Cost(min(c.cpu for c in costs), min(c.wall for c in costs), max(c.memory for c in costs))


# A child's peak memory starts at its parent's size, so a bare interpreter does the starting.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss)
sys.exit(status != 0)
"""


def output_of(command: Sequence[object], env: Mapping[str, str] | None = None, cwd: Path = ROOT) -> str:
    """Runs a command, and stops the benchmark with its message if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(word for word in words if word != LAUNCHER)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cost(command: Sequence[object], env: Mapping[str, str] | None = None) -> Cost:
    """Runs a command, whose first word is a path, and discards its output."""
    cpu, wall, peak = map(float, output_of([sys.executable, "-IS", "-c", LAUNCHER, *command], env).split())
    return Cost(cpu, wall, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def go_benchmarks(package: str, pattern: str, duration: str, path: str = "") -> dict[str, dict[str, float]]:
    """Runs Go benchmarks on one core. Returns each one's metrics by unit, from the fastest of three runs."""
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder) / "bench.test"
        output_of(["go", "test", "-c", "-o", binary, package])
        if not binary.exists():
            sys.exit(f"{package} has no tests")
        flags = ["-test.run=^$", f"-test.bench={pattern}", f"-test.benchtime={duration}", "-test.count=3"]
        text = output_of([binary, *flags], {"GOMAXPROCS": "1", "PHOTOZ_KERNEL": path}, ROOT / package)
    results: dict[str, dict[str, float]] = {}
    for name, rest in re.findall(r"^Benchmark(\S+)\s+\d+\s+(.*ns/op.*)$", text, re.MULTILINE):
        metrics = {unit: float(value) for value, unit in re.findall(r"(\S+) (\S+)", rest)}
        if name not in results or metrics["ns/op"] < results[name]["ns/op"]:
            results[name] = metrics
    if not results:
        sys.exit(f"no benchmark of {package} matches {pattern}")
    return results
