"""A catalogue in the form that `photoz estimate` writes, made without photoz."""

import json
from statistics import NormalDist

import numpy as np
import pyarrow as pa

TYPES = ["E", "Sbc", "Scd", "Im"]


def mock_results(rows: int, curves: bool = True) -> pa.Table:
    """Gaussian p(z) that widen with magnitude, with 3% outliers and 1% of the rows unanswered."""
    rng = np.random.default_rng(rows)
    magnitude = 25 - rng.exponential(1.3, rows)
    centre = 0.2 + rng.gamma(4, 0.17, rows).clip(0, 2.4)
    width = (0.008 + 0.02 * 10 ** (0.3 * (magnitude - 25))) * (1 + centre)
    truth = np.where(rng.random(rows) < 0.03, rng.uniform(0, 3.2, rows), rng.normal(centre, width))
    unanswered = rng.random(rows) < 0.01
    kind = rng.integers(4, size=rows)

    numbers = {"z_phot": centre, "z_phot_err": width}
    for name, noise in (("z_mean", 0.3), ("z_ann", 0.6), ("z_template", 1.5)):
        numbers[name] = rng.normal(centre, noise * width)
    for level, sigmas in ((68, 1), (95, 1.96)):
        numbers |= {f"z_lo{level}": centre - sigmas * width, f"z_hi{level}": centre + sigmas * width}
    columns = {"id": np.arange(rows), "mag_i": magnitude, "z_spec": truth, "sed_true": np.take(TYPES, kind)}
    columns |= {name: pa.array(values.astype("f4"), mask=unanswered) for name, values in numbers.items()}
    columns["sed_type"] = pa.array(np.take(TYPES, np.rint(rng.normal(kind, 0.4)).astype(int), mode="clip"))
    columns["photoz_flags"] = (unanswered * 16 + (rng.random(rows) < 0.05)).astype("i4")
    columns["photoz_model"] = pa.repeat("0123456789ab", rows)
    if not curves:
        return pa.table(columns)

    grid, levels = np.expm1(np.linspace(0, np.log(4), 301)), np.linspace(0.01, 0.99, 21)
    pdf = np.exp(-0.5 * ((grid - centre[:, None]) / width[:, None]) ** 2)
    quantiles = centre[:, None] + width[:, None] * [NormalDist().inv_cdf(level) for level in levels]
    for name, values in (("z_pdf", pdf), ("z_quantiles", quantiles)):
        columns[name] = pa.array(list(values.astype("f4")), mask=unanswered)
    metadata = {"photoz.z_grid": json.dumps(grid.tolist()), "photoz.quantile_levels": json.dumps(levels.tolist())}
    return pa.table(columns, metadata=metadata)


def with_classes(table: pa.Table) -> pa.Table:
    """Makes a fifth of the rows stars and a tenth quasars, and misjudges some of each class."""
    rng = np.random.default_rng(0)
    true = rng.choice(3, len(table), p=[0.7, 0.1, 0.2])
    judged = np.where(rng.random(len(table)) < 0.15, rng.integers(3, size=len(table)), true)
    changed = {
        "z_spec": pa.array(table["z_spec"].to_numpy(), mask=true == 2),
        "z_phot": pa.array(np.where(judged == 2, 0, table["z_phot"].to_numpy()), from_pandas=True),
        "photoz_flags": table["photoz_flags"].to_numpy() + np.take([0, 4096, 2048], judged).astype("i4"),
        "sed_type": np.where(judged == 0, table["sed_type"].to_pylist(), np.take(["", "QSO", "star"], judged)),
    }
    for name, values in changed.items():
        table = table.set_column(table.schema.get_field_index(name), name, pa.array(values))
    return table.append_column("class", pa.array(np.take(["GALAXY", "QSO", "STAR"], true)))


def with_bands(table: pa.Table, bands: str) -> pa.Table:
    """Adds the bands beside i, each a copy of it."""
    for band in bands.replace("i", ""):
        table = table.append_column(f"mag_{band}", table["mag_i"])
    return table
