"""Whole processes: every command, format and kernel path, at small and large sizes."""

import shutil
import socket
import subprocess

import peer_numpy
from catalogue import DC2, SDSS, Catalogue
from timing import Cost, fastest, go_benchmarks
from workbench import Workbench, print_table, speed, times

HEADER = ["", "rows", "rows/CPU-s", "elapsed, s", "memory, MB"]
ROWS = 1_000_000
FORMATS = ("arrow", "csv", "fits")


def line(what: str, rows: int, cost: Cost) -> list[str]:
    return [what, f"{rows:,}", speed(rows / cost.cpu), f"{cost.wall:.3g}", f"{cost.memory:.0f}"]


def estimate(bench: Workbench) -> None:
    """estimate, Parquet to Parquet: models, --pdf, workers, 100 rows"""
    rows = bench.size(2 * ROWS)
    sdss, dc2 = bench.many(SDSS, rows), bench.many(DC2, rows // 2)
    dc2_model = bench.trained(DC2)[0]
    # All take turns, so that a busy spell of the machine cannot fall on one alone.
    turns = [
        (
            peer_numpy.best_fit(),
            bench.estimate("sdss", sdss, "--workers", 1, tries=1),
            bench.estimate("sdss", sdss, "--workers", 2, tries=1),
            bench.estimate(dc2_model, dc2, "--workers", 1, tries=1),
        )
        for _ in range(4)
    ]
    rates, *costs = zip(*turns, strict=True)
    numpy, (one, two, trained) = max(rates), map(fastest, costs)
    few = bench.estimate("sdss", bench.many(SDSS, 100), tries=10)
    with_pdf = bench.estimate("sdss", bench.many(SDSS, rows // 4), "--pdf", "--workers", 1)
    runs = [
        ("built-in `sdss`, one worker", rows, one),
        ("built-in `sdss`, two workers", rows, two),
        ("built-in `sdss`, `--pdf`", rows // 4, with_pdf),
        ("built-in `sdss`", 100, few),
        ("trained on dc2, one worker", rows // 2, trained),
    ]
    print_table(
        "estimate, Parquet to Parquet",
        [*HEADER, "÷ NumPy", "÷ BPZ"],
        [[*line(what, n, c), times(n / c.cpu / numpy), times(n / c.cpu / bench.bpz_rate())] for what, n, c in runs],
    )
    print(
        f"\nWith 5 bands, 8 templates and 301 redshifts, and no files, NumPy's fit with p(z) does {speed(numpy)}"
        f" rows per CPU-second, and BPZ {speed(bench.bpz_rate())}."
    )
    bench.at_least("`estimate --model sdss` ÷ NumPy's fit with p(z)", rows / one.cpu / numpy, 4)
    bench.at_least("`estimate`, model trained on dc2 ÷ the same", rows // 2 / trained.cpu / numpy, 2)
    bench.at_least("`--pdf` ÷ without", one.cpu / 4 / with_pdf.cpu, 0.65)
    bench.at_least("two workers ÷ one, elapsed", one.wall / two.wall, 1.8)
    bench.at_most("100 rows, whole process", few.wall * 1000, 50, " ms")


def bands(bench: Workbench) -> None:
    """train and estimate with 30 bands"""
    file, model = bench.folder / "narrow.parquet", bench.folder / "narrow.model"
    train = bench.split(SDSS, "train").sample(1000, bench.folder / "few.parquet")
    training = bench.photoz("train", file, *train.write_narrow_bands(30, file), "-o", model)
    many = Catalogue(SDSS, bench.many(SDSS, bench.size(ROWS // 5)))
    many.write_narrow_bands(30, file)
    runs = [line("`train`", len(train.z), training), line("`estimate`", len(many.z), bench.estimate(model, file))]
    print_table("30 bands", HEADER, runs)


def paths(bench: Workbench) -> None:
    """AVX-512, AVX2 and portable kernels"""
    rates: dict[str, dict[str, float]] = {}
    for path in bench.paths():
        rows = bench.size(ROWS // 10 if path == "portable" else ROWS)
        (fit,) = go_benchmarks("./fitter", "^BenchmarkFit$/pdf/bands=5$/templates=8$/faint", "150ms", path).values()
        whole = rows / bench.estimate("sdss", bench.many(SDSS, rows), path=path).cpu
        rates[path] = {"the fit with p(z)": fit["rows/s"], "`estimate --model sdss`": whole}
    print_table(
        "Kernel paths, in rows per CPU-second",
        ["", *rates],
        [[what, *(speed(found[what]) for found in rates.values())] for what in rates["portable"]],
    )
    for what, portable in rates["portable"].items():
        if "avx512" in rates:
            bench.at_least(f"{what}: AVX2 ÷ AVX-512", rates["avx2"][what] / rates["avx512"][what], 0.45)
        bench.at_least(f"{what}: portable ÷ BPZ", portable / bench.bpz_rate(), 10)


def formats(bench: Workbench) -> None:
    """each format in and out, and convert, evaluate, simulate, inspect and demo"""
    rows = bench.size(ROWS)
    source, enriched = bench.many(SDSS, rows), bench.folder / "enriched.parquet"
    parquet = bench.photoz("estimate", source, "--model", "sdss", "-o", enriched, tries=2)
    runs = [line("`estimate`, parquet to parquet", rows, parquet)]
    for name in FORMATS:
        converted = bench.folder / f"converted.{name}"
        converting = bench.photoz("convert", source, "-o", converted)
        reading = bench.estimate("sdss", converted)
        writing = bench.estimate("sdss", source, to=name, tries=1)
        runs += [
            line(f"`estimate`, {name} to parquet", rows, reading),
            line(f"`estimate`, parquet to {name}", rows, writing),
            line(f"`convert`, parquet to {name}", rows, converting),
        ]
        if name != "arrow":
            bench.at_least(f"{name.upper()} input ÷ Parquet input", parquet.cpu / reading.cpu, 0.6)
            bench.at_least(f"{name.upper()} output ÷ Parquet output", parquet.cpu / writing.cpu, 0.5)
    simulating = bench.photoz("simulate", "--survey", "lsst", "--rows", rows // 5, "-o", bench.folder / "mock.parquet")
    evaluating = bench.photoz("evaluate", enriched, "--report", bench.folder / "report.html")
    bench.at_least("`evaluate --report` ÷ `estimate`", parquet.cpu / evaluating.cpu, 1)
    runs += [
        line("`evaluate --report`", rows, evaluating),
        line("`simulate`", rows // 5, simulating),
    ]
    for args in (("inspect", "sdss"), ("demo", "-o", bench.folder / "demo")):
        spent = bench.photoz(*args)
        runs.append([f"`{args[0]}`", "", "", f"{spent.wall:.3g}", f"{spent.memory:.0f}"])
    print_table("Formats and the other commands, with the built-in `sdss` model", HEADER, runs)


def stream(bench: Workbench) -> None:
    """publish, serve and export through the embedded broker on loopback"""
    rows = bench.size(2 * ROWS)
    source = bench.many(SDSS, rows)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    commands: dict[str, list[object]] = {
        "publish": [source, "--topic", "photometry"],
        "serve": ["--model", "sdss", "--in", "photometry", "--out", "redshifts", "--drain"],
        "export": ["--topic", "redshifts", "-o", bench.folder / "release", "--drain"],
    }
    with subprocess.Popen([bench.binary(), "broker", "--listen", address], stdout=subprocess.DEVNULL) as broker:
        try:
            costs = {name: bench.photoz(name, *args, "--brokers", address) for name, args in commands.items()}
        finally:
            broker.terminate()
    costs["estimate"] = bench.estimate("sdss", source)
    bench.at_most("CPU time of `serve` ÷ `estimate`", costs["serve"].cpu / costs["estimate"].cpu, 1.3, "×")
    print_table("Through Kafka", HEADER, [line(f"`{name}`", rows, cost) for name, cost in costs.items()])
    print("\nThe embedded broker shares the cores, and its own time is not counted.")
    for name in ("publish", "export"):
        bench.at_least(f"`{name}` ÷ `serve`", costs["serve"].cpu / costs[name].cpu, 1)


def memory(bench: Workbench) -> None:
    """estimate on 10 and 100 million rows (needs 25 GB of scratch space)"""
    rows = bench.size(10 * ROWS)
    if shutil.disk_usage(bench.folder).free < rows * 2500:
        print("\nMemory was not measured: the scratch folder has too little space. Set TMPDIR.")
        return
    # Links stand in for ten files: the rows repeat only after ten million.
    files = [bench.folder / f"part-{k}.parquet" for k in range(10)]
    for file in files:
        file.hardlink_to(bench.many(SDSS, rows))
    small, large = bench.estimate("sdss", files[0], tries=1), bench.estimate("sdss", *files, tries=1)
    print_table("estimate at scale", HEADER, [line("one file", rows, small), line("ten files", 10 * rows, large)])
    bench.at_most(f"memory of `estimate`, {10 * rows:,} rows", large.memory, 250, " MB")
    bench.at_most("the same ÷ that for a tenth of the rows", large.memory / small.memory, 1.1, "×")


def training(bench: Workbench) -> None:
    """train on 10,000 and 100,000 simulated rows"""
    train_tenfold(bench, 1000 if bench.quick else 10_000)


def million(bench: Workbench) -> None:
    """train on 100,000 and a million simulated rows (slow: only when named)"""
    train_tenfold(bench, bench.size(100_000))


def train_tenfold(bench: Workbench, fewer: int) -> None:
    costs = {}
    for rows in (fewer, 10 * fewer):
        file = bench.folder / "training.parquet"
        bench.photoz("simulate", "--survey", "lsst", "--rows", rows, "--seed", rows, "-o", file)
        costs[rows] = bench.photoz("train", file, "--survey", "lsst", "-o", bench.folder / "training.model")
    print_table("train at scale", HEADER, [line("default recipe", rows, cost) for rows, cost in costs.items()])
    small, large = costs.values()
    bench.at_most(f"`train` on {10 * fewer:,} rows ÷ {fewer:,}: time", large.cpu / small.cpu, 10, "×")
    bench.at_most(f"`train` on {10 * fewer:,} rows ÷ {fewer:,}: memory", large.memory / small.memory, 10, "×")
