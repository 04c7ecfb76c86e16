"""Photometric redshifts for tables in memory, by the photoz program.

    table = photoz.read("galaxies.hdf5")
    model = photoz.train(spectra, survey="lsst")
    result = model.estimate(table, pdf=True)

Keyword arguments are the commands' flags, with underscores; `keywords` lists them.
"""

from ._analysis import evaluate, nz
from ._child import PhotozError
from ._display import Card, Report
from ._files import read, to_qp, write
from ._flags import keywords
from ._model import Model, load, train

__all__ = [
    "Card",
    "Model",
    "PhotozError",
    "Report",
    "evaluate",
    "keywords",
    "load",
    "nz",
    "read",
    "to_qp",
    "train",
    "write",
]
