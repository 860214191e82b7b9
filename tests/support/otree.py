"""oTree, for the bridge's tests and the benchmarks. `python -m tests.support.otree` installs it."""

from tests.support.virtualenvs import Virtualenv

VERSION = "6.0.15"
_OTREE = Virtualenv(f"otree-{VERSION}", f"otree=={VERSION}", "psycopg2-binary")
programs, installed = _OTREE.programs, _OTREE.installed

if __name__ == "__main__":
    installed()
