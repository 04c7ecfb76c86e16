"""The inner loops and the Go API, from Go benchmarks, beside peers on the same shapes."""

import peer_networks
import peer_numpy
from timing import go_benchmarks
from workbench import Workbench, print_table, speed, times

HEADER = ["", "photoz, rows/s", "peer", "peer, rows/CPU-s", "ratio"]
SURVEYS = ("sdss", "dc2", "zcosmos", "jwst", "zfourge")


def duration(bench: Workbench) -> str:
    return "10ms" if bench.quick else "150ms"


def fit(bench: Workbench) -> None:
    """the template fit of real rows in 5 to 35 bands, beside NumPy on the same shapes"""
    rows = []
    for survey in SURVEYS:
        found = go_benchmarks("./model", f"^BenchmarkFit$/^{survey}$", duration(bench))[f"Fit/{survey}"]
        bands, templates, redshifts = (int(found[size]) for size in ("bands", "templates", "redshifts"))
        ours, peer = found["rows/s"], peer_numpy.best_fit(bands, templates, redshifts)
        label = f"`{survey}`: {bands} bands, {templates} templates, {redshifts} redshifts"
        rows.append([label, speed(ours), "NumPy", speed(peer), times(ours / peer)])
        bench.at_least(f"the fit with p(z) ÷ NumPy, {label}", ours / peer, 6)
    print_table("The template fit with p(z), as a trained model does it", HEADER, rows)


def networks(bench: Workbench) -> None:
    """committees and L-BFGS, beside NumPy, ONNX Runtime and scikit-learn"""
    found = go_benchmarks("./nn", "^Benchmark(PaperCommittee|LBFGSIteration)$", duration(bench))
    found |= go_benchmarks("./model", "^BenchmarkNetworks$", duration(bench))
    comparisons = [
        (
            "the paper's committee: five 5:6:6:6:1",
            found["PaperCommittee"]["rows/s"],
            "NumPy",
            max(peer_numpy.committee(1024), peer_numpy.committee(4096)),
            3,
        ),
        (
            "the default recipe's networks on dc2",
            found["Networks"]["rows/s"],
            f"ONNX Runtime on five {':'.join(map(str, peer_networks.DENSITY_WIDTHS))}",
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
