"""A study's folder as a zip, out and in."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from django.http import FileResponse
from django.utils.text import slugify

from torbel.web.console.models.studies import StudyVersion
from torbel.web.console.studies import store
from torbel.web.console.studies.store import NotStored

_UTF_8 = 0x800
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)
# What computers and programs leave in a folder, beside hidden files.
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


def download(version: StudyVersion) -> FileResponse:
    folder = f"{slugify(version.study.name)[:60] or 'study'}-v{version.number}"
    with ZipFile(made := BytesIO(), "w", ZIP_DEFLATED) as zipped:
        for name, content in store.folder_of(version).items():
            zipped.writestr(f"{folder}/{name}", content)
    made.seek(0)
    return FileResponse(made, as_attachment=True, filename=f"{folder}.zip")


def unzipped(data: bytes) -> list[tuple[str, bytes]]:
    """Each file's path and content. Nothing is written to disk."""
    try:
        with ZipFile(BytesIO(data)) as zipped:
            return list(_members(zipped))
    except _DAMAGE:
        raise NotStored(
            "The zip is damaged, has a password, or is packed in an unusual way. "
            "Unpack it, and upload its folder."
        ) from None


def is_litter(path: str) -> bool:
    steps = set(path.lower().replace("\\", "/").split("/")) - {".", ".."}
    return any(step in _LITTER or step.startswith((".", "~$")) for step in steps)


def _members(zipped: ZipFile) -> Iterator[tuple[str, bytes]]:
    files = (each for each in zipped.infolist() if not each.filename.endswith(("/", "\\")))
    wanted = [each for each in files if not is_litter(each.filename)]
    store.check_sizes([each.file_size for each in wanted], with_study_file=True)
    for each in wanted:
        if each.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile  # The others are unpacked whole, whatever size they claim.
        with zipped.open(each) as member:
            yield _path(each), member.read(each.file_size + 1)


def _path(member: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so."""
    if not member.flag_bits & _UTF_8:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename
