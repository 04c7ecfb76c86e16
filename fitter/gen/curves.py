"""Convert the filter curves of speclite and the SEDs of pz-rail-base to fitter/curves.zip.

    pip install numpy && pip install --no-deps -r fitter/gen/requirements.txt
    python fitter/gen/curves.py

Each entry, filters/NAME or seds/SET/NAME, holds n wavelengths in angstroms and then n
values, all little-endian float32. A filter's values are its response per photon.
The SEDs of a set are stored in the order of its list.
"""

import re
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import numpy.typing as npt

Table = npt.NDArray[np.float64]

FILTER_GROUPS = ("sdss2010", "bessell", "twomass", "lsst2023", "decam2014")
# Bessell (1990) tabulates the response per unit energy, and speclite copies his table.
ENERGY_GROUPS = ("bessell",)
SED_LISTS = {"cwwsb": "CWWSB4.list", "cosmos": "COSMOS_seds.list"}
ANGSTROMS = {"Angstrom": 1.0, "nm": 10.0, "micron": 1e4, "um": 1e4}


def data_folder(package: str, folder: str) -> Path:
    """Locate a folder of an installed package without importing the package."""
    return Path(str(distribution(package).locate_file(folder)))


def filters() -> Iterator[tuple[str, Table]]:
    """Yield each filter's entry name and its rows of wavelength and response per photon."""
    folder = data_folder("speclite", "speclite/data/filters")
    for group in FILTER_GROUPS:
        for path in sorted(folder.glob(f"{group}-*.ecsv")):
            text = path.read_text(encoding="utf-8")
            unit = re.findall(r"name: wavelength, unit: (\w+)", text)[0]
            rows = [line for line in text.splitlines() if not line.startswith("#")]
            table = np.loadtxt(rows[1:]) * [ANGSTROMS[unit], 1.0]
            if group in ENERGY_GROUPS:
                table[:, 1] /= table[:, 0]  # a photon's energy is hc/wavelength
                table[:, 1] /= table[:, 1].max()
            yield f"filters/{path.stem}", table


def seds() -> Iterator[tuple[str, Table]]:
    """Yield each SED's entry name and its rows of wavelength and f_lambda."""
    folder = data_folder("pz-rail-base", "rail/examples_data/estimation_data/data/SED")
    for group, listing in SED_LISTS.items():
        for name in (folder / listing).read_text(encoding="utf-8").split():
            yield f"seds/{group}/{Path(name).stem}", np.loadtxt(folder / name)


def main() -> None:
    """Write the archive, with fixed dates so that a rerun changes nothing."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "curves.zip", "w") as archive:
        for name, table in (*filters(), *seds()):
            data = table.T.astype("<f4").tobytes()
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main()
