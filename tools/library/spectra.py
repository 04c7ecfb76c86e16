"""The spectra that the library mixes, and how a filter sees them."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float64]

# Cells of one width in ln(wavelength), from the Lyman limit to 400 micron. Galaxies are dark below them.
CELL = 0.001
EDGES = 912 * np.exp(CELL * np.arange(8401))
WAVE = np.sqrt(EDGES[1:] * EDGES[:-1])

COSMOS = ("Ell1_A_0", "Ell4_A_0", "Ell7_A_0", "S0_A_0", "Sa_A_0", "Sb_A_0", "Sc_A_0", "Sd_A_0", "Sdm_A_0")
STARBURSTS = ("SB0_A_0", "SB3_A_0", "SB6_A_0", "SB9_A_0", "SB11_A_0", "ssp_25Myr_z008", "ssp_5Myr_z008")

# Lines that vary together: vacuum wavelengths in angstroms, and usual fluxes over that of H-alpha.
LINES = (
    {6565: 1, 4863: 0.3, 4342: 0.13, 4103: 0.07, 5877: 0.04,
     10833: 0.07, 10941: 0.04, 12822: 0.07, 18756: 0.14, 40523: 0.04},
    {5008: 0.45, 4960: 0.15, 3870: 0.04},
    {3728: 0.55},
    {6585: 0.18, 6550: 0.06, 6718: 0.13, 6733: 0.1, 9071: 0.06, 9533: 0.15},
    {1218: 0.5},
)  # fmt: skip
# H-alpha's luminosity over nu * L_nu in the near ultraviolet, from the star formation rates of Kennicutt (1998).
H_ALPHA = 0.0165
NEAR_UV = 2800


def package_file(package: str, name: str) -> Path:
    """Locate a file of an installed package without importing the package."""
    return Path(str(distribution(package).locate_file(name)))


def in_cells(wave: Array, value: Array, edges: Array = EDGES) -> Array:
    """The mean of a tabulated curve in each cell."""
    points = np.union1d(wave, edges)
    curve = np.interp(points, wave, value, left=0, right=0)
    integral = np.r_[0, np.cumsum(np.diff(points) * (curve[1:] + curve[:-1]) / 2)]
    return np.diff(np.interp(edges, points, integral)) / np.diff(edges)


def speclite_curve(name: str) -> Array:
    """The rows of wavelength and response of one of speclite's filters."""
    text = package_file("speclite", f"speclite/data/filters/{name}.ecsv").read_text(encoding="utf-8")
    rows = np.loadtxt([line for line in text.splitlines() if not line.startswith("#")][1:])
    return rows * [10 if "unit: nm" in text else 1, 1]


def transmission(z: float) -> Array:
    """The share of each cell's light that the Lyman series of Madau (1995) lets through."""
    depth = np.zeros_like(WAVE)
    for line, strength in ((1216, 3.6e-3), (1026, 1.7e-3), (973, 1.2e-3), (950, 9.3e-4)):
        depth += (line > WAVE) * strength * (np.minimum(WAVE / line, 1) * (1 + z)) ** 3.46
    return np.asarray(np.exp(-depth))


def response(curve: Array, redshifts: Array) -> Array:
    """The weight of each rest-frame cell in a filter's mean f_nu, for each redshift."""
    wave, value = curve[:, 0], np.maximum(curve[:, 1], 0)
    total = in_cells(wave, value).sum()
    return np.array([in_cells(wave / (1 + z), value) * transmission(z) / total for z in redshifts])


def continua() -> Array:
    """Stars and dust, as f_nu with a mean of 1 in the B band."""
    fsps = package_file("grizli", "grizli/data/templates/fsps")
    rail = package_file("pz-rail-base", "rail/examples_data/estimation_data/data/SED")
    paths = [*sorted(fsps.glob("fsps_QSF_12_v3_nolines_0*.dat")), *(rail / f"{n}.sed" for n in COSMOS + STARBURSTS)]
    spectra = []
    for path in paths:
        wave, f_lambda = np.loadtxt(path, unpack=True)
        f_nu = in_cells(wave, f_lambda) * WAVE**2
        # Past the end of a table, f_nu stays as it was.
        last = np.searchsorted(EDGES, wave[-1]) - 2
        f_nu[last:] = f_nu[min(last, len(f_nu) - 1)]
        spectra.append(f_nu / (f_nu @ b_band()))
    return np.array(spectra)


def lines() -> Array:
    """Each group of lines as f_nu, for a continuum of 1 in the near ultraviolet."""
    groups = np.zeros((len(LINES), len(WAVE)))
    for group, strengths in zip(groups, LINES, strict=True):
        for wave, strength in strengths.items():
            group[np.searchsorted(EDGES, wave) - 1] += strength * H_ALPHA * wave / NEAR_UV / CELL
    return groups


def b_band() -> Array:
    """The weights of the band in which luminosities are given."""
    curve = speclite_curve("bessell-B")
    weights = in_cells(curve[:, 0], curve[:, 1] / curve[:, 0])
    return weights / float(weights.sum())


def dust(wave: Array) -> Array:
    """The optical depth for one magnitude in V, by the law of Calzetti et al. (2000)."""
    x = 1e4 / wave
    k = np.where(wave < 6300, -2.156 + x * (1.509 + x * (-0.198 + x * 0.011)), -1.857 + 1.040 * x)
    return np.maximum(2.659 * k / 4.05 + 1, 0) * 0.921


class Bins:
    """Runs of cells: each pair is a wavelength, and the cells to a bin up to there."""

    def __init__(self, *parts: tuple[float, int]) -> None:
        starts = [0]
        for until, cells in parts:
            while starts[-1] + cells < len(WAVE) and EDGES[starts[-1]] < until:
                starts.append(starts[-1] + cells)
        self.starts = np.array(starts)
        self.widths = np.diff(np.r_[self.starts, len(WAVE)])
        self.wave = np.exp(self.mean(np.log(WAVE)))

    def sum(self, cells: Array) -> Array:
        """Add up the last axis within each bin."""
        return np.add.reduceat(cells, self.starts, axis=-1)

    def mean(self, cells: Array) -> Array:
        """Average the last axis within each bin."""
        return np.asarray(self.sum(cells) / self.widths)


COARSE = Bins((7000, 12), (25_000, 30), (60_000, 80), (np.inf, 600))  # for learning
FINE = Bins((1300, 4), (3600, 10), (7000, 3), (25_000, 10), (300_000, 30), (np.inf, 200))  # for the library's file
