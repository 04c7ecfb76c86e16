"""Fixtures for the checks that drive the photoz binary as other programs do."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The binary named by TEST_PHOTOZ_BINARY, or else one built from this checkout."""
    if given := os.environ.get("TEST_PHOTOZ_BINARY"):
        return Path(given).resolve()
    built = tmp_path_factory.mktemp("bin") / "photoz"
    subprocess.run(["go", "build", "-o", built, "./cmd/photoz"], cwd=ROOT, check=True)
    return built


@pytest.fixture(scope="session")
def photoz(binary: Path) -> Run:
    """Runs photoz with the given arguments. Unless check=False, a failure fails the test and shows its message."""

    def run(
        *args: object, check: bool = True, cwd: Path | None = None, timeout: float = 300
    ) -> subprocess.CompletedProcess[str]:
        command = [str(binary), *map(str, args)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, timeout=timeout, check=False)
        if check and done.returncode != 0:
            pytest.fail(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
        return done

    return run


@pytest.fixture(scope="session")
def command(photoz: Run, binary: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Run]:
    """The same, for tests that import the package. Here and in new processes, that is this checkout's."""
    folder = tmp_path_factory.mktemp("path")
    (folder / "photoz").symlink_to(binary)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("PYTHONPATH", str(ROOT / "python"), prepend=os.pathsep)
        yield photoz


@pytest.fixture(scope="session")
def mock(command: Run, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A Parquet file of simulated SDSS galaxies, which takes three batches."""
    path = tmp_path_factory.mktemp("mock") / "galaxies.parquet"
    command("simulate", "--survey", "sdss", "--rows", 9000, "--seed", 3, "-o", path)
    return path


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of public catalogues beside the checkout. Its absence is a skip, or a failure in CI."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the public catalogues are not at {folder}")
    return folder
