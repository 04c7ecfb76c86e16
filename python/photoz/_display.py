"""Results that show themselves in a notebook."""

import html
import os
from typing import Any

from ._whole_file import whole_file


class Card(dict[str, Any]):
    """What `photoz inspect MODEL --json` prints. As text it is the model's card."""

    __module__ = "photoz"

    def __init__(self, content: dict[str, Any], text: str) -> None:
        super().__init__(content)
        self.text = text

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>"


class Report(dict[str, Any]):
    """What a command prints with --json. Its page is in `html`, and is what a notebook shows."""

    __module__ = "photoz"

    def __init__(self, content: dict[str, Any], page: str, table: Any = None) -> None:
        super().__init__(content)
        self.html = page
        self.table = table
        """The pyarrow.Table that `photoz nz` writes; None for other commands."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page, which is self-contained."""
        with whole_file(path) as temporary:
            temporary.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:40em;border:0;resize:vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
