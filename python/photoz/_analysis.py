"""What is computed from results."""

import json
import os
import warnings
from typing import Any

import pyarrow as pa

from ._command import FOLDER, Command
from ._display import Report
from ._model import Model, load

Page = str | os.PathLike[str] | None


def evaluate(results: Any, *, report: Page = None, progress: bool | None = None, **options: Any) -> Report:
    """Scores a table or a path, or a list of them, as `photoz evaluate` does. report names a file for the page."""
    return _analyse(Command("evaluate"), [], "results", results, report, progress, options)


def nz(
    table: Any,
    *,
    model: Model | str | os.PathLike[str],
    report: Page = None,
    progress: bool | None = None,
    **options: Any,
) -> Report:
    """Gives n(z) in tomographic bins, as `photoz nz` does: nz(table, model=model, spectra=spectra, bins=[0.2, 0.4]).

    The result's `table` holds the distributions. report names a file for the page.
    """
    command = Command("nz")
    held = command.hold("model", (model if isinstance(model, Model) else load(model))._content)
    return _analyse(command, ["--model", held, "-o", FOLDER + "nz.arrow"], "table", table, report, progress, options)


def _analyse(
    command: Command,
    own: list[str],
    name: str,
    sources: Any,
    report: Page,
    progress: bool | None,
    options: dict[str, Any],
) -> Report:
    # As the command does, lest a slip overwrite a catalogue.
    if report is not None and not os.fspath(report).lower().endswith((".html", ".htm")):
        raise ValueError(f"report is {os.fspath(report)!r}: the page's name must end in .html")
    flags = [*own, "--json", "--report", FOLDER + "page.html", *command.flags(options)]
    done = command.run([command.function, *flags, "--", *command.paths(name, sources)], progress)
    table = pa.ipc.open_file(done.files["nz.arrow"]).read_all() if "nz.arrow" in done.files else None
    result = Report(json.loads(done.stdout), done.files["page.html"].to_pybytes().decode(), table)
    for warning in result.get("warnings") or []:
        warnings.warn(warning, stacklevel=3)
    if report is not None:
        result.save(report)
    return result
