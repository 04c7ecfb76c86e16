"""photoz as stages of a RAIL pipeline. They need the package pz-rail-base."""

import json
import os
from typing import Any

import numpy as np
import pyarrow as pa
import qp
from rail.core.common_params import SharedParams
from rail.core.enums import DistributionType
from rail.estimation.estimator import CatEstimator
from rail.estimation.informer import CatInformer

from . import Model, PhotozError, keywords, load, train
from ._arrays import is_list
from ._hdf5 import storable
from ._tables import require_rows

__all__ = ["PhotozEstimator", "PhotozInformer"]

# RAIL's names for point estimates.
POINT_ESTIMATES = {"zmode": "z_mode", "zmean": "z_mean", "zmedian": "z_phot"}
# The first chunk fixes the width of text in the output.
TEXT_BYTES = 64
# Keywords that say where the photometry is. Without one, RAIL's bands and err_bands do.
COLUMN_KEYWORDS = {"columns", "error_columns", "ivar_columns", "band_column", "translate"}


def _shared(*names: str) -> dict[str, Any]:
    return {name: SharedParams.copy_param(name) for name in ("bands", "err_bands", "nondetect_val", *names)}


def _keywords(function: str, config: Any) -> dict[str, Any]:
    """A stage's settings that are keywords of the function. Two of those names mean something else to RAIL."""
    return {name: config[name] for name in keywords(function).keys() - {"bands", "config"} if name in config}


def _band_columns(table: pa.Table, config: Any) -> dict[str, tuple[str, str]]:
    """RAIL's columns by band, if the table has them. A band is named by the words that set its column apart."""
    columns = {*config.bands, *config.err_bands}
    if (
        len(config.bands) < 2
        or not columns <= set(table.column_names)
        or any(name in config for name in COLUMN_KEYWORDS)
    ):
        return {}
    words = [name.split("_") for name in config.bands]
    for end in (0, -1):
        while all(len(name) > 1 and name[end] == words[0][end] for name in words):
            for name in words:
                del name[end]
    return dict(zip(map("_".join, words), zip(config.bands, config.err_bands, strict=True), strict=True))


def _table(data: Any, config: Any) -> pa.Table:
    """RAIL's rows, with its mark for a band that is not detected as the 99 that photoz knows."""
    table = require_rows(data).whole()
    mark = config.nondetect_val
    for name in set(config.bands) & set(table.column_names) if mark != 99 else ():
        values = table[name].to_numpy()
        marked = np.isnan(values) if np.isnan(mark) else np.isclose(values, mark)
        position = table.schema.get_field_index(name)
        table = table.set_column(position, table.field(position), pa.array(np.where(marked, 99, values)))
    return table


class PhotozInformer(CatInformer):  # type: ignore[misc]
    """Trains a photoz.Model. It takes the keyword arguments of photoz.train as settings, such as survey="lsst"."""

    name = "PhotozInformer"
    entrypoint_function = "inform"
    interactive_function = "photoz_informer"
    config_options = CatInformer.config_options.copy()
    config_options.update(_shared("redshift_col"))

    def run(self) -> None:
        data = self.get_data("input")
        table = _table(data[self.config.hdf5_groupname] if self.config.hdf5_groupname else data, self.config)
        implied: dict[str, Any] = {}
        if self.config.redshift_col in table.column_names or self.config.redshift_col != "redshift":
            implied["z_column"] = self.config.redshift_col
        if columns := _band_columns(table, self.config):
            implied.update(band_column=columns, bands=list(columns))
        self.model = train(table, **(implied | _keywords("train", self.config)))
        self.add_data("model", self.model)


class PhotozEstimator(CatEstimator):  # type: ignore[misc]
    """Gives p(z) on the model's grid, with photoz's other columns as ancillary data.

    The model is the informer's, a photoz.Model, or a file from `photoz train`. The stage takes the keyword
    arguments of Model.estimate as settings.
    """

    name = "PhotozEstimator"
    entrypoint_function = "estimate"
    interactive_function = "photoz_estimator"
    config_options = CatEstimator.config_options.copy()
    config_options.update(_shared())

    @classmethod
    def default_distribution_type(cls) -> Any:
        return DistributionType.posterior

    def open_model(self, tag: str = "model", **kwargs: Any) -> Any:
        given = kwargs.get(tag)
        if isinstance(given, str | os.PathLike) and given != "None" and not os.fspath(given).endswith(".pkl"):
            kwargs[tag] = load(given)
        return super().open_model(tag=tag, **kwargs)

    def run(self) -> None:
        # RAIL's own loop collects garbage after each chunk, which takes longer than the chunk does.
        self.open_model(**self.config)
        if not isinstance(self.model, Model):
            raise PhotozError(f"the model is a {type(self.model).__name__}: give one from PhotozInformer or photoz")
        chunks = self.input_iterator("input")
        self._initialize_run()
        for number, (start, end, data) in enumerate(chunks):
            self._process_chunk(start, end, data, number == 0)
        self._finalize_run()

    def _process_chunk(self, start: int, end: int, data: Any, first: bool) -> None:
        table = _table(data, self.config)
        known = {band.lower() for band in self.model.card["bands"]}
        columns = {band: pair for band, pair in _band_columns(table, self.config).items() if band.lower() in known}
        options = {"keep": [], "band_column": columns or None, **_keywords("estimate", self.config), "pdf": True}
        result = self.model.estimate(table, progress=False, **options)
        named = {name: storable(table[name]) for name in self._labels() if name in table.column_names}
        labels = {name: np.asarray(_same_width(name, values)) for name, values in named.items()}
        self._do_chunk_output(_ensemble(result), start, end, first, data=labels)

    def _labels(self) -> tuple[str, str]:
        return self.config.id_col, self.config.redshift_col


def _same_width(name: str, values: Any) -> Any:
    if values.dtype.kind != "S" or name == "photoz_model":  # which is the same in every row
        return values
    if values.itemsize > TEXT_BYTES:
        raise PhotozError(f"column {name!r} has text of {values.itemsize} bytes, past the limit of {TEXT_BYTES}")
    return values.astype(f"S{TEXT_BYTES}")


def _ensemble(result: pa.Table) -> Any:
    grid = np.array(json.loads(result.schema.metadata[b"photoz.z_grid"]))
    has_pdf = result["z_pdf"].is_valid().to_numpy()
    density, start = np.empty((len(has_pdf), len(grid)), np.float32), 0
    for part in result["z_pdf"].chunks:
        rows = slice(start, start := start + len(part))
        density[rows][has_pdf[rows] if part.null_count else ...] = part.flatten().to_numpy().reshape(-1, len(grid))
    density[~has_pdf] = 1 / (grid[-1] - grid[0])  # qp has no null, so such a row is flat, as in photoz convert --qp
    names = [field.name for field in result.schema if not is_list(field.type)]
    ancil = {name: np.asarray(_same_width(name, storable(result[name]))) for name in names}
    for theirs, ours in POINT_ESTIMATES.items():  # one NaN would spoil RAIL's metrics, so they describe the flat p(z)
        flat = grid[0] if theirs == "zmode" else (grid[0] + grid[-1]) / 2
        ancil[theirs] = np.where(has_pdf, ancil[ours], np.float32(flat))
    return qp.Ensemble(
        qp.interp, {"xvals": grid, "yvals": density, "norm": False, "warn": False}, ancil | {"has_pdf": has_pdf}
    )
