"""`python -m photoz` runs the command. It is also how a RAIL pipeline starts one of this package's stages."""

import os
import subprocess
import sys

from ._child import binary

if __name__ == "__main__":
    if len(sys.argv) > 1 and sys.argv[1].startswith("Photoz"):
        from .rail import PhotozEstimator

        sys.exit(PhotozEstimator.main())  # which runs the stage that is named
    if sys.platform == "win32":
        sys.exit(subprocess.call([binary(), *sys.argv[1:]]))
    os.execv(binary(), ["photoz", *sys.argv[1:]])
