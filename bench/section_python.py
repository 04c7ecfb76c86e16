"""The Python package beside the command, and its RAIL stage beside FlexZBoost's."""

import contextlib
import io
import os
import resource
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow.parquet as pq
from rail.estimation.algos.flexzboost import FlexZBoostEstimator, FlexZBoostInformer

from catalogue import DC2, SDSS
from timing import ROOT, Cost, fastest
from workbench import Workbench, print_table, speed, times

sys.path.append(str(ROOT / "python"))

import photoz  # noqa: E402
from photoz._child import pool  # noqa: E402
from photoz.rail import PhotozEstimator  # noqa: E402


def use_binary(bench: Workbench) -> None:
    os.environ["PATH"] = f"{bench.binary().parent}{os.pathsep}{os.environ['PATH']}"


def measured(work: Callable[[], object]) -> Cost:
    """The cost to this process and to a new child, whose CPU time is known only once it has ended."""

    def cpu() -> float:
        pool.stop_idle()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before, start = cpu(), time.perf_counter()
    work()
    wall = time.perf_counter() - start
    return Cost(cpu() - before, wall, 0)


def latency(call: Callable[[], object]) -> float:
    """Milliseconds: the least of five medians of 100 calls."""
    return min(statistics.median(timeit.repeat(call, number=1, repeat=100)) for _ in range(5)) * 1000


def python(bench: Workbench) -> None:
    """Model.estimate on pyarrow and pandas tables, beside the command"""
    use_binary(bench)
    rows, model = bench.size(1_000_000), photoz.load("sdss")
    file = bench.many(SDSS, rows)
    tables = {"pyarrow": pq.read_table(file), "pandas": pq.read_table(file).to_pandas()}
    # All take turns, so that a busy spell of the machine cannot fall on one alone.
    turns = [
        (bench.estimate("sdss", file, tries=1), *(measured(partial(model.estimate, t)) for t in tables.values()))
        for _ in range(3)
    ]
    command, *costs = map(fastest, zip(*turns, strict=True))
    lines = [["the command, Parquet to Parquet", speed(rows / command.cpu), speed(rows / command.wall), ""]]
    for (kind, table), cost in zip(tables.items(), costs, strict=True):
        call = latency(partial(model.estimate, table[:100]))
        lines.append([kind, speed(rows / cost.cpu), speed(rows / cost.wall), f"{call:.2f}"])
        bench.at_least(f"{kind} ÷ the command, per CPU-second", command.cpu / cost.cpu, 0.85)
        bench.at_least(f"{kind} ÷ the command, elapsed", command.wall / cost.wall, 0.85)
        bench.at_most(f"{kind}, a repeated call on 100 rows", call, 2, " ms")
    header = ["", "rows/CPU-s", "rows/s", "100 rows, ms"]
    print_table(f"Python: {rows:,} rows with the built-in `sdss` model", header, lines)


def rail(bench: Workbench) -> None:
    """the RAIL estimator beside FlexZBoost's, HDF5 to HDF5 in chunks"""
    use_binary(bench)
    rows, train = bench.size(200_000), bench.split(DC2, "train")
    photoz.write(bench.many(DC2, rows), bench.folder / "rail.hdf5")
    settings = {
        "bands": [f"mag_{band}" for band in DC2.bands],
        "err_bands": [f"mag_err_{band}" for band in DC2.bands],
        "ref_band": f"mag_{DC2.reference}",
        "mag_limits": train.limits(),
        "redshift_col": "z_spec",
    }
    with contextlib.chdir(bench.folder), contextlib.redirect_stdout(io.StringIO()):
        print("FlexZBoost in RAIL", file=sys.stderr)
        # One value of each smoothing setting: the search takes minutes, and does not change the estimator's work.
        informer = FlexZBoostInformer.make_stage(name="inform", hdf5_groupname="", nbump=1, nsharp=1, **settings)
        models = {PhotozEstimator: str(bench.trained(DC2)[0]), FlexZBoostEstimator: informer.inform(train.columns())}

        def run(estimator: Any) -> Cost:
            stage = estimator.make_stage(name=estimator.name, model=models[estimator], **settings)
            # As a pipeline runs it: the input stays on disk, and the output is not read back.
            stage.set_data("input", None, path="rail.hdf5", do_read=False)
            return measured(stage.run)

        # The short run is tried more often, since one busy spell of the machine can cover it.
        tries = {PhotozEstimator: 3, FlexZBoostEstimator: 1}
        costs = {estimator.name: fastest([run(estimator) for _ in range(n)]) for estimator, n in tries.items()}
    ours, peer = costs.values()
    print_table(
        f"RAIL estimators: {rows:,} rows of dc2 in chunks of 10,000, trained on {len(train.z):,}",
        ["", "rows/CPU-s", "rows/s", "÷ FlexZBoost"],
        [[name, speed(rows / c.cpu), speed(rows / c.wall), times(peer.cpu / c.cpu)] for name, c in costs.items()],
    )
    bench.at_least("the RAIL estimator ÷ FlexZBoost's", peer.cpu / ours.cpu, 30)
