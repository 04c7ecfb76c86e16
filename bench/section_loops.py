"""The inner loops and the Go API, from Go benchmarks, beside peers on the same shapes."""

from itertools import product

import peer_networks
import peer_numpy
from timing import go_benchmarks
from workbench import Workbench, print_table, speed, times

HEADER = ["", "photoz, rows/s", "peer", "peer, rows/CPU-s", "ratio"]
FITS = {"trained": "every third redshift and a prior, as in a trained model", "pdf": "every cell"}
SHAPES = ((5, 8), (8, 8), (30, 8), (8, 31))


def duration(bench: Workbench) -> str:
    return "10ms" if bench.quick else "150ms"


def fit(bench: Workbench) -> None:
    """the template fit by bands and templates, beside NumPy"""
    rows = []
    for (output, what), (bands, templates) in product(FITS.items(), SHAPES):
        # The two take turns, so that a busy spell of the machine cannot fall on one alone.
        pattern = f"^BenchmarkFit$/{output}/bands={bands}$/templates={templates}$"
        ours, peer = {"faint": 0.0, "bright": 0.0}, 0.0
        for _ in range(2):
            peer = max(peer, peer_numpy.best_fit(bands, templates, True))
            for name, metrics in go_benchmarks("./fitter", pattern, duration(bench)).items():
                kind = name.rpartition("/")[2]
                ours[kind] = max(ours[kind], metrics["rows/s"])
        for kind, rate in ours.items():
            label = f"{what}: {bands} bands, {templates} templates, {kind} rows"
            rows.append([label, speed(rate), "NumPy", speed(peer), times(rate / peer)])
            if output == "trained":
                bench.at_least(f"the fit with p(z): {bands} bands, {templates} templates, {kind}", rate / peer, 6)
    print_table("The template fit with p(z) on 301 redshifts", HEADER, rows)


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
            3,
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
