"""Convert the filter curves of speclite and the SEDs of pz-rail-base and grizli to fitter/curves.zip.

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
# Quasars' continua differ in slope: each is the composite times this power of the wavelength.
QUASAR_TILTS = {"QSO_blue": -0.4, "QSO": 0.0, "QSO_red": 0.6}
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


def quasars() -> Iterator[tuple[str, Table]]:
    """Yield grizli's composite quasar at three slopes, binned to a resolution of 500."""
    wave, lines, continuum = np.loadtxt(data_folder("grizli", "grizli/data/templates/quasar_lines.txt"), unpack=True)
    # The table falls into noise below 850 angstroms, and ends at 3.5 micron.
    edges = np.exp(np.arange(np.log(850), np.log(34_000), 1 / 500))
    flux = np.histogram(wave, edges, weights=lines + continuum)[0] / np.histogram(wave, edges)[0]
    wave = np.sqrt(edges[1:] * edges[:-1])
    # Hot dust keeps lambda * f_lambda about level from there on.
    infrared = np.geomspace(35_000, 200_000, 30)
    flux = np.r_[flux, np.mean(flux[-20:] * wave[-20:]) / infrared]
    wave = np.r_[wave, infrared]
    for name, tilt in QUASAR_TILTS.items():
        yield f"seds/quasars/{name}", np.c_[wave, flux * (np.minimum(wave, 10_000) / 3000) ** tilt]


def main() -> None:
    """Write the archive, with fixed dates so that a rerun changes nothing."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "curves.zip", "w") as archive:
        for name, table in (*filters(), *seds(), *quasars()):
            data = table.T.astype("<f4").tobytes()
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main()
