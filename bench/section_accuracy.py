"""Accuracy beside the peers, each trained on the same rows and scored on the same others."""

import json
import sys
from pathlib import Path

import peer_networks
import peer_rail
from catalogue import DC2, SDSS, Survey
from timing import output_of
from workbench import Workbench, print_table, speed, times


def accuracy(bench: Workbench) -> None:
    """photoz, BPZ, FlexZBoost and scikit-learn on the sdss and dc2 test rows"""
    for survey in (SDSS, DC2):
        compare(bench, survey)
    print(
        "\nThe peers' rates leave out start-up and files; those of photoz are for the whole process, with"
        " `--pdf`, Parquet to Parquet. The peers' z_phot is the median of their p(z)."
    )


def compare(bench: Workbench, survey: Survey) -> None:
    train, test = bench.split(survey, "train"), bench.split(survey, "test")
    results = bench.folder / "results.parquet"
    measured: list[tuple[str, list[str], str, float]] = []

    models: dict[str, tuple[object, str]] = {}
    for name, options in (("photoz", ()), ("photoz `--recipe paper`", ("--recipe", "paper"))):
        file, training = bench.trained(survey, *options)
        models[name] = file, f"{training.cpu:.1f}"
    if survey is SDSS:
        models["photoz, built-in `sdss` (`--compact`)"] = "sdss", ""
    rows = bench.size(200_000)
    for name, (model, seconds) in models.items():
        pdf = [] if "paper" in name else ["--pdf"]
        bench.photoz("estimate", test.path, "--model", model, *pdf, "-o", results)
        rate = rows / bench.estimate(model, bench.many(survey, rows), *pdf, tries=1).cpu
        measured.append((name, scores(bench, results), seconds, rate))

    print("FlexZBoost and scikit-learn on", survey.folder, file=sys.stderr)
    peers = {
        "BPZ, RAIL's defaults": bench.bpz(survey),
        "FlexZBoost, RAIL's defaults": peer_rail.flexzboost(train, test),
        "scikit-learn, five perceptrons": peer_networks.perceptrons(train, test),
    }
    for name, answer in peers.items():
        answer.write(test, results)
        measured.append((name, scores(bench, results), f"{answer.training:.1f}", len(test.z) / answer.estimating))

    bpz = len(test.z) / bench.bpz(survey).estimating
    print_table(
        f"Accuracy on {survey.folder} ({len(train.z):,} training rows, {len(test.z):,} test rows)",
        [
            "method",
            "σ_NMAD",
            "rms of the mean",
            "outliers",
            "CDE loss",
            "PIT KS",
            "training, CPU-s",
            "rows/CPU-s",
            "÷ BPZ",
        ],
        [[name, *cells, seconds, speed(rate), times(rate / bpz)] for name, cells, seconds, rate in measured],
    )


def scores(bench: Workbench, results: Path) -> list[str]:
    found = json.loads(output_of([bench.binary(), "evaluate", results, "--json"]))
    z = found["z_phot"]
    pdf = [f"{z['cde_loss']:.2f}", f"{z['pit_ks']:.3f}"] if "cde_loss" in z else ["", ""]
    return [f"{z['nmad']:.4f}", f"{found.get('z_mean', z)['rms']:.4f}", f"{z['outliers']:.2%}", *pdf]
