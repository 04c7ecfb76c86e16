"""map_partitions of Dask and LSDB, on a cluster of two worker processes."""

import dask.dataframe as dd
import lsdb
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client

import photoz


@pytest.fixture(scope="module")
def client(command):
    with Client(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        yield client


@pytest.fixture(scope="module")
def wanted(command, mock, tmp_path_factory):
    path = tmp_path_factory.mktemp("wanted") / "redshifts.parquet"
    command("estimate", mock, "--model", "sdss", "-o", path)
    return pd.read_parquet(path)


def assert_same_rows(found, wanted):
    found = found.sort_values("id")
    for name in ("id", "z_phot", "photoz_flags", "sed_type"):
        assert found[name].tolist() == wanted[name].tolist()
    np.testing.assert_array_equal(np.stack(found["z_quantiles"].tolist()), np.stack(wanted["z_quantiles"]))


def test_dask(client, mock, wanted, tmp_path):
    galaxies = dd.from_pandas(pd.read_parquet(mock), npartitions=8)
    result = galaxies.map_partitions(photoz.load("sdss").estimate, workers=1)
    assert_same_rows(result.compute(), wanted)
    assert list(client.run(lambda: len(psutil.Process().children())).values()) == [1, 1]
    assert result[result["z_phot"] > 0.1].merge(galaxies[["id"]])["z_phot"].min().compute() > 0.1
    result.to_parquet(tmp_path / "out")
    assert_same_rows(pd.read_parquet(tmp_path / "out"), wanted)


def test_lsdb(client, mock, wanted, tmp_path):
    frame, random = pd.read_parquet(mock), np.random.default_rng(1)
    frame["ra"], frame["dec"] = random.uniform(0, 180, len(frame)), random.uniform(0, 30, len(frame))
    lsdb.from_dataframe(frame, margin_threshold=None, highest_order=0).write_catalog(tmp_path / "objects")

    catalog = lsdb.open_catalog(tmp_path / "objects")
    assert catalog.npartitions > 2
    catalog.map_partitions(photoz.load("sdss").estimate, workers=1).write_catalog(tmp_path / "redshifts")
    assert_same_rows(lsdb.open_catalog(tmp_path / "redshifts").compute(), wanted)
    assert photoz.evaluate(tmp_path / "redshifts")["rows"] == len(wanted)
