"""Ensembles from `photoz convert --qp`, as the installed qp reads them."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import qp
from scipy.stats import norm

LEVELS = np.linspace(0.05, 0.95, 19)
GRID = np.expm1(np.linspace(0, np.log(2), 200))
FINE = np.linspace(0, 6, 6001)
CENTRES = [0.1, 0.3, None, 0.6]
WIDTH = 0.02
IDS = [1237645879551066262 + i for i in range(4)]


def enriched(quantiles=None):
    floats = pa.list_(pa.float32())
    table = pa.table(
        {
            "id": IDS,
            "z_mode": pa.array(CENTRES, pa.float32()),
            "sed_type": ["E", "Sbc", None, "Im"],
            "z_quantiles": pa.array(quantiles or [z and norm.ppf(LEVELS, z, WIDTH) for z in CENTRES], floats),
            "z_pdf": pa.array([z and norm.pdf(GRID, z, WIDTH) for z in CENTRES], floats),
        }
    )
    return table.replace_schema_metadata(
        {"photoz.quantile_levels": json.dumps(LEVELS.tolist()), "photoz.z_grid": json.dumps(GRID.tolist())}
    )


def ensemble(photoz, tmp_path, source, *flags):
    photoz("convert", source, *flags, "-o", tmp_path / "pdfs.pq")
    return qp.read(str(tmp_path / "pdfs.pq"))


@pytest.mark.parametrize("flag", ["--qp", "--qp-grid"])
def test_data_set_with_a_null_row(photoz, tmp_path, flag):
    release = tmp_path / "release"
    release.mkdir()
    pq.write_table(enriched()[:1], release / "a.parquet")
    pq.write_table(enriched()[1:], release / "b.parquet")
    pdfs = ensemble(photoz, tmp_path, release, flag)

    assert pdfs.ancil["id"].tolist() == IDS
    assert pdfs.ancil["has_pdf"].tolist() == [True, True, False, True]
    np.testing.assert_allclose(pdfs.ancil["zmode"], [0.1, 0.3, np.nan, 0.6], rtol=1e-6)
    low, median, high = pdfs.ppf(np.array([0.16, 0.5, 0.84])).T
    real = pdfs.ancil["has_pdf"]
    np.testing.assert_allclose(median[real], [0.1, 0.3, 0.6], atol=2e-4)
    np.testing.assert_allclose((high - low)[real] / 2, WIDTH, rtol=0.02)
    np.testing.assert_allclose(np.ravel(pdfs.mean()), [0.1, 0.3, 1 / 3, 0.6], atol=2e-4)
    np.testing.assert_allclose(np.trapezoid(pdfs.pdf(FINE), FINE), 1, atol=1e-3)
    np.testing.assert_allclose(pdfs.pdf(FINE).mean(axis=0), pdfs[real].pdf(FINE).mean(axis=0), atol=1e-4)

    pdfs[pdfs.ancil["has_pdf"]].write_to(str(tmp_path / "pdfs.hdf5"))
    assert qp.read(str(tmp_path / "pdfs.hdf5")).ancil["id"].tolist() == IDS[:2] + IDS[3:]


@pytest.mark.parametrize("share", [0.12, 0.5, 0.67])
@pytest.mark.parametrize("far", [1.8, 4.5])
def test_separate_peaks(photoz, tmp_path, share, far):
    cdf = share * norm.cdf(FINE, 0.2, 0.04) + (1 - share) * norm.cdf(FINE, far, 0.15)
    levels = np.linspace(0.01, 0.99, 22)
    table = pa.table({"z_quantiles": [np.interp(levels, cdf, FINE)]})
    pq.write_table(
        table.replace_schema_metadata({"photoz.quantile_levels": json.dumps(levels.tolist())}), tmp_path / "in.parquet"
    )
    pdfs = ensemble(photoz, tmp_path, tmp_path / "in.parquet", "--qp")
    density = np.ravel(pdfs.pdf(FINE))
    assert np.trapezoid(density, FINE) == pytest.approx(1, abs=1e-3)
    assert density[(FINE > 0.6) & (far - 0.6 > FINE)].max() < 0.02
    # The quantiles do not say how the 4.7% that spans the gap is shared.
    assert np.ravel(pdfs.cdf(1.0))[0] == pytest.approx(share, abs=0.03)
    assert np.ravel(pdfs.mean())[0] == pytest.approx(np.trapezoid(FINE * density, FINE), abs=1e-3)


# With quasars, a galaxy has a far tail that is too thin for the quantiles to show.
@pytest.mark.parametrize(("model", "flags"), [("sdss", ["--qp-grid"]), ("galaxies", ["--qp", "--qp-grid"])])
def test_a_model_s_stack_is_that_of_its_densities(photoz, tmp_path, model, flags):
    photoz("simulate", "--survey", "sdss", "--rows", 500, "-o", tmp_path / "in.parquet")
    if model == "galaxies":
        model = tmp_path / "galaxies.model"
        photoz("train", tmp_path / "in.parquet", "--survey", "sdss", "--compact", "--epochs", 100, "-o", model)
    photoz("estimate", tmp_path / "in.parquet", "--model", model, "--pdf", "-o", tmp_path / "z.parquet")
    table = pq.read_table(tmp_path / "z.parquet")
    grid = np.array(json.loads(table.schema.metadata[b"photoz.z_grid"]))
    stack = np.mean(table["z_pdf"].drop_null().to_pylist(), axis=0)
    for flag in flags:
        pdfs = ensemble(photoz, tmp_path, tmp_path / "z.parquet", flag)
        assert pdfs.mean().mean() == pytest.approx(np.trapezoid(grid * stack, grid), abs=5e-4)


def test_rows_that_qp_would_refuse(photoz, tmp_path):
    rising = np.linspace(0.1, 0.2, 19)
    pq.write_table(
        enriched([np.zeros(19), rising[::-1], np.where(rising > 0.15, np.nan, rising), rising]), tmp_path / "in.parquet"
    )
    pdfs = ensemble(photoz, tmp_path, tmp_path / "in.parquet", "--qp", "--keep", "id")
    assert sorted(pdfs.ancil) == ["has_pdf", "id"]
    assert pdfs.ancil["has_pdf"].tolist() == [True, False, False, True]
    assert np.isfinite(pdfs.pdf(GRID)).all()
    assert np.isfinite(pdfs.cdf(GRID)).all()


@pytest.mark.parametrize("rows", [1, 4])
def test_from_fits(photoz, tmp_path, rows):
    pq.write_table(enriched()[:rows], tmp_path / "in.parquet")
    photoz("convert", tmp_path / "in.parquet", "-o", tmp_path / "in.fits")
    pdfs = ensemble(photoz, tmp_path, tmp_path / "in.fits", "--qp")
    assert pdfs.npdf == rows
    assert np.ravel(pdfs.ppf(0.5))[0] == pytest.approx(0.1, abs=2e-4)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (enriched().drop_columns("z_quantiles"), "no column z_quantiles"),
        (enriched().replace_schema_metadata(None), "photoz.quantile_levels"),
        (enriched([[0.1, 0.2]] * 4), "2 values"),
        (enriched()[:0], "no rows"),
    ],
)
def test_refusal_leaves_nothing(photoz, tmp_path, table, message):
    pq.write_table(table, tmp_path / "in.parquet")
    done = photoz("convert", tmp_path / "in.parquet", "--qp", "-o", tmp_path / "pdfs.pq", check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.parquet"]
