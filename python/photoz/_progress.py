"""A bar for work that takes a while."""

import sys
import time
from typing import Any

QUIET_SECONDS = 0.5


class Progress:
    """Shows a bar on standard error if wanted, or by default in a terminal or a notebook."""

    def __init__(self, wanted: bool | None) -> None:
        self.wanted = wanted
        self.start = time.monotonic()
        self.bar: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def show(self, label: str, done: int, total: int) -> None:
        if self.bar is not None and self.bar.desc != label:
            self.bar.close()
            self.bar = None
        if self.bar is not None:
            self.bar.update(done - self.bar.n)
        elif self.wanted or (self.wanted is None and time.monotonic() - self.start > QUIET_SECONDS and _is_watched()):
            from tqdm import tqdm

            self.bar = tqdm(desc=label, initial=done, total=total if total > 0 else None, unit="", leave=False)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
