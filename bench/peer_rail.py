"""BPZ and FlexZBoost, as RAIL runs them, on 301 redshifts."""

import contextlib
import io
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import speclite.filters
from rail.estimation.algos.bpz_lite import BPZliteEstimator, BPZliteInformer
from rail.estimation.algos.flexzboost import FlexZBoostEstimator, FlexZBoostInformer
from rail.utils.path_utils import RAILDIR
from scipy.integrate import cumulative_trapezoid

from catalogue import NOT_DETECTED, Answer, Catalogue
from peer_numpy import REDSHIFTS

# The curves of photoz's presets.
FILTER_SETS = {"sdss": "sdss2010", "lsst": "lsst2023"}


def bpz(train: Catalogue, test: Catalogue, cache: Path) -> Answer:
    """The eight CWWSB4 templates with the published prior: RAIL's defaults. BPZ keeps its grid in cache."""
    bands = test.survey.bands
    filters = [f"{FILTER_SETS[test.survey.preset]}-{band}" for band in bands]
    shutil.copytree(Path(RAILDIR) / "rail/examples_data/estimation_data/data", cache, dirs_exist_ok=True)
    for name in filters:
        curve = speclite.filters.load_filter(name)
        np.savetxt(cache / "FILTER" / f"{name}.res", np.c_[curve.wavelength, curve.response])
    both = {"bpz_ref_data_path": str(cache)}
    estimating = both | {"filter_list": filters, "zp_errors": [0.1] * len(bands)}
    return run(BPZliteInformer, both, BPZliteEstimator, estimating, train, test)


def flexzboost(train: Catalogue, test: Catalogue) -> Answer:
    """RAIL's defaults, with its search over two smoothing settings."""
    return run(FlexZBoostInformer, {}, FlexZBoostEstimator, {}, train, test)


def run(
    informer: Any,
    informing: dict[str, Any],
    estimator: Any,
    estimating: dict[str, Any],
    train: Catalogue,
    test: Catalogue,
) -> Answer:
    """Trains and runs a pair of RAIL stages. Only the work on rows is timed: no set-up, and no files."""
    survey = test.survey
    shared = {
        "name": f"{estimator.name}_{survey.folder}",
        "bands": [f"mag_{band}" for band in survey.bands],
        "err_bands": [f"mag_err_{band}" for band in survey.bands],
        "ref_band": f"mag_{survey.reference}",
        "mag_limits": train.limits(),
        "nondetect_val": float(NOT_DETECTED),
        "redshift_col": "z_spec",
        "hdf5_groupname": "",
        "zmin": 0.0,
        "zmax": survey.z_max,
        "nzbins": REDSHIFTS,
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        start = time.process_time()
        model = informer.make_stage(**shared, **informing).inform(train.columns())
        training = time.process_time() - start

        stage = estimator.make_stage(**shared, **estimating, model=model)
        stage.open_model(**stage.config)
        stage._initialize_run()
        results = []
        stage._do_chunk_output = lambda ensemble, *_, **__: results.append(ensemble)
        rows, start = test.columns(), time.process_time()
        stage._process_chunk(0, len(test.z), rows, True)
        seconds = time.process_time() - start

    grid = np.linspace(0, survey.z_max, REDSHIFTS)
    pdf = np.asarray(results[0].objdata["yvals"])
    cdf = cumulative_trapezoid(pdf, grid, initial=0)
    median = np.array([np.interp(row[-1] / 2, row, grid) for row in cdf])
    return Answer(median, np.trapezoid(pdf * grid, grid) / cdf[:, -1], training, seconds, grid, pdf)
