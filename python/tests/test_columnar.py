"""Parquet and Arrow IPC from pyarrow, pandas, Polars and DuckDB keep their values through photoz."""

import datetime as dt
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

WHEN = dt.datetime(2025, 6, 23, 15, 0, 1)
TEXT = ["007", None, "", "longer than twelve bytes: µJy"]
LISTS = [[1.5, None], None, [], [2.5]]
COLUMNS = {
    "null": pa.nulls(4),
    "bool": pa.array([True, None, False, True]),
    **{
        name: pa.array([np.iinfo(name).min, None, 0, np.iinfo(name).max], name)
        for name in ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
    },
    **{name: pa.array([1.5, None, float("inf"), -0.0], name) for name in ["float16", "float32", "float64"]},
    **{
        name: pa.array(TEXT, getattr(pa, name)())
        for name in ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"]
    },
    "fixed_binary": pa.array([b"ab", None, b"\0\0", b"cd"], pa.binary(2)),
    "dictionary": pa.array(TEXT).dictionary_encode(),
    "dictionary_int": pa.array([5, None, 5, 7]).dictionary_encode(),
    **{
        f"decimal{bits}": pa.array(
            [Decimal("-1.25"), None, Decimal(0), Decimal("9" * (digits - 2))], getattr(pa, f"decimal{bits}")(digits, 2)
        )
        for bits, digits in [(32, 9), (64, 18), (128, 38), (256, 50)]
    },
    **{
        f"timestamp_{unit}": pa.array([WHEN, None, WHEN, dt.datetime(1960, 1, 1)], pa.timestamp(unit))
        for unit in ["s", "ms", "us", "ns"]
    },
    **{
        f"zoned_{unit}": pa.array([WHEN, None, WHEN, WHEN], pa.timestamp(unit, "America/Santiago"))
        for unit in ["s", "us"]
    },
    **{name: pa.array([WHEN.date(), None, dt.date(1900, 1, 1), WHEN.date()], name) for name in ["date32", "date64"]},
    **{
        name: pa.array([WHEN.time(), None, dt.time(), WHEN.time()], name)
        for name in ["time32[s]", "time32[ms]", "time64[us]", "time64[ns]"]
    },
    **{
        f"duration_{unit}": pa.array(
            [dt.timedelta(seconds=30), None, dt.timedelta(), dt.timedelta(-1)], pa.duration(unit)
        )
        for unit in ["s", "us"]
    },
    **{name: pa.array(LISTS, getattr(pa, name)(pa.float32())) for name in ["list_", "large_list", "list_view"]},
    "fixed_list": pa.array([[1, 2], [5, None], [0, 0], [3, 4]], pa.list_(pa.float64(), 2)),
    "list_of_durations": pa.array([[dt.timedelta(1)], None, [], [None]]),
    "list_of_labels": pa.array([["a"], None, [], ["b", None, "a"]], pa.list_(pa.dictionary(pa.int32(), pa.string()))),
    "list_of_null": pa.array([[None], None, [], [None, None]]),
    "list_of_lists": pa.array([[["a"], None], None, [[]], [["b", None]]]),
    "struct": pa.array([{"a": 1, "b": ["x"]}, None, {"a": None, "b": None}, {"a": 2, "b": []}]),
    "map": pa.array([[("a", 1)], None, [], [("b", None)]], pa.map_(pa.string(), pa.int32())),
    "uuid": pa.array([uuid.UUID(int=7).bytes, None, bytes(16), bytes(16)], pa.uuid()),
    "json": pa.array(['{"a":1}', None, "[]", "1"], pa.json_()),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(16.0).reshape(4, 2, 2)),
}
OUTPUTS = pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])


def read(path):
    table = pq.read_table(path) if path.suffix == ".parquet" else feather.read_table(path)
    table.validate(full=True)
    return table


@pytest.fixture
def convert(photoz):
    def run(source, output):
        photoz("convert", source, "-o", source.with_name(output))
        return source.with_name(output)

    return run


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


@OUTPUTS
@pytest.mark.parametrize("write", [pq.write_table, write_stream])
@pytest.mark.parametrize("name", COLUMNS)
def test_every_pyarrow_type(convert, tmp_path, name, write, output):
    table = pa.table({"x": COLUMNS[name]})
    write(table, tmp_path / "in")
    assert read(convert(tmp_path / "in", output)).to_pylist() == table.to_pylist()


@OUTPUTS
def test_layouts_that_only_ipc_has(convert, tmp_path, output):
    def batch(labels):
        return pa.record_batch(
            {
                "label": pa.array(labels).dictionary_encode(),
                "vector": pa.array([[1, 2], None, [3, 4]], pa.list_(pa.float32(), 2)),
                "runs": pa.RunEndEncodedArray.from_arrays([2, 3], [None, 1.5]),
            }
        )

    table = pa.Table.from_batches([batch(["a", "b", "a"]), batch(["c", None, "a"])])
    write_stream(table, tmp_path / "in")
    assert read(convert(tmp_path / "in", output)).to_pylist() == table.to_pylist()


def catalogue(rows=30_000):
    random = np.random.default_rng(1)
    missing = random.random(rows) < 0.1
    quantiles = pa.FixedSizeListArray.from_arrays(random.random(rows * 19, np.float32), 19).to_pylist()
    return pa.table(
        {
            "id": 1237645879551066262 + np.arange(rows),
            "name": [f"{i:08d}" for i in range(rows)],
            "mag": pa.array(random.normal(20, 1, rows), mask=missing),
            "flag": random.random(rows) < 0.5,
            "type": pa.array(random.choice(["E", "Sbc", "Scd"], rows), mask=missing),
            "empty": pa.nulls(rows, pa.string()),
            "small": random.integers(0, 5, rows, np.int16),
            "quantiles": pa.array(
                [None if gone else q for gone, q in zip(missing, quantiles, strict=True)], pa.list_(pa.float32())
            ),
        }
    )


CATALOGUE = catalogue()


def by_duckdb(options):
    return lambda table, path: duckdb.from_arrow(table).query("t", f"copy t to '{path}' (format parquet{options})")


WRITERS = {
    **{
        codec: lambda t, p, codec=codec: pq.write_table(t, p, compression=codec)
        for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
    },
    "pages v2": lambda t, p: pq.write_table(t, p, data_page_version="2.0", row_group_size=7001, write_page_index=True),
    "delta": lambda t, p: pq.write_table(
        t,
        p,
        use_dictionary=False,
        column_encoding={
            "id": "DELTA_BINARY_PACKED",
            "name": "DELTA_BYTE_ARRAY",
            "type": "DELTA_LENGTH_BYTE_ARRAY",
            "mag": "BYTE_STREAM_SPLIT",
        },
    ),
    "no arrow schema": lambda t, p: pq.write_table(t, p, store_schema=False, use_compliant_nested_type=False),
    "feather": feather.write_feather,
    "feather zstd": lambda t, p: feather.write_feather(t, p, compression="zstd", chunksize=999),
    "duckdb": by_duckdb(""),
    "duckdb v2": by_duckdb(", parquet_version v2, compression zstd"),
    "polars": lambda t, p: pl.from_arrow(t).write_parquet(p),
    "polars file": lambda t, p: pl.from_arrow(t).write_ipc(p, compression="lz4"),
    "polars stream": lambda t, p: pl.from_arrow(t).write_ipc_stream(p),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_writer_and_encoding(convert, tmp_path, writer):
    WRITERS[writer](CATALOGUE, tmp_path / "in")
    assert read(convert(tmp_path / "in", "out.parquet")).cast(CATALOGUE.schema).equals(CATALOGUE)


def test_readers_agree_and_metadata_survives(convert, tmp_path):
    table = pa.concat_tables([CATALOGUE] * 10)  # several row groups
    schema = table.schema.set(2, table.field("mag").with_metadata({"unit": "mag"})).with_metadata(
        {"photoz.flags": '{"a": 1}'}
    )
    pq.write_table(table.cast(schema), tmp_path / "in")
    parquet, arrow = convert(tmp_path / "in", "out.parquet"), convert(tmp_path / "in", "out.arrow")
    assert pq.read_metadata(parquet).num_row_groups > 1
    for path in parquet, arrow:
        assert read(path).schema.metadata.items() >= schema.metadata.items()
        assert read(path).field("mag").metadata == {b"unit": b"mag"}
        assert read(path).equals(table)
    assert pl.read_parquet(parquet).equals(pl.from_arrow(table))
    assert pl.read_ipc(arrow).equals(pl.from_arrow(table))
    assert pl.read_parquet_metadata(parquet)["photoz.flags"] == '{"a": 1}'
    assert pa.table(duckdb.read_parquet(str(parquet))).cast(table.schema).equals(table)
    assert (b"photoz.flags", b'{"a": 1}') in duckdb.sql(
        f"select key, value from parquet_kv_metadata('{parquet}')"
    ).fetchall()
    # A filter trusts the statistics.
    brightest = table["mag"].to_pandas().min()
    assert duckdb.execute(f"select count(*) from '{parquet}' where mag <= ?", [brightest]).fetchall() == [(10,)]


@OUTPUTS
@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_polars_types(convert, tmp_path, write, output):
    frame = pl.DataFrame(
        {
            "category": pl.Series(["b", None, "a"], dtype=pl.Categorical),
            "enum": pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a"])),
            "array": pl.Series([[1, 2], None, [3, 4]], dtype=pl.Array(pl.Float32, 2)),
            "struct": [{"s": "a"}, None, {"s": None}],
            "texts": [["a"], None, []],
            "null": [None] * 3,
            "when": pl.Series([WHEN, None, WHEN]).dt.replace_time_zone("UTC"),
            "span": [dt.timedelta(1), None, dt.timedelta()],
            "decimal": [Decimal("1.25"), None, Decimal("-3.00")],
        }
    )
    getattr(frame, write)(tmp_path / "in")
    path = convert(tmp_path / "in", output)
    assert (pl.read_parquet if path.suffix == ".parquet" else pl.read_ipc)(path).to_dicts() == frame.to_dicts()


@OUTPUTS
@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
def test_pandas_types(convert, tmp_path, write, output):
    frame = pd.DataFrame(
        {
            "category": pd.Categorical(["b", None, "a"]),
            "count": pd.array([1, None, 2**62 + 1], "Int64"),
            "when": pd.to_datetime([WHEN, None, WHEN], utc=True),
            "text": ["a", None, "b"],
        },
        index=pd.Index([7, 8, 10], name="id"),
    )
    getattr(frame, write)(tmp_path / "in")
    back = read(convert(tmp_path / "in", output)).to_pandas()
    pd.testing.assert_frame_equal(back.astype({"category": "category"}), frame)


@pytest.mark.parametrize(
    "value",
    [
        "12345678901234567890::hugeint",
        "1.25::decimal(4, 2)",
        "1.25::decimal(18, 2)",
        "uuid '00000000-0000-0000-0000-000000000007'",
        "timestamptz '2025-06-23 15:00:01+00'",
        "timestamp_ns '2025-06-23 15:00:01'",
        "time '15:00:01'",
        "'b'::enum('a', 'b')",
        "'{}'::json",
        "map {'a': [1]}",
        "[1, 2]::float[]",
        "{'a': {'b': 1}}",
        "null",
        "interval 3 day",
    ],
)
def test_duckdb_types(convert, tmp_path, value):
    duckdb.sql(f"copy (select {value} as x union all select null) to '{tmp_path / 'in.parquet'}'")
    before, after = tmp_path / "in.parquet", convert(tmp_path / "in.parquet", "out.parquet")
    assert read(after).to_pylist() == read(before).to_pylist()


def test_column_that_parquet_cannot_hold(photoz, tmp_path):
    write_stream(pa.table({"x": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])}), tmp_path / "in")
    done = photoz("convert", tmp_path / "in", "-o", tmp_path / "out.parquet", check=False)
    assert done.returncode == 1
    assert '"x"' in done.stderr
    assert "--keep" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("dictionary", [False, True])
def test_page_checksums(photoz, convert, tmp_path, version, dictionary):
    table, path = pa.table({"id": [1, 2, None], "g": [18.25, 19.5, None]}), tmp_path / "in.parquet"
    options = {"write_page_checksum": True, "data_page_version": version, "use_dictionary": dictionary}
    for compression in ["snappy", "zstd", "none"]:
        pq.write_table(table, path, compression=compression, write_statistics=False, **options)
        assert read(convert(path, "out.parquet")).equals(table)
    path.write_bytes(path.read_bytes().replace(np.float64(18.25).tobytes(), np.float64(18.75).tobytes()))
    done = photoz("convert", path, "-o", "-", check=False)
    assert done.returncode == 1
    assert 'column "g"' in done.stderr
    assert "checksum" in done.stderr


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_delta_encodings(convert, tmp_path, version, encoding):
    rows = range(3000)
    table = pa.table(
        {
            "id": [i**3 for i in rows],
            "name": [f"J{i * i}" if i % 7 else None for i in rows],
            "none": pa.array([None] * len(rows), pa.string()),
            "tags": [[f"tag {k}" for k in range(i % 3)] for i in rows],
        }
    )
    encodings = {"id": "DELTA_BINARY_PACKED", "name": encoding, "none": encoding, "tags.list.element": encoding}
    options = {"data_page_version": version, "data_page_size": 2000, "use_dictionary": False}
    pq.write_table(table, tmp_path / "in.parquet", column_encoding=encodings, **options)
    assert read(convert(tmp_path / "in.parquet", "out.parquet")).to_pylist() == table.to_pylist()


@pytest.mark.parametrize("writer", ["pyarrow", "pandas", "polars", "duckdb"])
def test_hive_keys(convert, tmp_path, writer):
    table = pa.table({"id": [1, 2, 3, 4], "tract": [5, 5, 12, None], "field": ["a b", "c/d", "a b", "µ"]})
    keys, folder = ["tract", "field"], tmp_path / "set"
    if writer == "pyarrow":
        pq.write_to_dataset(table, folder, keys)
    elif writer == "pandas":
        table.to_pandas().astype({"tract": "Int64"}).to_parquet(folder, partition_cols=keys, index=False)
    elif writer == "polars":
        pl.from_arrow(table).write_parquet(folder, partition_by=keys)
    else:
        how = "format parquet, parquet_version v2, partition_by (tract, field)"
        duckdb.from_arrow(table).query("rows_in", f"copy rows_in to '{folder}' ({how})")
    assert read(convert(folder, "out.parquet")).sort_by("id").to_pylist() == table.to_pylist()
