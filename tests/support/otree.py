"""oTree, in a virtualenv of its own, since its pins cannot share one with ours.

`python -m tests.support.otree` installs it.
"""

import os
import subprocess
import sys
from pathlib import Path

VERSION = "6.0.15"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_HOME = _CACHE / "torbel" / f"otree-{VERSION}"


def programs() -> Path | None:
    """The virtualenv's folder of programs, if it is there."""
    return _HOME / "bin" if (_HOME / "installed").exists() else None


def installed() -> Path:
    if not programs():
        print(f"Installing oTree in {_HOME}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", _HOME], check=True)
        install = ["install", "--quiet", f"otree=={VERSION}", "psycopg2-binary"]
        subprocess.run([_HOME / "bin/pip", *install], check=True, stdout=sys.stderr)
        (_HOME / "installed").touch()
    return _HOME / "bin"


if __name__ == "__main__":
    installed()
