#!/usr/bin/env python
"""The `torbel` command, run from a checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[1:1] = [str(here / root) for root in ("platform", "experiments", "agents")]

    from torbel.cli import main

    main()
