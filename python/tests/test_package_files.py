"""photoz.read and photoz.write, against each format's own library."""

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import qp
import tables_io
from astropy.io import fits
from astropy.table import MaskedColumn, Table

import photoz

pytestmark = pytest.mark.usefixtures("command")

AWKWARD = pa.table(
    {
        "id": [2**62 + 1, None, 3],
        "name": ["NGC 1", "µ Cep", None],
        "flux": pa.array([1.5, None, 3], pa.float32()),
        "good": [True, False, True],
        "vector": [[1.0, 2.0], None, [5.0, 6.0]],
    }
)
AWKWARD = AWKWARD.cast(AWKWARD.schema.set(2, AWKWARD.field("flux").with_metadata({"unit": "nJy"})))
SMALL = {"id": [1, 2], "name": ["a b", "c"], "flux": [1.5, None]}


@pytest.mark.parametrize("extension", ["parquet", "arrow", "fits", "ecsv", "hdf5"])
def test_values_and_units_come_back(tmp_path, extension):
    photoz.write(AWKWARD, tmp_path / f"x.{extension}")
    table = photoz.read(tmp_path / f"x.{extension}")
    assert table.to_pydict() == AWKWARD.to_pydict()
    assert table.field("flux").metadata[b"unit"] == b"nJy"
    assert photoz.read(tmp_path / f"x.{extension}", keep=["name"]).to_pydict() == {"name": AWKWARD["name"].to_pylist()}
    assert photoz.read([tmp_path / f"x.{extension}"]).num_rows == 3
    assert [path.name for path in tmp_path.iterdir()] == [f"x.{extension}"]


def write_ascii_fits(table, path):
    columns = [fits.Column("id", "I5", array=table["id"]), fits.Column("name", "A3", array=table["name"])]
    fits.TableHDU.from_columns(columns).writeto(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("IN.vot", lambda table, path: table.write(path, format="votable")),
        ("IN.tbl", lambda table, path: table.write(path, format="ascii.ipac")),
        ("IN.txt", lambda table, path: table.write(path, format="ascii.mrt")),
        ("IN.hdf5", lambda table, path: table.write(path, path="t", serialize_meta=True)),
        ("IN.hdf5", lambda table, path: table.to_pandas().to_hdf(path, key="t")),
        ("IN.fits", write_ascii_fits),
    ],
)
def test_the_commands_hint_works_as_printed(command, tmp_path, monkeypatch, name, write):
    monkeypatch.chdir(tmp_path)
    write(Table({**SMALL, "flux": MaskedColumn([1.5, 0], mask=[False, True], unit="Jy")}), name)
    refused = command("convert", name, "-o", "x.csv", check=False)
    assert refused.returncode == 1
    exec(refused.stderr.split('"')[1], {})
    assert pq.read_table("OUT.parquet").to_pydict() == {
        k: v for k, v in SMALL.items() if name != "IN.fits" or k != "flux"
    }


@pytest.mark.parametrize(("extension", "kind"), [("vot", "votable"), ("tbl", "ascii.ipac")])
def test_astropy_reads_what_is_written(tmp_path, extension, kind):
    photoz.write(pd.DataFrame(SMALL), tmp_path / f"x.{extension}")
    table = Table.read(tmp_path / f"x.{extension}", format=kind)
    assert {name: table[name].tolist() for name in table.colnames} == SMALL


def test_cds_with_a_readme(tmp_path):
    rule = "-" * 80
    (tmp_path / "ReadMe").write_text(f"""Byte-by-byte Description of file: table1.dat
{rule}
   Bytes Format Units   Label     Explanations
{rule}
   1-  2  I2    ---     id        Number
   3-  7  F5.2  mag     gmag      ? Magnitude
{rule}
""")
    (tmp_path / "table1.dat").write_text("1119.25\n 2     \n")
    table = photoz.read(tmp_path / "table1.dat", readme=tmp_path / "ReadMe")
    assert table.to_pydict() == {"id": [11, 2], "gmag": [19.25, None]}
    assert table.field("gmag").metadata[b"unit"] == b"mag"


def test_files_of_other_tools(data):
    rail = tables_io.read(str(data / "other_tools/rail_grouped.hdf5"))["photometry"]
    assert photoz.read(data / "other_tools/rail_grouped.hdf5").equals(pa.table(dict(rail)))
    assert photoz.read(data / "other_tools/pandas.h5").to_pandas().equals(pd.read_hdf(data / "other_tools/pandas.h5"))
    vizier = Table.read(data / "as_published/vizier.vot", table_id=0, use_names_over_ids=True)
    table = photoz.read(data / "as_published/vizier.vot")
    assert (table.column_names, table.num_rows) == (vizier.colnames, len(vizier))
    names = [f"c{i}" for i in range(11)]
    assert photoz.read(data / "as_published/annz_headerless.txt", names=names).shape == (1000, 11)


def test_rail_reads_hdf5_in_chunks(tmp_path):
    photoz.write(AWKWARD, tmp_path / "x.hdf5")
    _, _, first = next(tables_io.iterator_native(str(tmp_path / "x.hdf5"), groupname="photometry", chunk_size=2))
    assert first["id"][0] == 2**62 + 1
    assert first["name"][1].decode() == "µ Cep"
    assert np.isnan(first["flux"][1])


def test_what_is_unclear_is_refused(tmp_path):
    path = tmp_path / "x.hdf5"
    with h5py.File(path, "w") as file:
        file["train/z"], file["test/z"], file["test/name"], file["odd/a"], file["odd/b"] = [1], [2], ["é"], [1], [1, 2]
    with pytest.raises(photoz.PhotozError, match=r"x\.hdf5: there are 3 tables.*'/train'"):
        photoz.read(path)
    assert photoz.read(path, table="test").to_pydict() == {"z": [2], "name": ["é"]}
    with pytest.raises(photoz.PhotozError, match="differ in length"):
        photoz.read(path, table="odd")
    before = path.read_bytes()
    with pytest.raises(photoz.PhotozError, match="'ragged': its lists differ"):
        photoz.write(pa.table({"ragged": [[1], [1, 2]]}), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
    path.write_bytes(before[:600])
    for name in ("x.hdf5", "absent.csv"):
        with pytest.raises(photoz.PhotozError, match=name):
            photoz.read(tmp_path / name)


@pytest.mark.parametrize("form", ["qp", "qp_grid"])
def test_qp_ensembles_keep_text(mock, tmp_path, form):
    results = photoz.load("sdss").estimate(pq.read_table(mock)[:20].to_pandas(), pdf=True)
    photoz.write(results, tmp_path / "pdfs.hdf5", **{form: True})
    for ensemble in (qp.read(str(tmp_path / "pdfs.hdf5")), photoz.to_qp(results, grid=form == "qp_grid")):
        np.testing.assert_allclose(ensemble.ppf(0.5).ravel(), results["z_phot"], atol=2e-3)
        assert ensemble.ancil["sed_type"].astype(str).tolist() == results["sed_type"].tolist()


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    photoz.write(AWKWARD, "~/x.hdf5")
    photoz.write("~/x.hdf5", "~/x.parquet")
    photoz.load("sdss").save("~/x.model")
    assert photoz.read("~/x.parquet").num_rows == 3
    assert photoz.load("~/x.model").id == photoz.load(tmp_path / "x.model").id
