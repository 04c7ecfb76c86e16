"""The files of `photoz nz`, as other programs read them."""

import json

import numpy as np
import pandas as pd
import pytest
import qp
from astropy.table import Table


def test_every_output_has_the_means(photoz, mock, tmp_path):
    photoz("simulate", "--survey", "sdss", "--rows", 2000, "--seed", 4, "-o", tmp_path / "spectra.csv")
    outputs = ["-o", "nz.fits", "--qp", "nz.pq", "--samples", "samples.parquet", "--row-bins", "rows.csv", "--json"]
    done = photoz(
        "nz", mock, "--model", "sdss", "--spectra", "spectra.csv", "--bins", "0,0.1,0.2,9,10", *outputs, cwd=tmp_path
    )
    *bins, empty = json.loads(done.stdout)["bins"]
    assert (empty["rows"], empty["mean_z"]) == (0, None)
    assert "bin 4 (9 to 10) is empty" in done.stderr

    table, ensemble = Table.read(tmp_path / "nz.fits"), qp.read(str(tmp_path / "nz.pq"))
    samples, rows = pd.read_parquet(tmp_path / "samples.parquet"), pd.read_csv(tmp_path / "rows.csv")
    assert list(ensemble.ancil["has_pdf"]) == [True, True, True, False]
    for k, found in enumerate(bins):
        name, z = f"bin{k + 1}", np.array(table["z"])
        assert np.sum(table[name]) * 0.005 == pytest.approx(1)
        assert np.average(z, weights=table[name]) == pytest.approx(found["mean_z"], abs=1e-5)
        assert np.average(z, weights=np.ravel(ensemble[k].pdf(z))) == pytest.approx(found["mean_z"], abs=1e-5)
        means = (samples["z"] * samples[name] * 0.005).groupby(samples["sample"]).sum()
        assert len(means) == 200
        assert means.std() == pytest.approx(found["mean_z_err"], rel=0.2)
        assert (rows["bin"] == k + 1).sum() == found["rows"]
