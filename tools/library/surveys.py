"""The catalogues that the library learns from, as fluxes in microjanskys."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spectra import COARSE, Array, response, speclite_curve

Z_STEP = 0.01  # in ln(1+z)
ZERO_POINT = 23.9
NAMES = ("sdss", "boss", "zcosmos", "vvds", "dc2", "jwst")


@dataclass
class Survey:
    """Galaxies of known redshift. A band that was not observed has an infinite error."""

    name: str
    curves: list[Array]
    flux: Array
    error: Array
    z: Array
    reference: int  # the band whose magnitude the prior takes
    z_max: float  # past which the survey could not have measured a redshift
    # How far its choice of targets may depart from a cut in magnitude, in ln(density).
    selection: float
    # How far its zero points may be off, in ln(flux).
    calibration: float

    def __post_init__(self) -> None:
        keep = (self.z > 0.005) & (self.z < self.z_max) & (np.isfinite(self.error).sum(1) >= len(self.curves) - 2)
        keep &= self.flux[:, self.reference] > 2 * self.error[:, self.reference]
        self.flux, self.error, self.z = self.flux[keep], self.error[keep], self.z[keep]
        self.magnitude = ZERO_POINT - 2.5 * np.log10(self.flux[:, self.reference])
        self.x = np.arange(0, np.log1p(self.z_max) + Z_STEP, Z_STEP)
        self.pivots = np.array(
            [np.exp(np.average(np.log(c[:, 0]), weights=np.maximum(c[:, 1], 0))) for c in self.curves]
        )
        # Indexed [redshift][band][bin].
        self.response = np.stack([COARSE.sum(response(curve, np.expm1(self.x))) for curve in self.curves], 1)


def from_magnitudes(magnitude: Array, error: Array) -> tuple[Array, Array]:
    """AB magnitudes as fluxes. 99 is not detected, and has its limit in place of an error."""
    flux = 10 ** (0.4 * (ZERO_POINT - magnitude))
    undetected, seen = magnitude == 99, (magnitude > 0) & (error > 0)
    sigma = np.where(undetected, 10 ** (0.4 * (ZERO_POINT - error)), 0.921 * error * flux)
    return np.where(seen & ~undetected, flux, 0), np.where(seen, sigma, np.inf)


def from_sdss(magnitude: Array, error: Array) -> tuple[Array, Array]:
    """SDSS's asinh magnitudes as AB fluxes."""
    softening = np.array([1.4, 0.9, 1.2, 1.8, 7.4]) * 1e-10
    scale = 2 * softening * 10 ** (0.4 * (ZERO_POINT - np.array([-0.04, 0, 0, 0, 0.02])))
    angle = -0.921034 * magnitude - np.log(softening)
    return scale * np.sinh(angle), scale * np.cosh(angle) * 0.921 * np.maximum(error, 1e-3)


def load(data: Path, name: str) -> Survey:
    """Read a survey's training rows."""
    table = (
        pd.read_csv(data / "vvds/vvds_deep.csv") if name == "vvds" else pd.read_parquet(data / name / "train.parquet")
    )

    def columns(value: str, error: str, bands: list[str] | str) -> tuple[Array, Array]:
        return table[[value + b for b in bands]].to_numpy(float), table[[error + b for b in bands]].to_numpy(float)

    def curves(files: list[str]) -> list[Array]:
        return [np.loadtxt(data / name / "filters" / f"{file}.res") for file in files]

    z = table["ds_spectra.Z" if name == "vvds" else "z_spec"].to_numpy(float)
    if name in ("sdss", "boss"):
        filters = [speclite_curve(f"sdss2010-{b}") for b in "ugriz"]
        photometry = from_sdss(*columns("mag_", "mag_err_", "ugriz"))
        return Survey(name, filters, *photometry, z, 3, 1.0, {"sdss": 0.3, "boss": 3}[name], 0.01)
    if name == "zcosmos":
        files = ["u_megacam", "B_subaru", "V_subaru", "r_subaru", "i_subaru", "z_subaru", "J_wfcam", "Ks_wircam"]
        return Survey(
            name, curves(files), *from_magnitudes(*columns("mag_", "mag_err_", "uBVrizJK")), z, 4, 2.0, 0.2, 0.05
        )
    if name == "vvds":
        filters = [speclite_curve(f"cfht_megacam-{b}") for b in ("ustar", "g", "r", "i", "z")]
        return Survey(
            name, filters, *from_magnitudes(*columns("MAG_AUTO_", "MAGERR_AUTO_", "UGRIZ")), z, 3, 4.6, 0.2, 0.03
        )
    if name == "dc2":
        filters = curves([f"DC2LSST_{b}" for b in "ugrizy"])
        return Survey(name, filters, *from_magnitudes(*columns("mag_", "mag_err_", "ugrizy")), z, 3, 3.0, 0.15, 0.01)
    bands = ["f435w", "f606w", "f814w", "f090w", "f115w", "f150w", "f200w", "f277w", "f356w", "f410m", "f444w"]
    flux, error = columns("flux_", "flux_err_", bands)
    return Survey(name, curves(bands), np.nan_to_num(flux), np.where(error > 0, error, np.inf), z, 5, 14.0, 0.3, 0.02)
