"""The inner loops and the Go API, from Go benchmarks, beside peers on the same shapes."""

import re

import peer_networks
import peer_numpy
from timing import go_benchmarks
from workbench import Workbench, print_table, speed, times

HEADER = ["", "photoz, rows/s", "peer", "peer, rows/CPU-s", "ratio"]
FITS = {"best": ("the fit", 2.5), "pdf": ("the fit with p(z)", 5)}


def duration(bench: Workbench) -> str:
    return "10ms" if bench.quick else "150ms"


def fit(bench: Workbench) -> None:
    """the template fit by bands and templates, beside NumPy"""
    rows = []
    for name, metrics in go_benchmarks("./fitter", "^BenchmarkFit$", duration(bench)).items():
        if shape := re.fullmatch(r"Fit/(best|pdf)/bands=(\d+)/templates=(\d+)/(\w+)", name):
            (what, target), bands, templates = FITS[shape[1]], int(shape[2]), int(shape[3])
            ours, peer = metrics["rows/s"], bench.numpy_fit(bands, templates, shape[1] == "pdf")
            label = f"{what}: {bands} bands, {templates} templates, {shape[4]} rows"
            rows.append([label, speed(ours), "NumPy", speed(peer), times(ours / peer)])
            if (bands, templates) == (5, 8):
                bench.at_least(f"{what}, {shape[4]} rows ÷ NumPy", ours / peer, target)
    print_table("The template fit on 301 redshifts", HEADER, rows)


def networks(bench: Workbench) -> None:
    """committees and L-BFGS, beside NumPy, ONNX Runtime and scikit-learn"""
    found = go_benchmarks("./nn", "^Benchmark(PaperCommittee|DensityCommittee|LBFGSIteration)$", duration(bench))
    comparisons = [
        (
            "the paper's committee: five 5:6:6:6:1",
            found["PaperCommittee"]["rows/s"],
            "NumPy",
            max(peer_numpy.committee(1024), peer_numpy.committee(4096)),
            3,
        ),
        (
            f"the default networks: five {':'.join(map(str, peer_networks.DENSITY_WIDTHS))}",
            found["DensityCommittee"]["rows/s"],
            "ONNX Runtime",
            peer_networks.density_committee(),
            1.5,
        ),
        (
            "one L-BFGS iteration: 5:6:6:6:1, 10,000 rows",
            10_000 / (found["LBFGSIteration"]["ns/op"] / 1e9),
            "scikit-learn",
            10_000 / peer_networks.lbfgs_iteration(),
            10,
        ),
    ]
    rows = []
    for what, ours, name, peer, target in comparisons:
        rows.append([what, speed(ours), name, speed(peer), times(ours / peer)])
        bench.at_least(f"{what} ÷ {name}", ours / peer, target)
    print_table("Networks", HEADER, rows)


def api(bench: Workbench) -> None:
    """the Go API: an Arrow batch in, an enriched batch out"""
    found = go_benchmarks("./model", "^BenchmarkEnrich$", duration(bench))
    print_table("The Go API", ["", "rows/s"], [[f"`{name}`", speed(m["rows/s"])] for name, m in found.items()])
