"""Other platforms, each in a virtualenv of its own, since their pins cannot share one with ours."""

import os
import subprocess
import sys
from pathlib import Path

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "torbel"


class Virtualenv:
    def __init__(self, name: str, *requirements: str) -> None:
        self.home, self._requirements = _CACHE / name, requirements

    def programs(self) -> Path | None:
        """Its folder of programs, if it is there."""
        return self.home / "bin" if (self.home / "installed").exists() else None

    def installed(self) -> Path:
        if not self.programs():
            print(f"Installing {self._requirements[0]} in {self.home}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", "--clear", self.home], check=True)
            install = [self.home / "bin/pip", "install", "--quiet", *self._requirements]
            subprocess.run(install, check=True, stdout=sys.stderr)
            (self.home / "installed").touch()
        return self.home / "bin"
