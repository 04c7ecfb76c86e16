"""The manual's notebook, run on a real SkyServer file."""

import shutil

import nbclient
import nbformat

from conftest import ROOT


def test_notebook(command, data, tmp_path):
    shutil.copy(data / "as_published/skyserver_modelmag.csv", tmp_path / "galaxies.csv")
    notebook = nbformat.read(ROOT / "docs/skyserver.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)
    card, rows, scores, explained, plot = (cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code")
    assert "<pre>" in card["text/html"]
    assert "1237671764786807001" in rows["text/html"]
    assert "NMAD" in scores["text/html"]
    assert "&lt;svg" in explained["text/html"]
    assert "image/png" in plot
