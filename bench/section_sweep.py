"""Every command, format and costly option, on 100 rows and on 10 million."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from catalogue import SDSS
from timing import Cost
from workbench import Workbench, print_table, speed

FORMATS = ("arrow", "csv", "ecsv", "fits")


def jobs(bench: Workbench, source: Path) -> Iterator[tuple[str, Cost]]:
    """Runs each job on one catalogue. Later jobs read what earlier ones wrote, and nothing is kept."""
    folder, spectra = bench.folder / "sweep", bench.split(SDSS, "train").path
    folder.mkdir()
    enriched, page = folder / "enriched.parquet", folder / "page.html"
    yield "`estimate`", bench.photoz("estimate", source, "--model", "sdss", "-o", enriched)
    for options in ("--pdf", "--properties", "--properties --at-redshift z_spec", "--noise-draws 4", "--keep id"):
        yield f"`estimate {options}`", bench.estimate("sdss", source, *options.split(), tries=1)
    for options in ("", "--compact", "--recipe=paper"):
        model = bench.trained(SDSS, *options.split())[0]
        yield f"`estimate`, after `{f'train {options}'.strip()}`", bench.estimate(model, source, tries=1)
    yield "`estimate` to a folder", bench.photoz("estimate", source, "--model", "sdss", "-o", f"{folder}/parts/")
    shutil.rmtree(folder / "parts")
    for name in FORMATS:
        converted = folder / f"converted.{name}"
        yield f"`convert` to {name}", bench.photoz("convert", source, "-o", converted)
        yield f"`estimate` from {name}", bench.estimate("sdss", converted, tries=1)
        yield f"`estimate` to {name}", bench.estimate("sdss", source, to=name, tries=1)
        converted.unlink()
    yield "`convert --qp`", bench.photoz("convert", enriched, "--qp", "-o", folder / "ensemble.pq")
    yield "`evaluate`", bench.photoz("evaluate", enriched)
    yield "`evaluate --report`", bench.photoz("evaluate", enriched, "--report", page)
    bins = ("--spectra", spectra, "--bins", "0,0.1,0.2,0.6", "-o", folder / "nz.csv")
    yield "`nz --report`", bench.photoz("nz", source, "--model", "sdss", *bins, "--report", page)
    yield "`explain`", bench.photoz("explain", source, "--model", "sdss", "--ids", "5,50", "-o", page)
    yield "`inspect`", bench.photoz("inspect", source, "--model", "sdss")
    shutil.rmtree(folder)


def sweep(bench: Workbench) -> None:
    """every command, format and option on 100 and 10 million rows (slow: only when named)"""
    rows = bench.size(10_000_000)
    small, large = (dict(jobs(bench, bench.many(SDSS, n))) for n in (100, rows))
    lines = [
        [what, f"{1000 * small[what].wall:.0f}", speed(rows / cost.cpu), f"{cost.wall:.3g}", f"{cost.memory:.0f}"]
        for what, cost in large.items()
    ]
    header = ["", "100 rows, ms", "rows/CPU-s", "elapsed, s", "memory, MB"]
    print_table(f"Each job on {rows:,} rows, with the built-in `sdss` model unless stated", header, lines)
