"""Learn the library of galaxy templates from the public training catalogues, and write fitter/library.json.gz.

    pip install -r tools/library/requirements.txt && pip install --no-deps -r fitter/gen/requirements.txt
    python tools/library/main.py [--data DIR] [--without SURVEY]

It takes about a minute. Leave a survey out to measure the library on a survey that it has not seen.
"""

import argparse
import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np

import learn
import likelihood
import population
import spectra
import surveys

ROOT = Path(__file__).parents[2]


def rounded(values: Any, digits: int = 3) -> Any:
    """An array or a number, as JSON takes it."""
    return np.round(np.asarray(values, float), digits).tolist()


def describe(p: population.Parameters, start: spectra.Array) -> dict[str, Any]:
    """The library as fitter/library.go reads it, from red templates to blue."""
    light, red = population.Spectra(spectra.FINE)(p, start)
    density, knee, slope, cutoff = population.luminosity_functions(p, red)
    thousandths = np.round(1000 * np.log(np.maximum(np.asarray(light), 1e-7))).astype(int)
    templates = [
        {
            "steps": np.diff(thousandths[k], prepend=0).tolist(),
            "density": rounded(density[k], 2),
            "knee": rounded(knee[k], 2),
            "slope": rounded(slope[k]),
        }
        for k in np.argsort(-red)
    ]
    return {
        "wavelengths": rounded(spectra.FINE.wave, 1),
        "templates": templates,
        "knots": rounded(population.X_KNOTS),
        "cutoff": rounded(cutoff),
        "errorWavelengths": rounded(population.ERROR_WAVES),
        "errors": rounded(population.template_error(p)),
        "tails": likelihood.TAILS,
    }


def write(library: dict[str, Any], path: Path) -> None:
    """Write the file, with no date in it."""
    path.write_bytes(gzip.compress(json.dumps(library, separators=(",", ":")).encode(), mtime=0))


def main() -> None:
    """Learn, write, and show the zero points that each survey was given."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--without", choices=surveys.NAMES, action="append", default=[])
    parser.add_argument("--output", type=Path, default=ROOT / "fitter/library.json.gz")
    options = parser.parse_args()
    chosen = [surveys.load(options.data, name) for name in surveys.NAMES if name not in options.without]
    p, own, start = learn.learn(chosen)
    write(describe(p, start), options.output)
    for s in chosen:
        print(s.name, rounded(-1.0857 * likelihood.zero_points(s, own[s.name])))


if __name__ == "__main__":
    main()
