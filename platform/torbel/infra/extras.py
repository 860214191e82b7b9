"""Says how to get an extra, at the moment that it is needed."""

import re
import sys
from importlib.metadata import requires
from importlib.util import find_spec


class MissingExtra(Exception):
    """Has the command that installs it."""


def require(extra: str, purpose: str, *modules: str) -> None:
    """Imports nothing, since some of these libraries take seconds."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtra(
            f"{purpose} needs Torbel's extra `{extra}`, and {missing[0]} is not installed. "
            f"To get it, run:\n{_command(extra)}"
        )


def _command(extra: str) -> str:
    """It names the libraries, and so works wherever Torbel itself came from."""
    listed = (each.partition(";") for each in requires("torbel") or ())
    wanted = [f'"{name.strip()}"' for name, _, when in listed if extra in re.split("['\"]", when)]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # A virtualenv that uv made has no pip.
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return " ".join([pip, *wanted])
