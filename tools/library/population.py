"""The library as a function of its parameters: spectra, luminosity functions and the templates' error.

Every parameter is in units of its prior width, so that the penalty is half the sum of their squares.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import spectra
from spectra import Array, Bins

Parameters = dict[str, Any]

# Knots in ln(wavelength) of the correction that all templates share, of each one's own, and of their error.
SHARED_KNOTS = np.r_[np.arange(np.log(912), np.log(10_000), 0.05), np.arange(np.log(10_500), np.log(70_000), 0.15)]
OWN_KNOTS = np.log(
    [912, 1300, 1800, 2400, 3000, 3600, 4100, 4800, 5700, 7000, 9000, 12_000, 17_000, 25_000, 45_000, 70_000]
)
ERROR_WAVES = np.array([912, 1150, 1350, 2000, 2900, 3800, 5000, 6600, 9000, 15_000, 23_000, 35_000, 55_000, 100_000])
USUAL_ERROR = np.array([0.4, 0.2, 0.08, 0.06, 0.06, 0.04, 0.03, 0.03, 0.03, 0.04, 0.06, 0.15, 0.4, 0.7])
# Knots in ln(1+z) of the luminosity functions.
X_KNOTS = np.arange(0, 3.3, 0.2)
# The error is held near its usual value in the near ultraviolet and past 1 micron,
# where other surveys' photometry is often worse than that of these.
ERROR_SIZE = np.where((ERROR_WAVES > 10_000) | (abs(ERROR_WAVES - 3300) < 600), 0.03, 0.1)
SHARED_SIZE, OWN_SIZE = 0.02, 0.04  # in ln(flux)


def hats(x: Array, knots: Array) -> Array:
    """The matrix that interpolates values at the knots to x, indexed [knot][x]."""
    return np.array([np.interp(x, knots, row) for row in np.eye(len(knots))])


def zeros(templates: int, continua: int) -> Parameters:
    """The parameters at the middle of their priors."""
    groups = len(spectra.LINES)
    shapes = {
        "mixture": (templates, continua), "dust": (templates,), "own": (templates, len(OWN_KNOTS)),
        "shared": (len(SHARED_KNOTS),), "lines": (templates, groups + 1), "line_trend": (2, groups),
        "counts": (templates, 5), "count_trend": (3, 5), "density": (len(X_KNOTS),), "brightness": (len(X_KNOTS),),
        "error": (len(ERROR_WAVES),), "cutoff": (),
    }  # fmt: skip
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


class Spectra:
    """The templates at one resolution."""

    def __init__(self, bins: Bins) -> None:
        self.continua, self.lines = bins.mean(spectra.continua()), bins.mean(spectra.lines())
        self.b_band, self.dust = bins.sum(spectra.b_band()), spectra.dust(bins.wave)
        # The corrections fade to nothing at the last knot, past which no survey looks.
        self.shared, self.own = (hats(np.log(bins.wave), knots) for knots in (SHARED_KNOTS, OWN_KNOTS))
        self.shared[-1] = self.own[-1] = 0
        near_uv = bins.sum(np.exp(-0.5 * (np.log(spectra.WAVE / spectra.NEAR_UV) / 0.1) ** 2))
        self.near_uv = near_uv / near_uv.sum()

    def __call__(self, p: Parameters, start: Array) -> tuple[jax.Array, jax.Array]:
        """Each template's f_nu, which is 1 in the B band, and how red it is, from about -1 to 1."""
        stars = jax.nn.softmax(start + 1.5 * p["mixture"]) @ self.continua
        depth = 0.3 * jax.nn.softplus(2 * p["dust"] - 1)[:, None] * self.dust
        stars *= jnp.exp(SHARED_SIZE * p["shared"] @ self.shared + OWN_SIZE * p["own"] @ self.own - depth)
        stars /= (stars @ self.b_band)[:, None]
        ultraviolet = stars @ self.near_uv
        red = -jnp.log(ultraviolet) - 1.3
        gain = 0.5 * (p["line_trend"][0] + red[:, None] * p["line_trend"][1])
        gain += 0.6 * p["lines"][:, :1] + 0.4 * p["lines"][:, 1:]
        light = stars + (ultraviolet[:, None] * jnp.exp(gain)) @ self.lines
        return light / (light @ self.b_band)[:, None], red


def luminosity_functions(p: Parameters, red: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array, jax.Array]:
    """Each template's ln(density) and M* at X_KNOTS and its faint slope, and the power of the bright cutoff.

    Templates of like colour are drawn towards like values, and red ones start out rare at high redshift.
    """
    red = jax.lax.stop_gradient(jnp.tanh(red))
    trend = jnp.stack([jnp.ones_like(red), red, red**2], 1) @ p["count_trend"]
    level, growth, bend, knee, slope = (p["counts"] + 3 * trend).T
    x = X_KNOTS - 0.6
    density = level[:, None] + (1.5 * growth - red)[:, None] * x - jax.nn.softplus(bend + red)[:, None] * x**2
    brightest = -20.5 + 0.5 * knee[:, None] - 1.5 * np.minimum(x, 0.6) + 0.15 * jnp.cumsum(p["brightness"])
    return (
        density + 0.25 * jnp.cumsum(p["density"]),
        brightest,
        -0.3 + 0.4 * red + 0.25 * slope,
        0.8 * jnp.exp(0.1 * p["cutoff"]),
    )


def template_error(p: Parameters) -> jax.Array:
    """The templates' error at ERROR_WAVES, as a share of the flux."""
    return USUAL_ERROR * jnp.exp(ERROR_SIZE * p["error"])


def geometry(x: Array) -> tuple[Array, Array]:
    """ln(volume per unit ln(1+z)), and the distance modulus for f_nu, for H0 = 70 and a matter density of 0.3."""
    steps = np.linspace(0, 3.3, 3301)
    rate = np.exp(steps) / np.sqrt(0.3 * np.exp(3 * steps) + 0.7)
    x = np.maximum(x, 0.002)
    distance = np.interp(x, steps, np.r_[0, np.cumsum(rate[1:] + rate[:-1]) / 2000])
    return np.log(distance**2 * np.interp(x, steps, rate)), 5 * np.log10(distance * 4.283e8) + 1.0857 * x
