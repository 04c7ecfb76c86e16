"""The Python package gives the command's answers, in each kind of table."""

import json
import pickle

import astropy.units as u
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, QTable, Table

import photoz

QUICK = {"survey": "sdss", "epochs": 2, "compact": True}


@pytest.fixture(scope="module")
def model(command):
    return photoz.load("sdss")


@pytest.fixture(scope="module")
def galaxies(mock):
    """Row 1 lacks a band, and row 2 has none."""
    table = pq.read_table(mock)
    rows = np.arange(len(table))
    for band in "ugriz":
        name = f"mag_{band}"
        holed = pa.array(table[name].to_numpy(), mask=(rows == 2) | ((rows == 1) & (band == "g")))
        table = table.set_column(table.schema.get_field_index(name), table.field(name).with_nullable(True), holed)
    return table


@pytest.fixture(scope="module")
def by_command(command, tmp_path_factory):
    def estimate(table, *flags):
        folder = tmp_path_factory.mktemp("command")
        pq.write_table(table, folder / "in.parquet")
        command("estimate", folder / "in.parquet", "--model", "sdss", *flags, "-o", folder / "out.arrow")
        return pa.ipc.open_file(folder / "out.arrow").read_all()

    return estimate


@pytest.fixture(scope="module")
def wanted(galaxies, by_command):
    return by_command(galaxies, "--pdf")


def test_pyarrow_has_the_commands_bits_and_metadata(model, galaxies, wanted):
    result = model.estimate(galaxies, pdf=True)
    assert result.equals(wanted)
    assert result.schema.metadata.items() <= wanted.schema.metadata.items() | galaxies.schema.metadata.items()
    assert result.schema.metadata[b"photoz.z_grid"] == wanted.schema.metadata[b"photoz.z_grid"]
    assert result.field("z_phot").metadata == wanted.field("z_phot").metadata
    ragged = pa.concat_tables([galaxies[:5], galaxies[5:5], galaxies[5:4500], galaxies[4500:]])
    assert model.estimate(ragged, pdf=True, workers=1).equals(wanted)
    assert model.estimate(galaxies[7:20].to_batches()[0], pdf=True).equals(
        wanted[7:20].combine_chunks().to_batches()[0]
    )


def test_keywords_are_the_flags(model, galaxies, by_command, tmp_path):
    few = galaxies[:200]
    flags = ["--keep", "id", "--zero-point", "g=0.05", "--missing-band", "u", "--noise-draws", 3]
    options = {"keep": ["id"], "zero_point": {"g": 0.05}, "missing_band": "u", "noise_draws": np.int64(3)}
    assert model.estimate(few, **options, pdf=False, unit=None).equals(by_command(few, *flags))
    assert model.estimate(few, keep=[]).column_names[0] == "z_phot"
    odd = few.append_column('a,"b"', few["id"])
    assert model.estimate(odd, keep=['a,"b"']).column_names[0] == 'a,"b"'
    assert "z_pdf" in photoz.keywords("estimate")["pdf"]
    with pytest.raises(TypeError, match="did you mean 'noise_draws'"):
        model.estimate(few, noise_draw=3)
    settings = tmp_path / "photoz.yaml"
    for text, has_pdf in (("estimate: {pdf: true, output: x.csv}", True), ("pdf: false", False)):
        settings.write_text(text)
        assert ("z_pdf" in model.estimate(few, config=settings).column_names) == has_pdf


def test_more_settings_than_a_child_keeps_ready(model, galaxies):
    def redshift(shift):
        return model.estimate(galaxies[:1], zero_point={"g": shift / 50})["z_phot"][0].as_py()

    first = [redshift(shift) for shift in range(11)]
    assert len(set(first)) == 11
    assert [redshift(shift) for shift in reversed(range(11))] == first[::-1]


def test_pandas_keeps_its_index_and_columns(model, galaxies, wanted, tmp_path):
    frame = galaxies.to_pandas()
    frame.index = pd.MultiIndex.from_arrays([np.arange(len(frame)) // 3, ["a"] * len(frame)], names=["tract", None])
    frame["mag_r"] = frame["mag_r"].astype("Float32")
    frame["mag_i"] = frame["mag_i"].astype(">f4")
    frame["anything"] = [{1}, "two", 3.0] * (len(frame) // 3)
    frame[7] = pd.Categorical(["x", "y"] * (len(frame) // 2))
    frame.attrs["origin"] = "mine"
    columns = list(frame.columns)
    result = model.estimate(frame, pdf=True)
    assert list(frame.columns) == columns
    assert result.index.equals(frame.index)
    assert result.index.names == frame.index.names
    assert result.dtypes[columns].equals(frame.dtypes)
    assert result["anything"].iloc[0] is frame["anything"].iloc[0]
    assert result.attrs["origin"] == "mine"
    for name in wanted.column_names[galaxies.num_columns :]:
        assert (
            pa.Table.from_pandas(result[[name]], preserve_index=False)[name]
            .cast(wanted[name].type)
            .equals(wanted[name])
        ), name

    plain = model.estimate(galaxies[:50].to_pandas(), pdf=True)
    assert plain.dtypes["z_phot":].equals(result.dtypes["z_phot":].set_axis(plain.dtypes["z_phot":].index))
    result.iloc[0, -1] = "mine"
    plain.loc[0, "z_phot"] = 9
    plain.to_parquet(tmp_path / "plain.parquet")
    assert pd.read_parquet(tmp_path / "plain.parquet")["z_phot"][0] == 9
    backed = model.estimate(galaxies[:50].to_pandas(types_mapper=pd.ArrowDtype), keep="id")
    assert backed["z_phot"].dtype == pd.ArrowDtype(pa.float32())


def test_pandas_lists_survive_ordinary_work(model, galaxies, wanted, tmp_path):
    result = model.estimate(galaxies[:50].to_pandas()).dropna(subset="z_phot").sort_values("z_phot")
    result = pd.concat([result[:9], result[9:].copy()]).merge(result[["id"]]).sort_values("id")
    result = pickle.loads(pickle.dumps(result))
    quantiles = wanted["z_quantiles"][:50].drop_null().to_pylist()
    assert result["z_quantiles"].list[3].tolist() == [row[3] for row in quantiles]
    assert "z_quantiles" in result.dtypes.to_string()
    assert "photoz_model" in result.to_string()
    result.to_csv(tmp_path / "x.csv")
    result.to_parquet(tmp_path / "x.parquet")
    for frame in (result, pd.read_parquet(tmp_path / "x.parquet")):
        assert np.stack(frame["z_quantiles"]).tolist() == quantiles


def test_polars(model, galaxies, wanted):
    frame = pl.from_arrow(galaxies).with_columns(big=pl.lit(2**100, pl.Int128), kind=pl.lit("a", pl.Categorical))
    result = model.estimate(frame, pdf=True)
    assert result.drop("big", "kind").equals(pl.from_arrow(wanted))
    assert result["big"][0] == 2**100


@pytest.mark.parametrize("kind", [Table, QTable])
def test_astropy_keeps_units_and_masks(model, galaxies, by_command, kind):
    table, fields, columns = kind(meta={"origin": "mine"}), [], []
    for band in "ugriz":
        flux = 10 ** (0.4 * (31.4 - galaxies[f"mag_{band}"].to_numpy()[:100].astype(float)))
        for name, values in ((f"flux_{band}", flux), (f"flux_err_{band}", 0.03 * flux)):
            # What lies under the mask would give another redshift.
            table[name] = MaskedColumn(np.nan_to_num(values, nan=5e4).astype(">f8"), mask=np.isnan(values), unit=u.nJy)
            fields.append(pa.field(name, pa.float64(), metadata={"unit": "nJy"}))
            columns.append(pa.array(values, from_pandas=True))
    table["position"] = SkyCoord(np.arange(100), np.zeros(100), unit="deg")
    wanted = by_command(pa.Table.from_arrays(columns, schema=pa.schema(fields)))

    result = model.estimate(table)
    assert type(result) is kind
    assert "z_phot" not in table.colnames
    assert (result["flux_g"].unit, result["flux_g"].mask[1], result.meta["origin"]) == (u.nJy, True, "mine")
    assert isinstance(result["position"], SkyCoord)
    assert result["z_phot"].tolist() == wanted["z_phot"].to_pylist()
    assert result["sed_type"].tolist() == wanted["sed_type"].to_pylist()
    assert result["z_quantiles"].mask[2].all()
    assert result["z_quantiles"][3].tolist() == wanted["z_quantiles"][3].as_py()
    assert result["z_phot"].description == wanted.field("z_phot").metadata[b"description"].decode()
    assert photoz.evaluate(result)["rows"] == 100


def test_masks_that_astropy_declared_in_a_parquet_file(model, galaxies, wanted, tmp_path):
    table = Table(
        {name: galaxies[name].fill_null(17).to_numpy()[:2] for name in galaxies.column_names if "mag" in name}
    )
    table["mag_g"] = MaskedColumn(table["mag_g"], mask=[False, True])
    table.write(tmp_path / "masked.parquet")
    stored = pq.read_table(tmp_path / "masked.parquet")
    assert "mag_g.mask" in stored.column_names
    assert model.estimate(stored)["photoz_flags"][1].as_py() & 1


def test_a_dict_a_path_and_no_rows(model, galaxies, mock, wanted):
    arrays = {name: galaxies[name].to_numpy()[:9] for name in galaxies.column_names}
    assert model.estimate(arrays)["z_phot"].tolist() == wanted["z_phot"][:9].to_pylist()
    assert model.estimate(mock)["z_phot"][3:].equals(wanted["z_phot"][3:])
    assert model.estimate(galaxies[:0], pdf=True).schema.equals(wanted.schema)
    assert model.estimate(galaxies[:0].to_pandas())["z_phot"].dtype == np.float32
    with pytest.raises(TypeError, match="expected a table"):
        model.estimate([1, 2])


def test_errors_have_the_commands_message(model, galaxies, command, tmp_path):
    fluxes = pa.table({name: np.full(9000, 3e4) for name in galaxies.column_names if "mag" in name})
    for table in (galaxies.drop_columns("mag_g"), galaxies.append_column("z_phot", galaxies["id"]), fluxes):
        pq.write_table(table, tmp_path / "in.parquet")
        refused = command("estimate", "in.parquet", "--model", "sdss", "-o", "out.csv", cwd=tmp_path, check=False)
        with pytest.raises(photoz.PhotozError) as caught:
            model.estimate(table)
        assert refused.stderr == f"photoz: in.parquet: {caught.value}\n"
    with pytest.raises(photoz.PhotozError, match=r"^spectra: .*z_spec"):
        photoz.train(galaxies.drop_columns("z_spec"), **QUICK)
    with pytest.raises(photoz.PhotozError, match='did you mean "sdss"'):
        photoz.load("sdds")
    with pytest.raises(photoz.PhotozError, match="--seed: .*a whole number"):
        photoz.train(galaxies, seed=1.5)
    assert len(model.estimate(galaxies[:3])) == 3


def test_training_gives_the_commands_model(galaxies, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(galaxies[:300], "spectra.parquet")
    pq.write_table(galaxies[300:900], "target.parquet")
    flags = ["--survey", "sdss", "--epochs", 2, "--compact", "--note", "<b>", "--target", "target.parquet"]
    command("train", "spectra.parquet", *flags, "-o", "command.model")
    halves = [galaxies[:100].to_pandas(), pl.from_arrow(galaxies[100:300])]
    model = photoz.train(halves, **QUICK, note="<b>", target=galaxies[300:900])
    model.save("python.model")
    assert (tmp_path / "python.model").read_bytes() == (tmp_path / "command.model").read_bytes()
    assert photoz.load("python.model").id == pickle.loads(pickle.dumps(model)).id == model.card["id"]
    assert model.card == json.loads(command("inspect", "command.model", "--json").stdout)
    assert "&lt;b&gt;" in model._repr_html_()


def test_evaluate_gives_the_commands_scores(model, galaxies, wanted, command, tmp_path):
    pq.write_table(wanted, tmp_path / "results.parquet")
    scores = json.loads(command("evaluate", tmp_path / "results.parquet", "--json").stdout)
    for table in (galaxies, galaxies.to_pandas(), pl.from_arrow(galaxies)):
        assert photoz.evaluate(model.estimate(table, pdf=True)) == scores
    report = photoz.evaluate(tmp_path / "results.parquet", report=tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == report.html
    assert report._repr_html_().count("<") == 2


def test_nz_gives_the_commands_bins(model, galaxies, command, tmp_path):
    pq.write_table(galaxies[:500], tmp_path / "spectra.parquet")
    pq.write_table(galaxies[500:2000], tmp_path / "galaxies.parquet")
    flags = ["--model", "sdss", "--spectra", "spectra.parquet", "--bins", "0,0.1,3,4", "-o", "nz.parquet", "--json"]
    printed = command("nz", "galaxies.parquet", *flags, cwd=tmp_path).stdout
    options = {"spectra": galaxies[:500].to_pandas(), "bins": np.array([0, 0.1, 3, 4])}
    with pytest.warns(UserWarning, match="bin"):  # the last is empty
        found = photoz.nz(galaxies[500:2000], model=model, **options, samples=tmp_path / "samples.csv")
    assert found == json.loads(printed)
    assert found.table.equals(pq.read_table(tmp_path / "nz.parquet"))
    assert (tmp_path / "samples.csv").exists()


def test_explain_finds_ids_in_an_index(model, galaxies, wanted):
    frame = galaxies[:20].to_pandas().set_index("id")
    page = model.explain(frame, ids=[frame.index[5]])
    assert f"{wanted['z_phot'][5].as_py():.3f}" in page.html
    assert len(page["objects"]) == 1


def test_progress_is_shown_only_where_wanted(model, galaxies, capsys):
    model.estimate(galaxies)
    assert capsys.readouterr().err == ""
    model.estimate(galaxies, progress=True)
    photoz.train(galaxies[:500], **{**QUICK, "epochs": 30}, progress=True)
    shown = capsys.readouterr().err
    assert "4096/9000" in shown
    assert "training" in shown
