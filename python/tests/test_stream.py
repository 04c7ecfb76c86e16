"""The Kafka commands beside Python's clients, and their export in pyarrow, DuckDB and Polars."""

import http.client
import io
import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from astropy.table import Column, MaskedColumn, Table
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def brokers(binary):
    if given := os.environ.get("TEST_KAFKA_BROKERS"):
        yield given
        return
    with subprocess.Popen([binary, "broker", "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True) as broker:
        try:
            yield broker.stderr.readline().split()[-1].rstrip(".")
        finally:
            broker.terminate()


@pytest.fixture
def topic(brokers):
    name = uuid.uuid4().hex
    admin = AdminClient({"bootstrap.servers": brokers})
    admin.create_topics([NewTopic(name, 2, 1)])[name].result(60)
    return name


@pytest.fixture(scope="module")
def catalogue(photoz, tmp_path_factory):
    path = tmp_path_factory.mktemp("stream") / "mock.parquet"
    photoz("simulate", "--survey", "sdss", "--rows", 3000, "-o", path)
    return path


@pytest.fixture(scope="module")
def estimated(photoz, catalogue):
    path = catalogue.with_name("estimated.parquet")
    photoz("estimate", catalogue, "--model", "sdss", "-o", path)
    return pq.read_table(path)


@pytest.fixture
def serve(photoz, brokers, topic):
    return lambda *more: photoz(
        "serve", "--model", "sdss", "--brokers", brokers, "--in", topic, "--out", f"{topic}.z", "--drain", *more
    )


@pytest.fixture
def export(photoz, brokers, topic, tmp_path):
    def run(*more):
        photoz("export", "--brokers", brokers, "--topic", f"{topic}.z", "-o", tmp_path / "release", "--drain", *more)
        return tmp_path / "release"

    return run


def python(script, *args):
    command = [sys.executable, HERE / script, *args]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


def test_producer_to_export_in_every_reader(brokers, topic, catalogue, estimated, serve, export):
    python("producer.py", brokers, topic, catalogue)
    serve()
    serve("--group", topic, "--keep", "id")
    release = export("--file-bytes", 100_000)

    first, sibling = sorted((pq.read_table(release), pq.read_table(f"{release}-2")), key=lambda t: -t.num_columns)
    assert first.sort_by("id").equals(estimated)
    assert first.schema.metadata[b"photoz.flags"] == estimated.schema.metadata[b"photoz.flags"]
    assert sibling.sort_by("id").equals(estimated.select(sibling.column_names))

    files = str(release / "*.parquet")
    expected = list(zip(estimated["id"].to_pylist(), estimated["z_phot"].to_pylist(), strict=True))
    assert duckdb.execute("select id, z_phot from read_parquet(?) order by id", [files]).fetchall() == expected
    assert pl.read_parquet(files).select("id", "z_phot").sort("id").rows() == expected


def test_consumer_drops_replays(photoz, brokers, topic, catalogue, estimated, serve):
    for rows in (700, 1100):
        photoz("publish", catalogue, "--brokers", brokers, "--topic", topic, "--message-rows", rows)
    assert "6000 rows" in serve().stderr
    printed = sorted((int(i), z) for i, z in map(str.split, python("consumer.py", brokers, f"{topic}.z").splitlines()))
    assert printed == [(row["id"], str(row["z_phot"])) for row in estimated.select(["id", "z_phot"]).to_pylist()]


def test_polars_messages_to_an_arrow_export(brokers, topic, catalogue, estimated, serve, export):
    producer = Producer({"bootstrap.servers": brokers})
    frames = pl.read_parquet(catalogue).iter_slices(1000)
    for frame, compression in zip(frames, ("uncompressed", "lz4", "zstd"), strict=True):
        value = io.BytesIO()
        frame.write_ipc_stream(value, compression=compression)
        producer.produce(topic, value.getvalue())
    assert producer.flush(60) == 0
    serve()
    exported = ds.dataset(export("--file-format", "arrow"), format="arrow").to_table().sort_by("id")
    assert exported["z_phot"].equals(estimated["z_phot"])
    assert exported["sed_true"].cast(pa.string()).equals(estimated["sed_true"])


def send(brokers, topic, tables_and_keys):
    producer = Producer({"bootstrap.servers": brokers})
    for table, key in tables_and_keys:
        value = io.BytesIO()
        with pa.ipc.new_stream(value, table.schema) as stream:
            stream.write_table(table, max_chunksize=70)
        producer.produce(topic, value.getvalue(), key)
    assert producer.flush(60) == 0


@pytest.mark.parametrize(
    ("kind", "encode", "decoded"),
    [("text", "é{}".format, "é{}".format), ("int64", lambda i: (-i).to_bytes(8, signed=True), lambda i: -i)],
)
def test_alerts_join_back_by_their_keys(brokers, topic, catalogue, estimated, serve, export, kind, encode, decoded):
    rows = pq.read_table(catalogue)[:200]
    alerts = pa.table({"night": [7] * 200, "object": rows.to_struct_array()})
    keyed = [(alerts[i : i + 1], encode(i)) for i in range(199)]
    send(brokers, topic, [*keyed, (alerts[199:], None), (alerts[:1], b"\xff")])
    assert "1 bad" in serve("--key-column", "alert", "--key-type", kind, "--keep", "night").stderr
    result = pq.read_table(export())
    want = dict(zip([*map(decoded, range(199)), None], estimated["z_phot"].to_pylist(), strict=False))
    assert len(result) == 200
    assert dict(zip(result["alert"].to_pylist(), result["z_phot"].to_pylist(), strict=True)) == want


def test_astropy_s_masks_and_units_in_messages(photoz, brokers, topic, catalogue, serve, export, tmp_path):
    rows, table = pq.read_table(catalogue)[:200].to_pandas(), Table()
    table["id"], hidden = rows["id"].to_numpy(), rows["id"].to_numpy() % 5 == 0
    for band in "ugriz":
        flux = 10 ** (-0.4 * (rows[f"mag_{band}"].to_numpy("f8") - 31.4))
        table[f"flux_{band}"] = MaskedColumn(flux, unit="nJy", mask=hidden & (band == "g"))
        table[f"flux_err_{band}"] = Column(flux * rows[f"mag_err_{band}"].to_numpy() / 1085.7, unit="uJy")
    table.write(tmp_path / "table.parquet")
    stored = pq.read_table(tmp_path / "table.parquet")
    assert "flux_g.mask" in stored.column_names
    send(brokers, topic, [(stored[:150], None), (stored[150:], None)])
    serve()
    result = pq.read_table(export()).sort_by("id")
    assert "flux_g.mask" not in result.column_names
    assert result["flux_g"].is_null().to_pylist() == hidden.tolist()
    assert result.schema.field("flux_err_r").metadata[b"unit"] == b"uJy"
    photoz("estimate", tmp_path / "table.parquet", "--model", "sdss", "-o", tmp_path / "z.parquet")
    assert result.equals(pq.read_table(tmp_path / "z.parquet"))


@pytest.mark.parametrize("name", ["row", None])
def test_pandas_range_index_in_messages(brokers, topic, catalogue, serve, export, name):
    frame = pq.read_table(catalogue)[:300].to_pandas().rename_axis(name)
    send(brokers, topic, [(pa.Table.from_pandas(frame[i : i + 100]), None) for i in (0, 100, 200)])
    serve()
    result = pq.read_table(export()).sort_by("id")
    assert len(result) == 300
    if name:
        assert result[name].to_pylist() == list(range(300))


def scrape(address):
    connection = http.client.HTTPConnection(address, timeout=30)
    connection.request("GET", "/metrics")
    lines = connection.getresponse().read().decode().splitlines()
    connection.close()
    return {name: float(value) for name, value in (line.split() for line in lines if line.startswith("photoz_"))}


@pytest.mark.parametrize(("error", "low", "high"), [(0, -0.01, 0.01), (0.1, 0.04, 0.1)])
def test_zero_point_error_shows_in_the_metrics(binary, photoz, brokers, topic, data, tmp_path, error, low, high):
    galaxies = pl.read_parquet(data / "sdss" / "test.parquet").with_columns(pl.col("mag_r") + error)
    galaxies.write_parquet(tmp_path / "shifted.parquet")
    photoz("publish", tmp_path / "shifted.parquet", "--brokers", brokers, "--topic", topic, "--message-rows", 10_000)
    model = tmp_path / "alike.model"
    photoz("train", data / "sdss" / "train.parquet", "--survey", "sdss", "--compact", "--epochs", 5, "-o", model)
    command = [binary, "serve", "--model", model, "--brokers", brokers, "--in", topic, "--out", f"{topic}.z"]
    with subprocess.Popen([*command, "--http", "127.0.0.1:0", "--log-format", "json"], stderr=subprocess.PIPE) as serve:
        try:
            address = json.loads(serve.stderr.readline())["address"]
            for _ in range(600):
                if (metrics := scrape(address))["photoz_rows_total"] == len(galaxies):
                    break
                time.sleep(0.1)
        finally:
            serve.terminate()
        assert serve.wait(60) == 0
    rows = metrics['photoz_band_drift_rows_total{band="r"}']
    for reference in ("templates", "training"):
        assert low < metrics[f'photoz_band_drift_mag_sum{{band="r",reference="{reference}"}}'] / rows < high


@pytest.mark.parametrize("script", ["producer.py", "consumer.py"])
def test_the_manual_shows_the_scripts(script):
    assert (HERE / script).read_text() in (HERE.parents[1] / "docs" / "service.md").read_text()
