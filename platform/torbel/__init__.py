"""People and language models play live economic games together."""

from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from torbel.api.public import (
        Page,
        Results,
        RunError,
        TorbelError,
        likeness,
        load,
        mixed,
        run,
        scorecard,
        twins,
    )
else:

    def __getattr__(name: str) -> object:
        """So that `import torbel` is instant."""
        if name not in __all__:
            raise AttributeError(f"module 'torbel' has no attribute {name!r}")
        from torbel.api import public

        return getattr(public, name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
