"""How probable a survey's galaxies are under the library."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import logsumexp

import population
from population import X_KNOTS, Parameters, hats
from spectra import Array
from surveys import Z_STEP, Survey

TAILS = 4.0  # the degrees of freedom of the Student's t that residuals follow
# This share of each batch is fitted as users' catalogues are: with no zero points, and a floor in their place.
RAW_SHARE, RAW_FLOOR = 0.2, 0.03
DROPOUT = 0.05  # the least flux in the reference band, over that in B, that a luminosity is taken from
UNFORESEEN = 1e-3  # the share of the prior that is spread evenly


class Rows(NamedTuple):
    """Some galaxies, with fluxes in units of the reference band's."""

    flux: Array
    variance: Array
    seen: Array
    place: Array  # of the redshift on the survey's grid
    magnitude: Array


def rows_of(s: Survey, ids: np.ndarray) -> Rows:
    """Choose rows of a survey."""
    unit, seen = s.flux[ids, s.reference, None], np.isfinite(s.error[ids])
    variance = np.where(seen, s.error[ids] / unit, 1) ** 2
    return Rows(s.flux[ids] / unit, variance, seen * 1.0, np.log1p(s.z[ids]) / Z_STEP, s.magnitude[ids])


def peculiarities(s: Survey, templates: int) -> Parameters:
    """The parameters that belong to one survey, and are no part of the library."""
    shapes = {"zero_points": len(s.curves), "floor": 1, "noise": 1, "templates": templates, "redshifts": len(X_KNOTS)}
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


def zero_points(s: Survey, own: Parameters) -> jax.Array:
    """ln of how much brighter than the templates each band is."""
    return jnp.asarray(0.3 * s.calibration * own["zero_points"])


class View:
    """The library as one survey sees it."""

    def __init__(self, s: Survey, p: Parameters, own: Parameters, light: jax.Array, red: jax.Array) -> None:
        # Indexed [redshift][band][template].
        self.flux = (s.response.reshape(-1, light.shape[1]) @ light.T).reshape(len(s.x), len(s.curves), -1)
        self.zero_points = zero_points(s, own)
        rest = np.log(s.pivots) - s.x[:, None]
        error = population.template_error(p) @ hats(rest.ravel(), np.log(population.ERROR_WAVES))
        self.floor, self.noise = 0.015 * jnp.exp(0.2 * own["floor"]), jnp.exp(0.03 * own["noise"])
        self.error2 = error.reshape(rest.shape) ** 2 + self.floor**2

        density, brightest, self.slope, self.cutoff = population.luminosity_functions(p, red)
        volume, modulus = population.geometry(s.x)
        along = hats(s.x, X_KNOTS).T
        chosen = s.selection * (own["templates"] + (along @ own["redshifts"])[:, None])
        self.density = along @ density.T + volume[:, None] + chosen
        # The apparent magnitude of each template at M*.
        dimming = jax.lax.stop_gradient(-2.5 * jnp.log10(jnp.maximum(self.flux[:, s.reference], DROPOUT)))
        self.knee = along @ brightest.T + modulus[:, None] + dimming
        self.magnitudes = np.linspace(s.magnitude.min(), s.magnitude.max(), 10)

    def counts(self, density: jax.Array, knee: jax.Array, magnitude: jax.Array | Array) -> jax.Array:
        """ln of the number of galaxies per magnitude, by a Schechter function with a softer cutoff."""
        u = jnp.minimum(0.921 * (knee - magnitude), 6)
        return jnp.asarray(density + self.slope * u - jnp.exp(self.cutoff * u) / self.cutoff)

    def prior(self, density: jax.Array, knee: jax.Array, magnitude: Array) -> jax.Array:
        """ln p(template, redshift | magnitude), indexed [row][template]."""
        totals = logsumexp(self.counts(self.density, self.knee, self.magnitudes[:, None, None]), (1, 2))
        m = magnitude[:, None]
        share = self.counts(density, knee, m) - jnp.interp(m, self.magnitudes, totals)
        return jnp.logaddexp(share, np.log(UNFORESEEN / self.density.size))

    def misfit(self, rows: Rows, flux: jax.Array, error2: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Chi-squared, indexed [row][template], and ln of the likelihood's normalisation."""
        weight = rows.seen / (self.noise**2 * rows.variance + error2 * rows.flux**2)
        cross = ((weight * rows.flux)[:, :, None] * flux).sum(1)
        scale = jnp.maximum(cross, 0) / ((weight[:, :, None] * flux**2).sum(1) + 1e-9)
        chi2 = (weight[:, :, None] * (rows.flux[:, :, None] - scale[:, None] * flux) ** 2).sum(1)
        return chi2, normalisation(weight, rows)

    def joint(self, rows: Rows) -> jax.Array:
        """ln p(colours, redshift | magnitude) of each row."""
        low = jnp.floor(rows.place).astype(int)

        def at_redshift(table: jax.Array) -> jax.Array:
            part = (rows.place - low).reshape(-1, *[1] * (table.ndim - 1))
            return jnp.asarray(table[low] * (1 - part) + table[low + 1] * part)

        raw = (np.arange(len(low)) < RAW_SHARE * len(low))[:, None]
        flux = at_redshift(self.flux) * jnp.exp(self.zero_points * ~raw)[:, :, None]
        chi2, norm = self.misfit(rows, flux, at_redshift(self.error2) + raw * RAW_FLOOR**2)
        prior = self.prior(at_redshift(self.density), at_redshift(self.knee), rows.magnitude)
        return logsumexp(prior + student(chi2, rows.seen.sum(1)[:, None]), 1) + norm


def normalisation(weight: jax.Array, rows: Rows) -> jax.Array:
    """The part of ln(likelihood) that depends on the errors alone, once the scale is integrated out."""
    return 0.5 * (jnp.log(weight + (1 - rows.seen)).sum(-1) - jnp.log((weight * rows.flux**2).sum(-1)))


def student(chi2: jax.Array, bands: Array) -> jax.Array:
    """ln of Student's t in one dimension fewer than there are bands."""
    return -(TAILS + bands - 1) / 2 * jnp.log1p(chi2 / TAILS)
