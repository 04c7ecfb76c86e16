"""The package, installed into a fresh environment as users install it. The git URL gives the last commit."""

import json
import os
import subprocess
import sys
import venv

import pyarrow.parquet as pq
import pytest

from conftest import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
SCRIPT = """
import json, sys, photoz
assert photoz.__file__.startswith(sys.prefix)
galaxies = photoz.read("galaxies.parquet")
model = photoz.train(galaxies, survey="sdss", compact=True, epochs=5)
result = model.estimate(galaxies)
photoz.write(result, "python.hdf5")
photoz.write("python.hdf5", "python.parquet")
print(json.dumps([photoz.evaluate(result), photoz.nz(galaxies, model=model, spectra=galaxies, bins=[0, 0.1, 0.3])]))
"""


def install(requirement, folder, env=None):
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    subprocess.run([*PIP, "--python", python, "install", "--no-compile", requirement], env=env, cwd=folder, check=True)


def check_installed(folder):
    """Runs with nothing but the new environment on the path."""

    def run(line, *more):
        env = {"PATH": str(folder / "venv/bin")}
        return subprocess.run([*line.split(), *more], env=env, cwd=folder, stdout=subprocess.PIPE, check=True).stdout

    run("photoz simulate --survey sdss --rows 600 -o galaxies.parquet")
    scores, distributions = json.loads(run("python -c", SCRIPT))
    run("photoz train galaxies.parquet --survey sdss --compact --epochs 5 -o my.model")
    run("photoz estimate galaxies.parquet --model my.model -o command.parquet")
    assert pq.read_table(folder / "python.parquet").to_pydict() == pq.read_table(folder / "command.parquet").to_pydict()
    assert scores == json.loads(run("python -m photoz evaluate command.parquet --json"))
    nz = "photoz nz galaxies.parquet --model my.model --spectra galaxies.parquet --bins 0,0.1,0.3 -o nz.csv --json"
    assert distributions == json.loads(run(nz))


def test_from_a_git_url(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    install(f"git+{ROOT.as_uri()}", tmp_path)
    check_installed(tmp_path)


def test_from_a_wheel_without_go(binary, tmp_path):
    env = os.environ | {"WHEEL_BINARY": str(binary)}
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], env=env, check=True)
    (wheel,) = tmp_path.glob("photoz-*.whl")
    install(wheel, tmp_path, os.environ | {"PATH": ""})
    check_installed(tmp_path)
