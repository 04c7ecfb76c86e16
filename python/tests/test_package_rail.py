"""The RAIL stages, in RAIL's own pipeline and beside its evaluator and summarisers."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import qp
import yaml
from rail.core.data import QPHandle, TableHandle
from rail.estimation.algos.naive_stack import NaiveStackSummarizer
from rail.estimation.algos.point_est_hist import PointEstHistSummarizer
from rail.evaluation.dist_to_point_evaluator import DistToPointEvaluator
from rail.evaluation.point_to_point_evaluator import PointToPointEvaluator

import photoz
from photoz.rail import PhotozEstimator, PhotozInformer

QUICK = {"survey": "lsst", "compact": True, "epochs": 30}
ROWS = 700


@pytest.fixture(scope="module")
def folder(command, tmp_path_factory):
    """Catalogues with RAIL's names, and what a pipeline of the two stages makes of them. Row 300 has no bands."""
    folder = tmp_path_factory.mktemp("rail")
    command("simulate", "--survey", "lsst", "--rows", 1000 + ROWS, "--seed", 5, "-o", folder / "mock.parquet")
    mock = photoz.read(folder / "mock.parquet")
    columns = {f"{name}_lsst": mock[name].to_numpy().copy() for name in mock.column_names if name.startswith("mag_")}
    for values in columns.values():
        values[1300] = np.nan
    names = [f"galaxy {i}" for i in range(-1000, ROWS)]  # later chunks have longer names
    table = pa.table(columns | {"redshift": mock["z_spec"], "object_id": names})
    photoz.write(table[:1000], folder / "train.hdf5")
    photoz.write(table[1000:], folder / "test.hdf5")

    stages = [
        {"name": "inform", "classname": "PhotozInformer", "aliases": {"input": "train", "model": "trained"}},
        {
            "name": "estimate",
            "classname": "PhotozEstimator",
            "aliases": {"input": "test", "model": "trained", "output": "pdfs"},
        },
    ]
    pipeline = {
        "modules": "photoz.rail",
        "launcher": {"name": "mini", "interval": 0.1},
        "site": {"name": "local", "max_threads": 1},
        "stages": [stage | {"module_name": "photoz.rail"} for stage in stages],
        "inputs": {"train": "train.hdf5", "test": "test.hdf5"},
        "config": "config.yml",
        "resume": False,
        "output_dir": ".",
        "log_dir": ".",
    }
    (folder / "pipeline.yml").write_text(yaml.dump(pipeline))
    (folder / "config.yml").write_text(yaml.dump({"inform": QUICK, "estimate": {"chunk_size": 90}}))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # ceci starts python3 by name
    done = subprocess.run(["ceci", "pipeline.yml"], cwd=folder, env=os.environ | {"PATH": path}, check=False)
    assert done.returncode == 0, [log.read_text() for log in folder.glob("*.out")]
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return photoz.train(folder / "train.hdf5", **QUICK)


@pytest.fixture(scope="module")
def wanted(folder, model):
    return model.estimate(folder / "test.hdf5", pdf=True).to_pandas()


def test_the_pipeline_gives_the_packages_answers(folder, wanted):
    ensemble = qp.read(str(folder / "pdfs.hdf5"))
    known = ensemble.ancil["has_pdf"]
    assert np.flatnonzero(~known).tolist() == [300]
    np.testing.assert_allclose(ensemble.objdata["yvals"][known], np.stack(wanted["z_pdf"].dropna()), rtol=2e-3)
    np.testing.assert_array_equal(ensemble.ancil["zmode"].ravel(), wanted["z_mode"].fillna(0))
    np.testing.assert_array_equal(ensemble.ancil["photoz_flags"], wanted["photoz_flags"])
    np.testing.assert_allclose(ensemble.ppf(0.5).ravel()[known], wanted["z_phot"].dropna(), atol=5e-3)
    assert ensemble.ancil["id"].astype(str).tolist() == wanted["object_id"].tolist()
    assert ensemble.ancil["sed_type"].astype(str).tolist() == wanted["sed_type"].fillna("").tolist()


def test_rails_evaluators_and_summarisers_take_the_output(folder, wanted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def output():
        return QPHandle("output", path=str(folder / "pdfs.hdf5"))

    truth = TableHandle("truth", path=str(folder / "test.hdf5"))
    points = PointToPointEvaluator.make_stage(
        name="points", metrics=["point_outlier_rate", "point_bias"], force_exact=True
    )
    bias = points.evaluate(output(), truth)["summary"].data["point_bias"]
    assert bias == pytest.approx(
        ((wanted["z_mode"] - wanted["redshift"]) / (1 + wanted["redshift"])).median(), abs=1e-3
    )
    densities = DistToPointEvaluator.make_stage(name="densities", metrics=["cdeloss"], force_exact=True)
    assert densities.evaluate(output(), truth)["summary"].data["cdeloss"] < -2

    for kind, column in ((NaiveStackSummarizer, "z_mean"), (PointEstHistSummarizer, "z_mode")):
        stage = kind.make_stage(name=kind.name, n_samples=3, zmax=8.0, chunk_size=200)
        stage.summarize(output())
        stacked = qp.read(stage.get_handle("single_NZ").path)
        grid = np.linspace(0, 8, 1601)
        mean = np.average(grid, weights=stacked.pdf(grid).ravel())
        assert mean == pytest.approx(wanted[column].mean(), abs=0.01)


def test_stages_in_memory_with_a_model_file_and_another_mark(folder, model, wanted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def marked(name):
        table = photoz.read(folder / name)
        columns = {name: table[name].to_numpy() for name in table.column_names}
        return {
            name: np.where(x == 99, -1, x) if name[:4] == "mag_" and "err" not in name else x
            for name, x in columns.items()
        }

    settings = {"hdf5_groupname": "", "nondetect_val": -1.0}
    assert (marked("train.hdf5")["mag_u_lsst"] == -1).any()
    informed = PhotozInformer.make_stage(name="inform", **QUICK, **settings).inform(marked("train.hdf5"))
    model.save("my.model")
    for number, given in enumerate((informed, model, "my.model")):
        stage = PhotozEstimator.make_stage(name=f"estimate{number}", model=given, **settings)
        np.testing.assert_array_equal(stage.estimate(marked("test.hdf5")).data.ancil["z_phot"], wanted["z_phot"])


def test_rails_settings_choose_the_columns(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = photoz.read(folder / "train.hdf5")[:300]
    data = {"truth": table["redshift"].to_numpy()}
    for band in "ugrizy":
        data[f"obs_{band}_auto"] = table[f"mag_{band}_lsst"].to_numpy()
        data[f"sigma{band}"] = table[f"mag_err_{band}_lsst"].to_numpy()
    settings = {"bands": [f"obs_{band}_auto" for band in "griz"], "err_bands": [f"sigma{band}" for band in "griz"]}
    settings |= {"hdf5_groupname": "", "redshift_col": "truth"}
    model = PhotozInformer.make_stage(name="inform", **QUICK, **settings).inform(data).data
    assert model.card["bands"] == list("griz")
    found = PhotozEstimator.make_stage(name="estimate", model=model, **settings).estimate(data).data
    np.testing.assert_array_equal(found.ancil["z_phot"], model.estimate(table)["z_phot"])
