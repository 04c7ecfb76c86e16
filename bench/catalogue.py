"""The rows that photoz and its peers are given, and the form of a peer's answer."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

Floats = NDArray[np.floating]
NOT_DETECTED = 99


@dataclass(frozen=True)
class Survey:
    """A public catalogue with a train and a test file."""

    folder: str
    preset: str
    bands: str
    reference: str
    z_max: float  # of the peers' grid


SDSS = Survey("sdss", "sdss", "ugriz", "r", 1.0)
DC2 = Survey("dc2", "lsst", "ugrizy", "i", 3.0)


class Catalogue:
    """A Parquet file with photoz's native columns."""

    def __init__(self, survey: Survey, path: Path) -> None:
        self.survey, self.path = survey, path
        self.table = pq.read_table(path)
        self.z: Floats = self.table["z_spec"].to_numpy()

    def sample(self, rows: int, path: Path) -> "Catalogue":
        pq.write_table(self.table.take(np.random.default_rng(0).permutation(len(self.table))[:rows]), path)
        return Catalogue(self.survey, path)

    def columns(self) -> dict[str, Floats]:
        """Fresh copies, since RAIL's stages write to their input."""
        names = [name for name in self.table.column_names if name.startswith("mag_")]
        return {name: np.array(self.table[name], dtype="f8") for name in [*names, "z_spec"]}

    def limits(self) -> dict[str, float]:
        """For each magnitude column, a limit to stand in for a non-detection."""
        columns = self.columns()
        magnitudes = {f"mag_{band}": columns[f"mag_{band}"] for band in self.survey.bands}
        return {name: float(np.quantile(m[m != NOT_DETECTED], 0.95)) for name, m in magnitudes.items()}

    def features(self) -> Floats:
        """A magnitude, adjacent colours and log errors. A non-detection's error column holds its limit."""
        columns = self.columns()
        m, e = (np.array([columns[f"{kind}_{band}"] for band in self.survey.bands]) for kind in ("mag", "mag_err"))
        m, e = np.where(m == NOT_DETECTED, e, m), np.where(m == NOT_DETECTED, 1, e)
        reference = m[self.survey.bands.index(self.survey.reference)]
        return np.vstack([reference, np.diff(m, axis=0), np.log(e.clip(1e-3, 10))]).T.astype("f4")

    def write_many(self, rows: int, path: Path) -> None:
        """Writes rows drawn at random with a little noise, so that no two are alike for a compressor."""
        rng = np.random.default_rng(0)
        with pq.ParquetWriter(path, self.table.schema) as writer:
            for start in range(0, rows, 1_000_000):
                count = min(rows - start, 1_000_000)
                drawn = self.table.take(rng.integers(len(self.table), size=count)).to_pandas()
                drawn["id"] = np.arange(start, start + count)
                for band in self.survey.bands:
                    m, e = drawn[f"mag_{band}"], drawn[f"mag_err_{band}"]
                    noise = rng.normal(size=(2, count)) * (m != NOT_DETECTED).to_numpy()
                    drawn[m.name] = (m + 0.3 * e.clip(0, 0.3) * noise[0]).astype(m.dtype)
                    drawn[e.name] = (e * (1 + 0.01 * noise[1])).astype(e.dtype)
                writer.write_table(pa.Table.from_pandas(drawn, self.table.schema))

    def write_narrow_bands(self, count: int, path: Path) -> list[str]:
        """Writes the rows interpolated to many top-hat bands, good for timing only. Returns train's --filter flags."""
        columns, flags = self.columns(), []
        m, e = (np.array([columns[f"{kind}_{band}"] for band in self.survey.bands]) for kind in ("mag", "mag_err"))
        table = {"z_spec": self.z}
        for k, (low, high) in enumerate(pairwise(np.linspace(3400, 9400, count + 1))):
            band, part = f"n{k:02}", k / (count - 1) * (len(m) - 1)
            weights = np.clip(1 - abs(np.arange(len(m)) - part), 0, 1)
            table |= {f"mag_{band}": (weights @ m).astype("f4"), f"mag_err_{band}": (weights @ e).astype("f4")}
            np.savetxt(path.with_name(f"{band}.res"), [[low - 10, 0], [low, 1], [high, 1], [high + 10, 0]])
            flags.append(f"--filter={band}={path.with_name(f'{band}.res')}")
        pq.write_table(pa.table(table), path)
        return flags


@dataclass(frozen=True)
class Answer:
    """A peer's estimates for the test rows, and the CPU-seconds that they took."""

    z_phot: Floats
    z_mean: Floats
    training: float
    estimating: float
    grid: Floats | None = None
    pdf: Floats | None = None

    def write(self, test: Catalogue, path: Path) -> None:
        """Writes the file that photoz would have, so that one program scores every method."""
        table = pa.table({"z_spec": test.z, "z_phot": self.z_phot, "z_mean": self.z_mean})
        if self.grid is not None and self.pdf is not None:
            offsets = np.arange(len(self.pdf) + 1, dtype="i4") * len(self.grid)
            table = table.append_column("z_pdf", pa.ListArray.from_arrays(offsets, self.pdf.astype("f4").ravel()))
            table = table.replace_schema_metadata({"photoz.z_grid": json.dumps(self.grid.tolist())})
        pq.write_table(table, path)
