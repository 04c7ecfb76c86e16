"""`photoz evaluate` against an independent NumPy scorer."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mock_results import mock_results


@pytest.fixture(scope="module")
def agree(photoz, data):
    """Asserts that evaluate, given `paths`, has every score that the scorer gives for one Parquet file."""

    def check(file, *paths, tolerance=1e-9):
        scorer = subprocess.run([sys.executable, data.parent / "score.py", file], capture_output=True, check=True)
        ours = json.loads(photoz("evaluate", *(paths or [file]), "--json").stdout)
        expected = json.loads(scorer.stdout)
        for estimator, scores in expected.items():
            for name, value in scores.items():
                slack = max(tolerance, 1e-6) if name == "pit_ks" else tolerance
                assert ours[estimator][name] == pytest.approx(value, abs=slack), (estimator, name)
        return ours, expected

    return check


def test_agrees_with_the_scorer(agree, tmp_path):
    pq.write_table(mock_results(5000), tmp_path / "a.parquet", row_group_size=1300)
    ours, expected = agree(tmp_path / "a.parquet")
    assert set(expected) == {"z_phot", "z_mean", "z_ann", "z_template"}
    assert {"cde_loss", "pit_ks", "coverage68", "coverage95"} <= set(expected["z_phot"])
    assert ours["z_phot"]["unanswered"] > 0


def test_agrees_on_a_trained_model(agree, photoz, data, tmp_path):
    model, out = tmp_path / "sdss.model", tmp_path / "out.parquet"
    photoz("train", data / "sdss/train.parquet", "--survey", "sdss", "--recipe", "paper", "-o", model)
    photoz("estimate", data / "sdss/test.parquet", "--model", model, "-o", out)
    assert agree(out)[0]["rows_scored"] == 6000


def test_agrees_on_the_built_in_model(agree, photoz, data, tmp_path):
    photoz("estimate", data / "sdss/test.parquet", "--model", "sdss", "--pdf", "-o", tmp_path / "out.parquet")
    assert "cde_loss" in agree(tmp_path / "out.parquet")[1]["z_phot"]


def test_agrees_past_the_exact_limit(agree, tmp_path):
    pq.write_table(mock_results(1_300_000, curves=False), tmp_path / "big.parquet")
    agree(tmp_path / "big.parquet", tolerance=3e-6)


def test_a_folder_scores_as_one_file(agree, tmp_path):
    table = mock_results(3000)
    pq.write_table(table, tmp_path / "whole.parquet")
    (tmp_path / "release").mkdir()
    for part in range(3):
        pq.write_table(table.slice(1000 * part, 1000), tmp_path / f"release/part-{part}.parquet")
    (tmp_path / "release/_state.json").write_text("{}")
    agree(tmp_path / "whole.parquet", tmp_path / "release")


def test_bins_agree_with_the_scorer_on_their_rows(agree, tmp_path):
    table = mock_results(5000)
    pq.write_table(table, tmp_path / "all.parquet")
    ours, _ = agree(tmp_path / "all.parquet")
    for axis, column in (("by_redshift", "z_spec"), ("by_magnitude", "mag_i")):
        assert sum(b["rows"] for b in ours[axis]) == len(table)
        chosen, values = ours[axis][3], table[column].to_numpy()
        pq.write_table(table.filter((chosen["low"] <= values) & (values < chosen["high"])), tmp_path / "bin.parquet")
        for name, value in agree(tmp_path / "bin.parquet")[1]["z_phot"].items():
            assert chosen["z_phot"][name] == pytest.approx(value, abs=3e-4 if name == "pit_ks" else 1e-9)


def test_quantiles_stand_in_for_the_pdf(agree, photoz, tmp_path):
    table = mock_results(5000)
    pq.write_table(table, tmp_path / "pdf.parquet")
    pq.write_table(table.drop_columns("z_pdf"), tmp_path / "quantiles.parquet")
    exact = agree(tmp_path / "pdf.parquet")[1]["z_phot"]
    ours = json.loads(photoz("evaluate", tmp_path / "quantiles.parquet", "--json").stdout)
    assert ours["pdf_column"] == "z_quantiles"
    assert ours["z_phot"]["pit_ks"] == pytest.approx(exact["pit_ks"], abs=0.005)
    assert ours["z_phot"]["cde_loss"] == pytest.approx(exact["cde_loss"], rel=0.02)


def test_a_file_saved_again_by_polars(agree, photoz, tmp_path):
    table = mock_results(1000, curves=False)
    pq.write_table(table, tmp_path / "a.parquet")
    frame = pl.from_arrow(table).with_columns(pl.col("sed_type").cast(pl.Categorical))
    frame.write_ipc(tmp_path / "b.arrow")
    frame.write_csv(tmp_path / "b.csv")
    original, _ = agree(tmp_path / "a.parquet")
    for name in ("b.arrow", "b.csv"):
        again, _ = agree(tmp_path / "a.parquet", tmp_path / name, tolerance=1e-6)
        assert again["type_confusion"] == original["type_confusion"]
        assert again["flags"] == original["flags"]


def test_without_truth(photoz, tmp_path):
    table = mock_results(1001).drop_columns(["z_spec", "sed_true"])
    pq.write_table(table, tmp_path / "a.parquet")
    ours = json.loads(photoz("evaluate", tmp_path / "a.parquet", "--json").stdout)
    assert "z_phot" not in ours
    assert ours["median_z_phot"] == pytest.approx(np.nanmedian(table["z_phot"].cast(pa.float64()).to_numpy()))
    assert "--z-column" in photoz("evaluate", tmp_path / "a.parquet").stdout
