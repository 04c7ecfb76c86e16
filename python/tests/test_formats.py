"""photoz reads what astropy reads, and astropy, pyarrow and DuckDB read what photoz writes."""

import datetime
import decimal
import gzip
import json
import subprocess

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

pytestmark = pytest.mark.filterwarnings("ignore::astropy.units.UnitsWarning")

ANNZ_NAMES = [f"{kind}_{band}" for kind in ("mag", "mag_err") for band in "ugriz"] + ["z_spec"]
PUBLISHED = {
    "as_published/annz_headerless.txt": {"format": "ascii.no_header", "names": ANNZ_NAMES},
    "as_published/cosmos_30_bands.fits": {},
    "as_published/gaia.ecsv": {},
    "as_published/gaia_tnull.fits": {},
    "as_published/legacy_tractor.fits": {},
    "as_published/rubin_object_njy.pq": {"format": "parquet"},
    "as_published/sdss_2003_nanomaggies.fits": {},
    "as_published/sdss_modelflux.fits": {},
    "as_published/sextractor.cat": {"format": "ascii.sextractor"},
    "as_published/skyserver_modelmag.csv": {},
    "as_published/skyserver_resaved.csv": {"comment": "#"},
    # Its ids are zero-padded, which astropy keeps only when told.
    "vvds/vvds_deep.csv": {"converters": {"ds_spectra.NUM": str}},
}


def plain(value):
    """A cell as Python values, with None for each library's ways of saying that there is none."""
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if isinstance(value, list):
        elements = [plain(element) for element in value]
        return elements if any(element is not None for element in elements) else None
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return value.rstrip() or None
    return None if value != value else value


def columns(table):
    if isinstance(table, pa.Table):
        return {name: [plain(value) for value in table[name].to_pylist()] for name in table.column_names}
    return {name: [plain(value) for value in table[name].tolist()] for name in table.colnames}


def assert_same(got, want):
    got, want = columns(got), columns(want)
    assert list(got) == list(want)
    for name in want:
        assert got[name] == want[name], name


@pytest.fixture
def read(photoz, tmp_path):
    def through_parquet(*arguments):
        photoz("convert", *arguments, "-o", tmp_path / "read.parquet")
        return pq.read_table(tmp_path / "read.parquet")

    return through_parquet


def test_every_published_file_is_covered(data):
    names = {f"as_published/{path.name}" for path in (data / "as_published").iterdir()}
    assert names - set(PUBLISHED) == {"as_published/vizier.vot"}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_file_has_astropys_values(name, data, read, photoz, tmp_path):
    options = PUBLISHED[name]
    flags = ["--names", ",".join(options["names"])] if "names" in options else []
    want = Table.read(data / name, **options)
    got = read(data / name, *flags)
    assert_same(got, want)
    for field in got.schema:
        if want[field.name].unit is not None and name.endswith((".fits", ".cat", ".ecsv")):
            assert field.metadata[b"unit"]

    photoz("convert", data / name, *flags, "-o", tmp_path / "again.fits")
    assert_same(Table.read(tmp_path / "again.fits"), want)


def test_astropys_fits_features(read, tmp_path):
    table = Table(
        {
            "u16": np.array([0, 65535, 7], "u2"),
            "u64": np.array([0, 2**64 - 1, 2**63], "u8"),
            "masked": MaskedColumn([1, 2, 3], mask=[False, True, False], dtype="i4"),
            "matrix": np.arange(18, dtype="f4").reshape(3, 2, 3),
            "words": [["a", "bc"], ["def", "g"], ["h", "i"]],
            "ragged": np.array([np.array([1.5]), np.array([2.0, 3.0]), np.array([4.0, 5.0, 6.0])], object),
        }
    )
    other = fits.BinTableHDU.from_columns([fits.Column("bits", "3X", array=np.array([[1, 0, 1]], bool))], name="BITS")
    path = tmp_path / "features.fits.gz"
    fits.HDUList([fits.PrimaryHDU(np.ones((5, 7))), fits.table_to_hdu(table), other]).writeto(path)
    table["matrix"] = table["matrix"].reshape(3, 6)
    assert_same(read(path, "--hdu", 1), table)
    assert read(path, "--hdu", "bits").to_pydict() == {"bits": [[True, False, True]]}


@pytest.mark.parametrize(
    "form",
    ["csv", "tab", "basic", "commented_header", "ecsv", "fixed_width_two_line"],
)
def test_astropys_text_forms(form, read, tmp_path):
    table = Table({"id": [1237671764786807001, 2], "name": ["M31", "NGC_1"], "mag": [19.25, -1e-30]})
    table.write(tmp_path / "table.txt", format=f"ascii.{form}")
    assert_same(read(tmp_path / "table.txt"), table)


GRID = json.dumps([i / 7 for i in range(600)])


@pytest.fixture
def results(tmp_path):
    """Like an enriched catalogue, with its longest text and its first null far past the first batch."""
    rows = 20_000
    table = pa.table(
        {
            "id": pa.array([1237671764786807001 + i for i in range(rows)]),
            "name": ["007"] * (rows - 2) + [None, 'a "long", late name ' * 5 + "end"],
            "n_bands": pa.array([5] * (rows - 1) + [None], pa.int32()),
            "star": [i % 3 == 0 for i in range(rows)],
            "z_phot": pa.array([i / 64 % 4 for i in range(rows - 1)] + [None], pa.float32()),
            "z_quantiles": pa.array([None] + [[0.25, 0.5, 1.0]] * (rows - 1), pa.list_(pa.float32())),
        }
    )
    described = table.schema.field("z_phot").with_metadata(
        {"unit": "mag", "description": "It's the " + "best " * 30 + "z"}
    )
    schema = table.schema.set(4, described).with_metadata({"photoz.z_grid": GRID})
    pq.write_table(table.cast(schema), tmp_path / "results.parquet")
    return pq.read_table(tmp_path / "results.parquet")


@pytest.fixture
def written(photoz, results, tmp_path):
    def convert(name):
        photoz("convert", tmp_path / "results.parquet", "-o", tmp_path / name)
        return tmp_path / name

    return convert


@pytest.mark.parametrize("name", ["out.fits", "out.fits.gz", "out.ecsv"])
def test_astropy_reads_output(name, written, results, read):
    path = written(name)
    table = Table.read(path)
    assert_same(table, results)
    assert table["z_phot"].unit == "mag"
    description = results.schema.field("z_phot").metadata[b"description"].decode()
    if name.endswith("ecsv"):
        assert table["z_phot"].description == description
        assert table.meta["photoz.z_grid"] == GRID
    else:
        with fits.open(path) as units:
            units.verify("exception")
            assert units[1].header["TCOMM5"] == description
            assert json.loads(units[1].header["PHOTOZ"])["metadata"] == {"photoz.z_grid": GRID}
    again = read(path)
    assert again.equals(results)
    assert again.schema.metadata[b"photoz.z_grid"].decode() == GRID


def test_metadata_survives_astropy(written, read, tmp_path):
    Table.read(written("out.fits"))[:10].write(tmp_path / "cut.fits")
    assert read(tmp_path / "cut.fits").schema.metadata[b"photoz.z_grid"].decode() == GRID


def test_pyarrow_and_duckdb_read_output(written, results):
    assert pyarrow.feather.read_table(written("out.feather")).equals(results)
    for path in (written("out.csv"), written("out.tsv"), written("out.csv.gz")):
        delimiter = "\t" if path.suffix == ".tsv" else ","
        by_pyarrow = pyarrow.csv.read_csv(
            path,
            parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter),
            convert_options=pyarrow.csv.ConvertOptions(column_types={"name": pa.string()}),
        )
        lists = pa.array([json.loads(cell or "null") for cell in by_pyarrow["z_quantiles"].to_pylist()])
        assert_same(by_pyarrow.set_column(5, "z_quantiles", lists), results)
        by_duckdb = duckdb.sql(f"select * replace (z_quantiles::float[] as z_quantiles) from '{path}'")
        assert_same(by_duckdb.to_arrow_table(), results)


def test_other_arrow_types_keep_their_values_as_text(photoz, tmp_path):
    table = pa.table(
        {
            "time": pa.array([datetime.datetime(2024, 2, 29, 1, 2, 3, 456789)], pa.timestamp("us")),
            "big": pa.array([decimal.Decimal("123456789012345678901234567890")], pa.decimal128(38, 0)),
            "label": pa.array(["x"]).dictionary_encode(),
            "large": pa.array(["y"], pa.large_string()),
            "bytes": pa.array([b"z"], pa.binary(1)),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    photoz("convert", tmp_path / "in.parquet", "-o", tmp_path / "out.fits")
    time, *rest = (column[0] for column in columns(Table.read(tmp_path / "out.fits")).values())
    assert datetime.datetime.fromisoformat(time).replace(tzinfo=None) == table["time"][0].as_py()
    assert rest == ["123456789012345678901234567890", "x", "y", "z"]


def test_pipe(binary):
    content = b"id,mag\n" + b"007,19\n" * 100_000 + b"008,19.5\n"
    done = subprocess.run(
        [binary, "convert", "-", "-o", "-"], input=gzip.compress(content), capture_output=True, check=True
    )
    assert done.stdout == content.replace(b"19\n", b"19.0\n")
