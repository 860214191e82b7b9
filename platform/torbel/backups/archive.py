"""The file: a zip of `manifest.json`, a file of JSON lines for each table, and the studies."""

import json
import lzma
import os
import tempfile
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec

_MANIFEST = "manifest.json"
_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, RuntimeError, ValueError)


class BackupError(Exception):
    """Nothing was changed."""


class Table(msgspec.Struct):
    columns: list[str]
    rows: int


class Manifest(msgspec.Struct):
    format: Literal["torbel-backup-1"]
    taken: datetime
    signing_key: str
    # By app and name. They say what shape the tables have.
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    studies: list[str]


@contextmanager
def writing(file: Path) -> Iterator[ZipFile]:
    """The file is its owner's alone, and gets its name only once it is whole and on disk."""
    with tempfile.TemporaryDirectory(prefix=".torbel-", dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            with ZipFile(output, "w", ZIP_DEFLATED, strict_timestamps=False) as zipped:
                yield zipped
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)


def add_rows(zipped: ZipFile, table: str, rows: Iterable[Any]) -> int:
    count, encode = 0, json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    with zipped.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
        for row in rows:
            member.write(f"{encode(row)}\n".encode())
            count += 1
    return count


def add_manifest(zipped: ZipFile, manifest: Manifest) -> None:
    zipped.writestr(_MANIFEST, msgspec.json.encode(manifest))


def _as_text(value: object) -> str:
    if isinstance(value, Decimal | datetime):
        return str(value)
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()  # As Django's binary field reads it.
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


class Archive:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self.manifest = msgspec.json.decode(zipped.read(_MANIFEST), type=Manifest)
        if zipped.testzip():
            raise BadZipFile
        for table, shape in self.manifest.tables.items():
            with zipped.open(f"tables/{table}.jsonl") as lines:
                if sum(1 for _ in lines) != shape.rows:
                    raise BadZipFile
        for name in self.manifest.studies:
            zipped.getinfo(f"studies/{name}")
            if Path(name).anchor or ".." in (*Path(name).parts, *PurePosixPath(name).parts):
                raise BadZipFile

    def rows(self, table: str) -> Iterator[list[Any]]:
        with self._zipped.open(f"tables/{table}.jsonl") as lines:
            yield from map(json.loads, lines)

    def study(self, name: str) -> bytes:
        return self._zipped.read(f"studies/{name}")


@contextmanager
def reading(file: Path) -> Iterator[Archive]:
    """Every checksum is tested before anything is handed over."""
    with file.open("rb") as source:
        try:
            archive = Archive(ZipFile(source))
        except (*_DAMAGE, msgspec.DecodeError, OSError):
            raise BackupError(f"{file} is damaged, or is not a Torbel backup.") from None
        yield archive
