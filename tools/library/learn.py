"""Learn the library from several surveys at once."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

import population
import spectra
from likelihood import Rows, View, peculiarities, rows_of
from population import Parameters
from spectra import Array
from surveys import Z_STEP, Survey

TEMPLATES = 192
STEPS, BATCH, RATE = 560, 160, 0.08
ROWS = 1500  # what each survey counts for against the priors, whatever its size
# The share of the templates that start from each survey's galaxies. Many bands make a better start.
SEEDS = {"sdss": 1, "boss": 0.2, "zcosmos": 3, "vvds": 1, "dc2": 1.5, "jwst": 5}


def first_mixtures(surveys: list[Survey], continua: Array, random: np.random.Generator) -> Array:
    """Fit the continua to random galaxies, from an even start so that what the bands cannot see stays usual."""
    odds = np.array([SEEDS[s.name] for s in surveys])
    mixtures = []
    for k in random.choice(len(surveys), TEMPLATES, p=odds / odds.sum()):
        s = surveys[k]
        row = random.integers(len(s.z))
        sigma = np.hypot(s.error[row], 0.05 * s.flux[row])
        design = s.response[round(np.log1p(s.z[row]) / Z_STEP)] @ continua.T / sigma[:, None]
        wanted, shares = design.T @ np.maximum(s.flux[row] / sigma, 0), np.ones(len(continua))
        for _ in range(300):
            shares *= wanted / (design.T @ (design @ shares))
        mixtures.append(np.log(shares / shares.sum() + 1e-4))
    return np.array(mixtures)


def learn(surveys: list[Survey]) -> tuple[Parameters, dict[str, Parameters], Array]:
    """Maximise the posterior by Adam. The result is the library, each survey's own parameters, and the start."""
    random, light_of = np.random.default_rng(1), population.Spectra(spectra.COARSE)
    start = first_mixtures(surveys, light_of.continua, random)
    state = population.zeros(*start.shape), {s.name: peculiarities(s, TEMPLATES) for s in surveys}

    def loss(state: tuple[Parameters, dict[str, Parameters]], batches: list[Rows]) -> jax.Array:
        light, red = light_of(state[0], start)
        total = jnp.asarray(sum((x**2).sum() for x in jax.tree.leaves(state)) / (2 * ROWS))
        for s, rows in zip(surveys, batches, strict=True):
            total -= View(s, state[0], state[1][s.name], light, red).joint(rows).mean()
        return total

    adam = optax.adam(optax.warmup_cosine_decay_schedule(0, RATE, 20, STEPS), b2=0.99)

    def step(state: Parameters, moments: Parameters, batches: list[Rows]) -> tuple[Parameters, Parameters]:
        change, moments = adam.update(jax.grad(loss)(state, batches), moments)
        return optax.apply_updates(state, change), moments

    moments, compiled = adam.init(state), jax.jit(step)
    for _ in range(STEPS):
        state, moments = compiled(state, moments, [rows_of(s, random.integers(len(s.z), size=BATCH)) for s in surveys])
    return *state, start
