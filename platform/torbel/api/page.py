"""A page of HTML in one file, as a notebook shows it."""

import os
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from torbel.api.errors import TorbelError


@dataclass(frozen=True, repr=False)
class Page:
    html: str
    title: str
    warnings: list[str] = field(default_factory=list)
    # In a notebook, in pixels. The rest scrolls.
    height: int = 700
    latex: str = ""

    def save(self, file: str | os.PathLike[str]) -> Path:
        """A name that ends in .tex gets the methods and tables as LaTeX."""
        path = Path(file).expanduser()
        text = self.latex if path.suffix.lower() == ".tex" else self.html
        if not text:
            raise TorbelError("This page can be saved only as HTML. Give a name such as page.html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def __repr__(self) -> str:
        warnings = (f"Warning: {warning}" for warning in self.warnings)
        return "\n".join([f"{self.title}. To write it to a file: .save('page.html')", *warnings])

    def _repr_html_(self) -> str:
        """In a frame, so that its styles and the notebook's leave each other alone."""
        # Its links to its own sections would otherwise load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = f"width:100%;height:{self.height}px;border:1px solid #8884;background:#fff"
        return (
            f'<iframe title="{escape(self.title)}" sandbox="allow-scripts allow-downloads" '
            f'style="{style}" srcdoc="{escape(page)}"></iframe>'
        )
