"""Folders from `photoz estimate DIR -o DIR/`, as LSDB and the readers of hive data sets open them."""

import duckdb
import hats
import lsdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hats.io.validation import is_valid_catalog
from nested_pandas import NestedFrame

ROWS = 600


@pytest.fixture(scope="module")
def galaxies(photoz, tmp_path_factory):
    """Mock galaxies with positions, and the z_phot that each gets from a single file."""
    folder = tmp_path_factory.mktemp("galaxies")
    photoz("simulate", "--survey", "sdss", "--rows", ROWS, "-o", folder / "in.parquet")
    photoz("estimate", folder / "in.parquet", "--model", "sdss", "-o", folder / "z.parquet")
    frame, random = pd.read_parquet(folder / "in.parquet"), np.random.default_rng(1)
    frame["ra"], frame["dec"] = random.uniform(20, 70, ROWS), random.uniform(-20, 20, ROWS)
    return frame, pd.read_parquet(folder / "z.parquet").set_index("id")["z_phot"]


def collection(frame, path, **options):
    catalog = lsdb.from_dataframe(frame, catalog_name="mock", partition_rows=150, margin_threshold=3600)
    catalog.write_catalog(path, **options)
    return path


def assert_redshifts(frame, want):
    np.testing.assert_array_equal(frame["z_phot"].to_numpy(dtype="f4"), want[frame["id"].to_numpy()])


def test_a_collection_from_shards_in_any_order(photoz, tmp_path, galaxies):
    frame, want = galaxies
    source, out = collection(frame, tmp_path / "in", default_columns=["id", "ra", "dec", "mag_r"]), tmp_path / "out"
    for shard in (2, 0, 1):
        assert not list(out.rglob("*properties"))
        done = photoz("estimate", source, "--model", "sdss", "--keep", "id", "--shard", f"{shard}/3", "-o", f"{out}/")
        assert ("is complete" in done.stderr) == (shard == 1)

    assert is_valid_catalog(out, strict=True)
    before, after = lsdb.open_catalog(source), lsdb.open_catalog(out)
    assert len(after.get_healpix_pixels()) > 3
    assert after.get_healpix_pixels() == before.get_healpix_pixels()
    assert len(after) == ROWS
    rows, margin = after.compute(), after.margin.compute()
    assert rows.index.equals(before.compute().index)
    assert len(margin) == len(before.margin.compute()) > 0
    assert_redshifts(rows, want)
    assert_redshifts(margin, want)
    cone = {"ra": 45, "dec": 0, "radius_arcsec": 10 * 3600}
    assert after.cone_search(**cone).compute()["id"].tolist() == before.cone_search(**cone).compute()["id"].tolist()
    matched = before.crossmatch(after, radius_arcsec=1, suffixes=("_a", "_b"), suffix_method="all_columns").compute()
    assert matched["id_a"].tolist() == matched["id_b"].tolist() == rows["id"].tolist()
    assert len(photoz("convert", out, "--keep", "id", "-o", "-").stdout.split()) == ROWS + 1

    times = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    photoz("estimate", source, "--model", "sdss", "--keep", "id", "-o", out)
    assert times == {path: path.stat().st_mtime_ns for path in out.rglob("*")}


def test_a_catalogue_with_light_curves_and_an_empty_margin(photoz, tmp_path, galaxies):
    frame, want = galaxies
    frame = frame.assign(mjd=[[1.0, 2.0]] * ROWS, flux=[[float(i), 0.5] for i in frame["id"]])
    frame["ra"], frame["dec"] = 10 + frame["ra"] / 50, frame["dec"] / 50  # far from any border
    frame = NestedFrame(frame).nest_lists(["mjd", "flux"], "curve")
    catalog = lsdb.from_dataframe(frame, catalog_name="mock", highest_order=0, margin_threshold=3600)
    catalog.write_catalog(tmp_path / "in")
    photoz("estimate", tmp_path / "in", "--model", "sdss", "--pdf", "-o", f"{tmp_path}/out/")
    rows = lsdb.open_catalog(tmp_path / "out").compute()
    assert_redshifts(rows, want)
    assert len(lsdb.open_catalog(tmp_path / "out").margin.compute()) == 0
    assert rows["curve.flux"].tolist()[::2] == rows["id"].tolist()


def test_the_part_of_a_catalogue_that_was_downloaded(photoz, tmp_path, galaxies):
    frame, _ = galaxies
    main = hats.read_hats(collection(frame, tmp_path / "in")).main_catalog_dir.path
    absent = min((tmp_path / "in" / main).rglob("Npix=*"))
    left = ROWS - pq.read_metadata(absent).num_rows
    absent.unlink()
    photoz("estimate", f"{main}/dataset", "--model", "sdss", "-o", f"{tmp_path}/out/")
    after = lsdb.open_catalog(tmp_path / "out")
    assert len(after) == len(after.compute()) == left


def test_a_hive_data_set(photoz, tmp_path, galaxies):
    frame, want = galaxies
    frame = frame.assign(tract=frame["id"] % 3, field=np.where(frame["dec"] > 0, "north east", "south"))
    pq.write_to_dataset(pa.Table.from_pandas(frame), tmp_path / "in", partition_cols=["tract", "field"])
    out = tmp_path / "out"
    photoz("estimate", tmp_path / "in", "--model", "sdss", "-o", f"{out}/")
    for rows in (
        pd.read_parquet(out),
        pl.read_parquet(out / "**/*.parquet", hive_partitioning=True).to_pandas(),
        duckdb.read_parquet(f"{out}/**/*.parquet", hive_partitioning=True).df(),
    ):
        rows = rows.sort_values("id")
        assert rows[["id", "tract", "field"]].to_numpy().tolist() == frame[["id", "tract", "field"]].to_numpy().tolist()
        assert_redshifts(rows, want)
