"""TORBEL_HOME: the folder for this computer's data. By default it has the database and its key."""

import os
import secrets
from pathlib import Path

from torbel.infra import home


def folder() -> Path:
    return Path(os.environ.get("TORBEL_HOME") or ".torbel").expanduser().resolve()


def secret_key() -> str:
    """Commands that store nothing, such as `validate`, get a passing key and leave no folder."""
    file = folder() / "secret_key"
    return file.read_text() if file.is_file() else secrets.token_urlsafe(50)


def store_key(key: str) -> None:
    draft = folder() / "secret_key.new"
    draft.touch(mode=0o600)
    draft.write_text(key)
    draft.replace(draft.with_suffix(""))


def studies_folder() -> Path:
    return home.folder() / "studies"
