"""Puts the photoz program into the wheel, as its command.

It is built with Go, unless WHEEL_BINARY names one that is built already. WHEEL_PLATFORM is then the wheel's platform.
"""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BinaryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        binary = Path(os.environ.get("WHEEL_BINARY") or self.compile()).resolve(strict=True)
        platform = os.environ.get("WHEEL_PLATFORM") or sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["shared_scripts"] = {str(binary): "photoz.exe" if platform.startswith("win") else "photoz"}
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")

    def compile(self) -> Path:
        if not shutil.which("go"):
            raise SystemExit("Building photoz needs Go 1.26 on the path. A wheel of a release needs none.")
        # No flag here changes what is compiled, so whatever Go has cached is used.
        flags = ["-ldflags", f"-s -w -X main.version={self.metadata.version}", "-o", self.folder.name + os.sep]
        subprocess.run(["go", "build", *flags, "./cmd/photoz"], cwd=self.root, check=True)
        return next(Path(self.folder.name).iterdir())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
