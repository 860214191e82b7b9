"""All that `import torbel` offers. It is imported when one of these is first used."""

from torbel.api.errors import RunError, TorbelError
from torbel.api.likeness import likeness, scorecard
from torbel.api.mixed import mixed
from torbel.api.page import Page
from torbel.api.results import Results, load
from torbel.api.running import run
from torbel.api.twinning import twins

__all__ = [
    "Page",
    "Results",
    "RunError",
    "TorbelError",
    "likeness",
    "load",
    "mixed",
    "run",
    "scorecard",
    "twins",
]
