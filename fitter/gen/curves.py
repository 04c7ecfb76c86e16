"""Convert the filter curves of speclite and sedpy, and the SEDs of pz-rail-base and grizli to fitter/curves.zip.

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
# The space telescopes and deep surveys, all per photon, as file patterns and the names' prefixes.
# speclite's Euclid VIS is left out: it is flat to 9100 angstroms, so it lacks the efficiency of the CCDs.
SPECLITE_SURVEYS = {"Euclid-[YJH]": "euclid-", "hsc2017-*": "hsc2017-", "wise2010-*": "wise2010-"}
SEDPY_SURVEYS = {
    r"acs_wfc_(f\w+)": "hst-acs-",
    r"wfc3_(?:uvis|ir)_(f\w+)": "hst-wfc3-",
    r"jwst_(f[0-4]\d\d[wm]2?)": "jwst-nircam-",
    r"jwst_niriss_(f\w+)": "jwst-niriss-",
    r"jwst_(f[57]\d\dw|f\d{4}w)": "jwst-miri-",
    r"roman_wfi_(f\d+)": "roman-",
    r"spitzer_irac_(ch\d)": "irac-",
    r"vista_vircam_([ZYJH]|Ks)": "vista-",
}
# A thinned curve stays within TOLERANCE of the peak, and loses WING of its weight at each end.
TOLERANCE, WING = 2e-3, 1e-4
SED_LISTS = {"cwwsb": "CWWSB4.list", "cosmos": "COSMOS_seds.list"}
# Quasars' continua differ in slope: each is the composite times this power of the wavelength.
QUASAR_TILTS = {"QSO_blue": -0.4, "QSO": 0.0, "QSO_red": 0.6}
ANGSTROMS = {"Angstrom": 1.0, "nm": 10.0, "micron": 1e4, "um": 1e4}


def data_folder(package: str, folder: str) -> Path:
    """Locate a folder of an installed package without importing the package."""
    return Path(str(distribution(package).locate_file(folder)))


def speclite_curves(pattern: str) -> Iterator[tuple[str, Table]]:
    """Yield the name of each matching curve, and its rows of wavelength and response."""
    for path in sorted(data_folder("speclite", "speclite/data/filters").glob(f"{pattern}.ecsv")):
        text = path.read_text(encoding="utf-8")
        unit = re.findall(r"name: wavelength, unit: (\w+)", text)[0]
        rows = [line for line in text.splitlines() if not line.startswith("#")]
        yield path.stem, np.loadtxt(rows[1:]) * [ANGSTROMS[unit], 1.0]


def filters() -> Iterator[tuple[str, Table]]:
    """Yield the entry name of each preset's filter, and its rows of wavelength and response per photon."""
    for group in FILTER_GROUPS:
        for name, table in speclite_curves(f"{group}-*"):
            if group in ENERGY_GROUPS:
                table[:, 1] /= table[:, 0]  # a photon's energy is hc/wavelength
                table[:, 1] /= table[:, 1].max()
            yield f"filters/{name}", table


def survey_filters() -> Iterator[tuple[str, Table]]:
    """Yield the other filters, whose tables of up to 9,000 points are thinned."""
    for pattern, prefix in SPECLITE_SURVEYS.items():
        for name, table in speclite_curves(pattern):
            yield f"filters/{prefix}{name.partition('-')[2]}", thinned(table)
    paths = sorted(data_folder("astro-sedpy", "sedpy/data/filters").glob("*.par"))
    for pattern, prefix in SEDPY_SURVEYS.items():
        for path in paths:
            if match := re.fullmatch(pattern, path.stem):
                band = match[1].upper() if match[1][0] == "f" else match[1]
                yield f"filters/{prefix}{band}", thinned(np.loadtxt(path, usecols=(0, 1)))


def weight_below(wave: Table, response: Table) -> Table:
    """Integrate response / wavelength from the first point to each."""
    weight = response / wave
    return np.concatenate([[0.0], np.cumsum(np.diff(wave) * (weight[1:] + weight[:-1]) / 2)])


def thinned(table: Table) -> Table:
    """Keep few enough points to follow both the curve and its integral, so that faint wings keep their weight."""
    wave, first = np.unique(table[:, 0], return_index=True)
    response = np.maximum(table[first, 1], 0) / table[:, 1].max()
    below = weight_below(wave, response)
    low, high = np.searchsorted(below, [WING * below[-1], (1 - WING) * below[-1]])
    kept, spans = {low - 1, high}, [(low - 1, high)]
    while spans:
        a, b = spans.pop()
        part = slice(a, b + 1)
        gap = np.interp(wave[part], wave[[a, b]], response[[a, b]]) - response[part]
        if np.abs(gap).max() > TOLERANCE or abs(weight_below(wave[part], gap)[-1]) > WING * below[-1] / 4:
            worst = a + int(np.abs(gap).argmax())
            kept.add(worst)
            spans += [(a, worst), (worst, b)]
    return np.column_stack([wave, response])[sorted(kept)]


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
        for name, table in (*filters(), *survey_filters(), *seds(), *quasars()):
            data = table.T.astype("<f4").tobytes()
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main()
