"""photoz honours what astropy and pandas declare of a table, and they open what photoz makes of it."""

import astropy.units as u
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Column, MaskedColumn, QTable, Table
from astropy.time import Time
from astropy.utils.masked import Masked

pytestmark = pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")

MASK = [False, True, False]
WAYS = [("parquet", None)] + [(kind, way) for kind in ("fits", "ecsv") for way in ("null_value", "data_mask")]


def write(table, folder, kind, way=None, name="in"):
    path = folder / f"{name}.{kind}"
    table.write(path, **({"serialize_method": way} if way else {}))
    return path


def galaxies():
    columns = {"name": ["a", "bb", "c"]}
    for band, magnitude in zip("ugriz", [19.9, 18.2, 17.3, 16.9, 16.6], strict=True):
        columns[f"mag_{band}"] = magnitude + np.array([0, 0.1, 0.2])
        columns[f"mag_err_{band}"] = np.full(3, 0.02)
    return columns


@pytest.fixture
def run(photoz, tmp_path):
    def to_file(command, *arguments, out="out.parquet"):
        photoz(command, *arguments, *(["--model", "sdss"] if command == "estimate" else []), "-o", tmp_path / out)
        return tmp_path / out

    return to_file


@pytest.mark.parametrize(("kind", "way"), WAYS)
def test_masks_become_nulls_and_units_are_kept(kind, way, run, tmp_path):
    values = np.array([1.0, 2, 3])
    table = QTable(
        {
            "column": MaskedColumn(values, mask=MASK, description="a long description " * 9 + "ends"),
            "quantity": Masked(values * u.uJy, mask=MASK),
            "magnitude": Masked(values * u.ABmag, mask=MASK),
            "array": Masked(np.array([1, 2, 3]), mask=MASK),
            **{t: MaskedColumn([1, 2, 3], mask=MASK, dtype=t) for t in ("u1", "i2", "u2", "i4", "u4", "u8", "f4")},
            "text": MaskedColumn(["a", "b", "c"], mask=MASK),
            "vector": MaskedColumn([[1.0, 2], [3, 4], [5, 6]], mask=[[False, True], [False, False], [True, False]]),
            "maggies": values * u.nmgy,
        }
    )
    out = run("convert", write(table, tmp_path, kind, way))
    got = pq.read_table(out)
    want = {name: [1, None, 3] for name in table.colnames}
    want |= {"text": ["a", None, "c"], "vector": [[1, None], [3, 4], [None, 6]], "maggies": [1, 2, 3]}
    assert got.to_pydict() == want
    again = Table.read(out)
    for name, unit in {"quantity": u.uJy, "magnitude": u.ABmag, "maggies": u.nmgy}.items():
        assert u.Unit(got.schema.field(name).metadata[b"unit"].decode()) == unit
        assert again[name].unit == unit
    assert again["column"].description == table["column"].description


@pytest.mark.parametrize(("kind", "way"), WAYS)
def test_a_masked_band_is_missing_when_few_columns_are_read(kind, way, run, tmp_path):
    table = Table(galaxies())
    table["mag_g"] = MaskedColumn(table["mag_g"], mask=MASK)
    table.write(tmp_path / "plain.csv")
    want = pq.read_table(run("estimate", tmp_path / "plain.csv", "--keep", "name"))
    out = run("estimate", write(table, tmp_path, kind, way), "--keep", "name")
    assert pq.read_table(out).to_pydict() == want.to_pydict()
    assert Table.read(out).colnames == want.column_names


def test_astropys_objects_survive_while_their_columns_do(run, tmp_path):
    table = QTable(galaxies(), meta={"tile": 7})
    table["where"] = SkyCoord([1, 2, 3], [4, 5, 6], unit="deg")
    table["when"] = Time([2020.0, 2021, 2022], format="jyear")
    path = write(table, tmp_path, "parquet")
    for command in ("convert", "estimate"):
        got = Table.read(run(command, path))
        assert got.meta == {"tile": 7}
        assert all(got["where"] == table["where"])
        assert all(got["when"] == table["when"])
    assert Table.read(run("estimate", path, "--keep", "where.ra"))["where.ra"].unit == u.deg


def test_joined_files_with_other_masks_and_longer_text(run, tmp_path):
    first = Table({"name": ["a"], "flux": MaskedColumn([1.0], mask=[True], unit="nJy")}, meta={"tile": 1})
    second = Table({"name": ["a longer name"], "flux": Column([2.0], unit="nJy")}, meta={"tile": 2})
    got = Table.read(run("convert", write(first, tmp_path, "parquet"), write(second, tmp_path, "parquet", name="b")))
    assert list(got["name"]) == ["a", "a longer name"]
    np.testing.assert_equal(got["flux"].value, [np.nan, 2])
    assert (got["flux"].unit, got.meta) == (u.nJy, {})


def test_astropy_opens_null_text_and_no_rows(run, tmp_path):
    for rows in ("1,\n2,star\n", ""):
        (tmp_path / "in.ecsv").write_text(
            "# %ECSV 1.0\n# ---\n# delimiter: ','\n"
            "# datatype: [{name: id, datatype: int64}, {name: kind, datatype: string}]\nid,kind\n" + rows
        )
        assert list(Table.read(run("convert", tmp_path / "in.ecsv"))["kind"][1:]) == (["star"] if rows else [])


def test_voparquet(run, tmp_path):
    table = Table(galaxies())
    table["size"] = [1.0, 2, 3] * u.arcsec
    described = {name: {"unit": "arcsec" if name == "size" else "", "ucd": "", "utype": ""} for name in table.colnames}
    table.write(tmp_path / "in.parquet", format="parquet.votable", metadata=described)
    schema = pq.read_schema(run("estimate", tmp_path / "in.parquet"))
    assert schema.field("size").metadata[b"unit"] == b"arcsec"
    assert not [key for key in schema.metadata if key.startswith(b"IVOA")]


@pytest.mark.parametrize("kind", ["parquet", "feather", "arrows"])
def test_pandas_range_index(kind, run, tmp_path):
    def save(frame):
        table, path = pa.Table.from_pandas(frame), tmp_path / f"in.{kind}"
        if kind == "arrows":
            with pa.ipc.new_stream(path, table.schema) as stream:
                stream.write_table(table, max_chunksize=2)
        else:
            (pq.write_table if kind == "parquet" else pyarrow.feather.write_feather)(table, path)
        return path

    frame = pd.DataFrame(galaxies())
    assert pq.read_schema(run("convert", save(frame))).names == list(frame)
    frame.index = pd.RangeIndex(501, 504, name="id")
    pd.testing.assert_frame_equal(pd.read_parquet(run("convert", save(frame))), frame)
    assert list(pd.read_parquet(run("estimate", save(frame), "--keep", "id"))["id"]) == [501, 502, 503]


def test_slices_of_a_frame(run, tmp_path):
    frame = pd.DataFrame(galaxies())
    frame[:1].to_parquet(tmp_path / "a.parquet")
    frame[1:].to_parquet(tmp_path / "b.parquet")
    got = pd.read_parquet(run("convert", tmp_path / "a.parquet", tmp_path / "b.parquet"))
    assert got.to_dict("list") == frame.to_dict("list") | {"__index_level_0__": [0, 1, 2]}


@pytest.mark.parametrize("keyword", ["DATASUM", "CHECKSUM"])
def test_fits_checksums(keyword, photoz, run, tmp_path):
    rows, path = 20_001, tmp_path / "in.fits"
    ragged = np.array([np.arange(i % 3, dtype="i2") for i in range(rows)], object)
    unit = fits.table_to_hdu(Table({"x": np.arange(rows) / 7, "flag": np.ones(rows, "u1"), "ragged": ragged}))
    unit.writeto(path)
    with fits.open(path) as units:
        units[1].add_checksum(override_datasum=keyword == "CHECKSUM")
        units.writeto(tmp_path / "summed.fits")
    whole = (tmp_path / "summed.fits").read_bytes()
    assert (b"DATASUM" in whole) == (keyword == "DATASUM")
    assert pq.read_table(run("convert", tmp_path / "summed.fits")).num_rows == rows
    for position in (2 * 2880 + 3, len(whole) - 3000):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        done = photoz("convert", path, "-o", tmp_path / "bad.csv", check=False)
        assert done.returncode == 1
        assert keyword in done.stderr
        assert not (tmp_path / "bad.csv").exists()


def test_fits_with_sums_can_be_edited(run, tmp_path):
    path = tmp_path / "in.fits"
    fits.table_to_hdu(Table(galaxies())).writeto(path, checksum=True)
    Table.read(path)[:2].write(tmp_path / "cut.fits")
    assert pq.read_table(run("convert", tmp_path / "cut.fits")).num_rows == 2
    path.write_bytes(path.read_bytes().replace(b"'name    '", b"'object  '"))
    assert pq.read_schema(run("convert", path)).names[0] == "object"


def test_one_long_value_does_not_widen_every_fits_row(run, tmp_path):
    rows = 20_000
    table = pa.table(
        {"note": ["x" * 100_000, None] + ["ok"] * (rows - 2), "spectrum": [[0.5] * 12_000] + [None] * (rows - 1)}
    )
    pq.write_table(table, tmp_path / "in.parquet")
    out = run("convert", tmp_path / "in.parquet", out="out.fits")
    assert out.stat().st_size < 1_000_000
    assert [bytes(note).decode() for note in Table.read(out)["note"][:3]] == ["x" * 100_000, "", "ok"]
    again = pq.read_table(run("convert", out))
    assert again["note"].to_pylist() == table["note"].to_pylist()
    assert again["spectrum"][0].as_py() == [0.5] * 12_000


AWKWARD = ["a\nb", "c\rd", "e\n\n#f", "g\th", "#i", "j,k", 'l"m', "n'o" * 25, "p" * 68, "p" * 70, "p" * 71]
AWKWARD += ["α", "β", "q\u2028r", "yes", "null", "1e3x", "12:30", "<<", "s: t", "{u}", "v\\", "w&", "%x"]


@pytest.mark.parametrize("kind", ["fits", "ecsv", "csv", "tsv"])
@pytest.mark.parametrize("first", [0, 1, 2, 4])
def test_awkward_names(kind, first, run, tmp_path):
    names = AWKWARD[first:] + AWKWARD[:first]
    described = {"description": "two\nlines\u2028# or more", "unit": "10**-17 " + "erg / erg " * 8 + "Jy"}
    schema = pa.schema([pa.field(name, pa.int64(), metadata=described) for name in names])
    pq.write_table(pa.table([[i] for i in range(len(names))], schema=schema), tmp_path / "in.parquet")
    assert Table.read(run("convert", tmp_path / "in.parquet")).colnames == names
    out = run("convert", tmp_path / "in.parquet", out=f"out.{kind}")
    if kind in ("fits", "ecsv"):
        assert list(Table.read(out)[0]) == list(range(len(names)))
    else:
        assert list(pd.read_csv(out, sep="," if kind == "csv" else "\t")) == names
    if kind == "ecsv":
        names = [name.translate(dict.fromkeys(map(ord, "\n\r\t\u2028"), " ")) for name in names]
    assert pq.read_table(run("convert", out)).to_pydict() == {name: [i] for i, name in enumerate(names)}
