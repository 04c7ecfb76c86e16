"""`photoz evaluate` against an independent NumPy scorer."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mock_results import TYPES, mock_results, with_bands, with_classes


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


@pytest.fixture
def scores(photoz, tmp_path):
    def evaluate(table, *flags):
        pq.write_table(table, tmp_path / "scored.parquet")
        return json.loads(photoz("evaluate", tmp_path / "scored.parquet", "--json", *flags).stdout)

    return evaluate


def leaves(value, path=()):
    """Every value of nested JSON by its path, but for counts of rows and what only weighted rows have."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not str(key).startswith(("rows", "counts", "weight", "effective", "notes", "flags")):
                yield from leaves(item, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("dropped", ["z_pdf", "z_quantiles"])
def test_whole_weights_are_repeated_rows(scores, dropped):
    table = with_classes(mock_results(1500)).drop_columns(dropped)
    weights = np.random.default_rng(1).poisson(np.clip(table["mag_i"].to_numpy() - 22, 0.3, 3))
    weighted = scores(table.append_column("weight", pa.array(weights)))
    repeated = scores(table.take(np.repeat(np.arange(len(table)), weights)))
    assert dict(leaves(weighted)) == pytest.approx(dict(leaves(repeated)), abs=1e-9)
    for matrix in ("type_confusion", "class_confusion"):
        assert weighted[matrix]["weights"] == repeated[matrix]["counts"]
    flags = {flag["name"]: (flag["share"], flag["outliers"]) for flag in weighted["flags"]}
    for flag in repeated["flags"]:
        assert flags[flag["name"]] == pytest.approx((flag["share"], flag["outliers"]))


def test_any_weights_against_numpy(scores):
    table = mock_results(5000, curves=False).drop_null()
    w = np.random.default_rng(2).lognormal(table["mag_i"].to_numpy() - 30)
    ours = scores(table.append_column("W", pa.array(w)), "--weight-column", "w")
    z, estimate = table["z_spec"].to_numpy(), table["z_phot"].to_numpy().astype(float)
    scaled = (estimate - z) / (1 + z)
    bias = np.quantile(scaled, 0.5, weights=w, method="inverted_cdf")
    nmad = 1.4826 * np.quantile(abs(scaled - bias), 0.5, weights=w, method="inverted_cdf")
    assert (ours["z_phot"]["bias"], ours["z_phot"]["nmad"]) == pytest.approx((float(bias), nmad))
    assert ours["z_phot"]["outliers"] == pytest.approx(np.average(abs(scaled) > 0.15, weights=w))
    assert ours["effective_rows"] == pytest.approx(w.sum() ** 2 / (w**2).sum())
    assert len(ours["by_z_phot"]) > 3
    for b in ours["by_z_phot"]:
        inside = w * ((b["low"] <= estimate) & (estimate < b["high"]))
        mean = np.average(z, weights=inside)
        assert b["mean_true_redshift"] == pytest.approx(mean)
        for name in ("z_phot", "z_mean"):
            found = np.average(table[name].to_numpy(), weights=inside)
            assert b[name]["mean_bias"] == pytest.approx((found - mean) / (1 + mean))
    assert scores(table.append_column("weight", pa.array(w)), "--unweighted") == scores(table)


def test_files_with_and_without_weights_are_refused(photoz, tmp_path):
    table = mock_results(100)
    pq.write_table(table, tmp_path / "a.parquet")
    pq.write_table(table.append_column("weight", table["mag_i"]), tmp_path / "b.parquet")
    done = photoz("evaluate", tmp_path / "a.parquet", tmp_path / "b.parquet", check=False)
    assert done.returncode != 0
    assert "weight" in done.stderr


def test_each_class_scores_as_its_rows_alone(scores):
    table = with_classes(mock_results(3000))
    ours, true = scores(table), np.array(table["class"].to_pylist())
    flags, estimate = table["photoz_flags"].to_numpy(), table["z_phot"].to_numpy()
    judged = np.select([flags & 2048 > 0, flags & 4096 > 0, np.isnan(estimate)], ["STAR", "QSO", "no answer"], "GALAXY")
    labels = ["GALAXY", "QSO", "STAR", "no answer"]
    assert ours["class_confusion"] == {
        "labels": labels,
        "counts": [[np.sum((true == a) & (judged == b)) for b in labels] for a in labels],
        "accuracy": pytest.approx(np.mean(true == judged)),
    }
    plain = table.drop_columns(["class", "z_spec"]).append_column("z_spec", table["z_spec"].fill_null(0))
    assert [c["name"] for c in ours["classes"]] == labels[:3]
    for c in ours["classes"]:
        assert c["completeness"] == pytest.approx(np.mean(judged[true == c["name"]] == c["name"]))
        assert c["purity"] == pytest.approx(np.mean(true[judged == c["name"]] == c["name"]))
        assert c["z_phot"] == pytest.approx(scores(plain.filter(true == c["name"]))["z_phot"], abs=3e-4)
    without_stars, galaxies = scores(plain.filter(true != "STAR")), scores(plain.filter(true == "GALAXY"))
    for key in ("rows_scored", "z_phot", "by_redshift", "by_magnitude"):
        assert ours[key] == without_stars[key]
    for key in ("rubin", "type_confusion"):
        assert ours[key] == galaxies[key]
    assert ours["type_confusion"]["labels"] == [*TYPES, "QSO", "star"]


def test_a_class_column_that_means_something_else(scores):
    table = mock_results(300)
    ours = scores(table.append_column("CLASS", pa.array(np.arange(300) % 7)))
    assert "300 of 300 rows are in no class" in ours["notes"][0]
    assert "classes" not in ours
    assert ours["z_phot"] == scores(table)["z_phot"]


def test_rubin_limits_the_rms_of_galaxies_brighter_than_25(scores):
    rng = np.random.default_rng(3)
    i, z = rng.uniform(22, 26, 4000), rng.uniform(0.2, 2, 4000)
    scaled = rng.normal(0, np.where(i < 25, 0.015, 0.2))
    table = pa.table({"z_spec": z, "z_phot": z + scaled * (1 + z), "mag_i": i})
    rubin, bright = scores(with_bands(table, "ugrizy"))["rubin"], scaled[i < 25]
    rms = np.sqrt(np.mean(bright**2))
    assert [r["value"] for r in rubin["requirements"]] == pytest.approx(
        [rms, np.median(bright), np.mean(abs(bright) > 3 * rms)]
    )
    assert (rubin["pass"], rubin["applies"], rubin["rows"]) == (True, True, len(bright))
    assert not scores(with_bands(table, "ugrizY"))["rubin"]["applies"]
    for band in "ugrizy":
        table = table.append_column(f"{band}_gaap1p0Flux", pa.array(10 ** (0.4 * (31.4 - i))))
    assert scores(table.drop_columns("mag_i"))["rubin"] == rubin | {"i_column": "i_gaap1p0Flux"}

    outliers = scores(with_bands(mock_results(4000), "ugrizy"))
    assert outliers["z_phot"]["nmad"] < 0.02
    assert not outliers["rubin"]["pass"]
