"""What the sections share: the binary, inputs and models, each made once and only if asked for."""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, cast

import peer_rail
from catalogue import SDSS, Answer, Catalogue, Survey
from timing import ROOT, Cost, cost, fastest, output_of

Method = TypeVar("Method", bound=Callable[..., object])


def once(method: Method) -> Method:
    """Remembers a method's results; the one Workbench lives as long as the process."""
    return cast(Method, functools.cache(method))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, with the first column to the left and the others to the right."""
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    print(f"\n## {title}\n", *(f"| {' | '.join(map(str, cells))} |" for cells in lines), sep="\n", flush=True)


def speed(rows_per_second: float) -> str:
    """Three significant digits, which is more than a rerun repeats."""
    return f"{float(f'{rows_per_second:.3g}'):,.0f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"


@dataclass(eq=False)
class Workbench:
    data: Path
    folder: Path
    quick: bool
    targets: list[tuple[str, str, str, str]] = field(default_factory=list)

    def size(self, rows: int) -> int:
        """A number of rows, or a hundredth of it in a quick run."""
        return rows // 100 if self.quick else rows

    def at_least(self, what: str, ratio: float, target: float) -> None:
        self.targets.append((what, times(ratio), f"≥ {target:g}×", "met" if ratio >= target else "**missed**"))

    def at_most(self, what: str, value: float, target: float, unit: str) -> None:
        found = f"{value:.2f}{unit}" if value < 20 else f"{value:.0f}{unit}"
        self.targets.append((what, found, f"≤ {target:g}{unit}", "met" if value <= target else "**missed**"))

    @once
    def binary(self) -> Path:
        output_of(["go", "build", "-o", self.folder / "photoz", "./cmd/photoz"])
        return self.folder / "photoz"

    @once
    def paths(self) -> list[str]:
        """The kernel paths that this processor has, the fastest first."""
        version = [self.binary(), "--version"]
        known = ("avx512", "avx2", "neon", "portable")
        return [path for path in known if f"{path} kernels" in output_of(version, {"PHOTOZ_KERNEL": path})]

    def photoz(self, *args: object, path: str = "", tries: int = 1) -> Cost:
        """Runs photoz, and returns the cost of the fastest try."""
        print("photoz", *(arg.name if isinstance(arg, Path) else arg for arg in args), file=sys.stderr)
        costs = [cost([self.binary(), *args], {"PHOTOZ_KERNEL": path}) for _ in range(1 if self.quick else tries)]
        return fastest(costs)

    def estimate(self, model: object, *args: object, to: str = "parquet", path: str = "", tries: int = 2) -> Cost:
        out = self.folder / f"estimated.{to}"
        spent = self.photoz("estimate", *args, "--model", model, "-o", out, path=path, tries=tries)
        out.unlink()
        return spent

    @once
    def split(self, survey: Survey, name: str) -> Catalogue:
        """The train or test rows of a public catalogue; only 600 in a quick run."""
        whole = Catalogue(survey, self.data / survey.folder / f"{name}.parquet")
        return whole.sample(600, self.folder / f"{survey.folder}-{name}.parquet") if self.quick else whole

    @once
    def many(self, survey: Survey, rows: int) -> Path:
        """A Parquet file of so many rows, drawn from the test rows."""
        path = self.folder / f"{survey.folder}-{rows}.parquet"
        self.split(survey, "test").write_many(rows, path)
        return path

    @once
    def trained(self, survey: Survey, *options: str) -> tuple[Path, Cost]:
        model = self.folder / f"{survey.folder}{''.join(options)}.model"
        train = self.split(survey, "train").path
        return model, self.photoz("train", train, "--survey", survey.preset, *options, "-o", model)

    @once
    def bpz(self, survey: Survey) -> Answer:
        print("BPZ on", survey.folder, file=sys.stderr)
        return peer_rail.bpz(self.split(survey, "train"), self.split(survey, "test"), ROOT / ".cache/bench/bpz")

    def bpz_rate(self) -> float:
        return len(self.bpz(SDSS).z_phot) / self.bpz(SDSS).estimating
