"""The rehearsal's own process. `apart` starts it, with the folder that has its order."""

import os
import shutil
import sys
import threading
from pathlib import Path

from filelock import FileLock

from torbel.infra import home
from torbel.infra.process import tune_process
from torbel.rehearsal.protocol import PARENT_LOCK
from torbel.site.setup import prepare_data


def main(folder: Path) -> None:
    if home.folder() != (folder / "home").resolve() or os.environ.get("DATABASE_URL"):
        sys.exit("Use `torbel rehearse STUDY`.")
    threading.Thread(target=_leave_with_parent, args=(folder,), daemon=True).start()
    tune_process()
    prepare_data()
    from torbel.rehearsal.hosting import host  # It needs Django set up.

    host(folder)


def _leave_with_parent(folder: Path) -> None:
    # Not by reading a pipe: on Windows, a pending read of stdin blocks the import of NumPy.
    with FileLock(folder / PARENT_LOCK):
        shutil.rmtree(folder / "home", ignore_errors=True)
        os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
