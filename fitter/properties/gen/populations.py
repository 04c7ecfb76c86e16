"""Convert the FSPS templates of grizli to fitter/properties/populations.json.gz.

    pip install numpy && pip install --no-deps -r fitter/gen/requirements.txt
    python fitter/properties/gen/populations.py

The file holds the wavelengths in angstroms and, for each template, its f_lambda on any
scale, its A_V, and its absolute V magnitude (AB) for one solar mass of stars.
"""

import gzip
import json
import re
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import numpy.typing as npt

Table = npt.NDArray[np.float64]

TEMPLATES = (1, 2, 3, 4, 5, 7, 9, 11)
REDDEST = 5e6  # angstroms; the fitter's cells end there
SOLAR_LUMINOSITY = 3.828e33  # erg/s
LIGHT_SPEED = 2.99792458e18  # angstroms/s
TEN_PARSECS = 3.0856776e19  # cm


def read(package: str, path: str) -> str:
    """Read a file of an installed package without importing the package."""
    return Path(str(distribution(package).locate_file(path))).read_text(encoding="utf-8")


def absolute_v(wave: Table, luminosity: Table) -> float:
    """Give the absolute AB magnitude in Bessell's V of a spectrum in solar luminosities per angstrom."""
    lines = read("speclite", "speclite/data/filters/bessell-V.ecsv").splitlines()
    curve = np.loadtxt([line for line in lines if not line.startswith("#")][1:])
    # The response is per unit energy, so it weighs f_lambda itself.
    response = np.interp(wave, curve[:, 0], curve[:, 1], left=0, right=0) * np.gradient(wave)
    f_nu = np.sum(response * luminosity) / np.sum(response * LIGHT_SPEED / wave**2)
    return float(-2.5 * np.log10(f_nu * SOLAR_LUMINOSITY / (4 * np.pi * TEN_PARSECS**2)) - 48.6)


def main() -> None:
    """Write the file, with a fixed date so that a rerun changes nothing."""
    templates = {}
    for number in TEMPLATES:
        text = read("grizli", f"grizli/data/templates/fsps/fsps_QSF_12_v3_{number:03}.dat")
        header = {key: float(value) for key, value in re.findall(r"^# (\w+) = (\S+)$", text, re.MULTILINE)}
        table = np.loadtxt(text.splitlines())
        wave, luminosity = table[table[:, 0] < REDDEST].T
        templates[f"fsps_{number:02}"] = {
            "av": round(header["Av"], 3),
            "abs_mag_v": round(absolute_v(wave, luminosity / header["mass"]), 4),
            "f_lambda": [float(f"{value:.4g}") for value in luminosity],
        }
    content = json.dumps({"wave": wave.tolist(), "templates": templates}, separators=(",", ":"))
    (Path(__file__).parents[1] / "populations.json.gz").write_bytes(gzip.compress(content.encode(), mtime=0))


if __name__ == "__main__":
    main()
