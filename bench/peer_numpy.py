"""Tuned float32 NumPy for the inner loops, on one thread and without I/O. Each function gives rows per CPU-second."""

from itertools import pairwise

import numpy as np

from timing import rate

REDSHIFTS = 301


def fit(bands: int, templates: int, redshifts: int, rows: int) -> float:
    """Best redshift and template by two matrix products, and p(z) summed over templates."""
    rng = np.random.default_rng(0)
    grid = rng.uniform(0.2, 1, (bands, templates * redshifts)).astype("f4")
    flux = rng.uniform(0.2, 1, (rows, bands)).astype("f4")
    weight = 0.5 / (0.05 * flux) ** 2
    squared, weighted = grid * grid, flux * weight
    score, norm = np.empty((2, rows, grid.shape[1]), "f4")
    floor, ones, each = np.full(grid.shape[1], -80, "f4"), np.ones(templates, "f4"), np.arange(rows)

    def block() -> None:
        np.square(np.matmul(weighted, grid, out=score), out=score)
        best = np.divide(score, np.matmul(weight, squared, out=norm), out=score).argmax(1)
        np.subtract(score, score[each, best][:, None], out=score)
        np.exp(np.maximum(score, floor, out=score), out=score)
        pdf = ones @ score.reshape(rows, templates, redshifts)
        pdf /= pdf.sum(1, keepdims=True)

    return rate(block, rows)


def best_fit(bands: int = 5, templates: int = 8, redshifts: int = REDSHIFTS) -> float:
    """The fit at its better block size: larger grids need fewer rows to stay in cache."""
    cached = max(64 * 8 * REDSHIFTS // (templates * redshifts), 8)
    return max(fit(bands, templates, redshifts, rows) for rows in {64, cached})


def committee(rows: int) -> float:
    """The median of five 5:6:6:6:1 networks, the sigmoid folded into tanh and the bias into the weights."""
    rng = np.random.default_rng(0)
    widths = (5, 6, 6, 6, 1)
    weights = [rng.normal(size=(5, out, into + 1)).astype("f4") for into, out in pairwise(widths)]
    layers = [rng.normal(size=(widths[0] + 1, rows)).astype("f4")]
    layers += [np.ones((5, width + 1, rows), "f4") for width in widths[1:]]
    low, high = np.minimum, np.maximum

    def block() -> object:
        for k, w in enumerate(weights):
            out = np.matmul(w, layers[k], out=layers[k + 1][:, :-1])
            if w is not weights[-1]:
                np.tanh(out, out=out)
        a, b, c, d, e = out[:, 0]
        f, g = high(low(a, b), low(c, d)), low(high(a, b), high(c, d))
        return high(low(e, f), low(g, high(e, f)))

    return rate(block, rows)
