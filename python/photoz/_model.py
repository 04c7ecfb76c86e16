"""Models: training, storing and applying them."""

import functools
import json
import os
from typing import Any, TypeVar, overload

import pyarrow as pa

from ._child import pool
from ._command import FOLDER, Command, is_path
from ._display import Card, Report
from ._estimate import estimated, plan_for
from ._files import read
from ._flags import arguments, file_stamps, flags_of
from ._progress import Progress
from ._tables import GRID_COLUMNS, grids, require_rows
from ._whole_file import expanded, whole_file

Table = TypeVar("Table")


class Model:
    """A trained model, from `train` or `load`.

    It is only the bytes of its file, so it can be pickled, shared by threads and used after a fork.
    """

    __module__ = "photoz"

    def __init__(self, content: bytes) -> None:
        if not isinstance(content, bytes):
            raise TypeError("a Model comes from photoz.load or photoz.train")
        self._content = content

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        return Model, (self._content,)

    @property
    def card(self) -> Card:
        """How the model was made, and its validation scores."""
        described = _describe(self._content)
        return Card(json.loads(described["card"]), described["text"])

    @property
    def id(self) -> str:
        """The hash that fixes the model's answers, as in the column photoz_model."""
        return _describe(self._content)["id"]

    def __repr__(self) -> str:
        return f"<photoz.Model {self.id}>"

    def _repr_html_(self) -> str:
        return self.card._repr_html_()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and the command's --model take."""
        with whole_file(path) as temporary:
            temporary.write_bytes(self._content)

    @overload
    def estimate(self, table: str | os.PathLike[str], *, progress: bool | None = None, **options: Any) -> pa.Table: ...
    @overload
    def estimate(self, table: Table, *, progress: bool | None = None, **options: Any) -> Table: ...
    def estimate(self, table: Any, *, progress: bool | None = None, **options: Any) -> Any:
        """Returns a table of the same kind, with the columns that `photoz estimate` adds. The input is not changed.

        A path is read whole, and gives a pyarrow.Table. The options are the command's, such as pdf=True.
        """
        if is_path(table):
            reading = {name: options.pop(name) for name in flags_of("read").keys() - {"keep"} if name in options}
            table = read(table, progress=progress, **reading)
        rows, args = require_rows(table), arguments("estimate", options)
        stamps = file_stamps("estimate", options)
        with pool.borrow() as child, Progress(progress) as bar:
            plan = plan_for(child, self._content, args, stamps, rows.schema)
            added = estimated(child, plan, rows, bar)
        grids.setdefault(self.id, {}).update((key, plan.metadata[key]) for key in GRID_COLUMNS if key in plan.metadata)
        return rows.joined(plan.kept, added, dict(plan.metadata))

    def explain(self, table: Any, *, progress: bool | None = None, **options: Any) -> Report:
        """Shows how the objects chosen by ids=[...] or row=[...] came by their redshifts, as `photoz explain` does."""
        command = Command("explain")
        own = ["--model", command.hold("model", self._content), "--json", "-o", FOLDER + "page.html"]
        done = command.run(["explain", *own, *command.flags(options), "--", *command.paths("table", table)], progress)
        return Report(json.loads(done.stdout), done.files["page.html"].to_pybytes().decode())


@functools.lru_cache(maxsize=16)
def _describe(content: bytes) -> dict[str, str]:
    with pool.borrow() as child:
        described = child.ask("load", content).value
    return {"id": described["card"]["id"], "card": json.dumps(described["card"]), "text": described["text"]}


def load(model: str | os.PathLike[str]) -> Model:
    """Opens a model file, or a built-in model such as "sdss"."""
    # A path is never the name of a built-in model, though pathlib drops the "./" that says so.
    name = expanded(model) if isinstance(model, str) else os.path.join(os.curdir, expanded(model))  # noqa: PTH118
    with pool.borrow() as child:
        return Model(child.ask("load", name=name).body.to_pybytes())


def train(spectra: Any = None, *, progress: bool | None = None, **options: Any) -> Model:
    """Builds a model from a table or a path, or a list of them, as `photoz train` does.

    With no spectra the model has only templates. The options are the command's, such as survey="lsst".
    """
    command = Command("train")
    args = ["train", "-o", FOLDER + "trained.model", *command.flags(options), "--", *command.paths("spectra", spectra)]
    return Model(command.run(args, progress).files["trained.model"].to_pybytes())
