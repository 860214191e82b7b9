"""People and language models play live economic games together."""

from typing import TYPE_CHECKING

# To export another name, add its line here. Each is imported only when it is first used.
if TYPE_CHECKING:
    from torbel.api.errors import RunError as RunError
    from torbel.api.errors import TorbelError as TorbelError
    from torbel.api.likeness import likeness as likeness
    from torbel.api.likeness import scorecard as scorecard
    from torbel.api.mixed import mixed as mixed
    from torbel.api.page import Page as Page
    from torbel.api.results import Results as Results
    from torbel.api.results import load as load
    from torbel.api.running import run as run
    from torbel.api.twinning import twins as twins
else:

    def _exports() -> dict[str, str]:
        import re
        from pathlib import Path

        lines = re.findall(r"from (\S+) import (\w+) as \2\b", Path(__file__).read_text("utf-8"))
        return {name: module for module, name in lines}

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in (exports := _exports()):
            raise AttributeError(f"module 'torbel' has no attribute {name!r}")
        globals()[name] = getattr(import_module(exports[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*globals(), *_exports()]
