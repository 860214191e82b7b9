"""Makes a stored study of whatever was uploaded: loose files, a folder or a zip.

Nothing here reads it as a study, so one with problems is stored too, and its code is only data.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import tomlkit
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from torbel.engine.markdown import files_in
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel.infra import limits
from torbel.studies.freezing.bundle import HASH
from torbel.web.console.models.studies import StoredStudy
from torbel.web.console.studies import store, zips
from torbel.web.console.studies.file_names import STUDY_FILE
from torbel.web.console.studies.store import NotStored
from torbel.web.console.uploads import NO_BUNDLE

# A file's name, and with code the function in it.
_REFERENCE = re.compile(r"(?P<file>[^\n]{1,300}\.\w+)(?P<function>:\w+)?")
_PARTS = re.compile(r"^\s*(\[\[\s*parts\s*\]\]|parts\s*=\s*\[)", re.MULTILINE)


def from_uploads(
    owner: User, uploads: "Sequence[UploadedFile[bytes]]", paths: Sequence[str] = ()
) -> StoredStudy:
    """Django drops the folder from a file's name, so a picked folder's `paths` come apart."""
    names = paths if len(paths) == len(uploads) else [upload.name or "" for upload in uploads]
    sent = [(name, upload.read()) for name, upload in zip(names, uploads, strict=True)]
    if len(sent) == 1 and names[0].lower().endswith(".zip"):
        sent = zips.unzipped(sent[0][1])
    files = _by_path([(path, content) for path, content in sent if not zips.is_litter(path)])
    store.check_sizes([len(content) for content in files.values()], with_study_file=True)
    path = _study_file(files)
    name, content = posixpath.basename(path), files.pop(path)
    toml = store.study_text(content, name)
    files = _by_path([(_seen_from(path, other), content) for other, content in files.items()])
    files |= dict(_pictures_in_place(files))
    return store.create(owner, _with_stored_names(toml, files), files, f"Uploaded as {name}")


def _by_path(files: Sequence[tuple[str, bytes]]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for path, content in files:
        if found.setdefault(_tidied(path), content) != content:
            raise NotStored(f"Two of the files are named {_tidied(path)}. Upload them in a zip.")
    return found


def _tidied(path: str) -> str:
    """It never leads out of its folder."""
    return posixpath.normpath("/" + normalize("NFC", path).replace("\\", "/")).lstrip("/")


def _seen_from(study: str, path: str) -> str:
    """A file above the study file comes down beside it."""
    return _tidied(posixpath.relpath(f"/{path}", f"/{posixpath.dirname(study)}"))


def _study_file(files: dict[str, bytes]) -> str:
    if HASH in map(posixpath.basename, files):
        raise NotStored(NO_BUNDLE)
    found = sorted(path for path in files if path.lower().endswith(".toml"))
    if not found:
        raise NotStored("None of these is a study file, whose name ends in .toml.")
    top = posixpath.commonpath([posixpath.dirname(path) for path in found])
    if (usual := posixpath.join(top, STUDY_FILE)) in found:
        return usual
    found = [path for path in found if _PARTS.search(_text(files[path]))] or found
    if len(found) > 1:
        some = " and ".join(found[:2])
        raise NotStored(f"There are several study files, such as {some}. Upload one at a time.")
    return found[0]


def _text(content: bytes) -> str:
    with suppress(UnreadableFile):
        if len(content) <= limits.STUDY_TEXT_BYTES:
            return decode_text(content)
    return ""


def _meant(reference: str, files: Collection[str]) -> str | None:
    """The file at that path, or else the only one of that name."""
    if (path := _tidied(reference)) in files:
        return path
    folder, name = posixpath.split(path)
    if "://" in reference or (" " in folder and not re.match(r"[./~]|\w:", reference)):
        return None  # An address or a sentence, which happens to end in the name.
    alike = [file for file in files if posixpath.basename(file).casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def _pictures_in_place(files: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """A text's wording is never changed, so what it shows is put where it looks for it."""
    taken = {name.casefold() for name in files}
    for name in (name for name in files if name.lower().endswith((".md", ".txt"))):
        for link in files_in(_text(files[name])):
            place = posixpath.normpath(posixpath.join(posixpath.dirname(name), link))
            is_free = place == _tidied(place) and place.casefold() not in taken
            if is_free and (meant := _meant(place, files)):
                yield place, files[meant]


def _with_stored_names(toml: str, files: Collection[str]) -> str:
    """`../consent.md` becomes `consent.md`. Comments and layout stay."""
    document = tomlkit.parse(toml)
    return tomlkit.dumps(document) if _rename_in(document, files) else toml


def _rename_in(table: Any, files: Collection[str]) -> bool:
    """Returns whether anything changed."""
    changed = False
    for key, value in list(table.items() if isinstance(table, dict) else enumerate(table)):
        if isinstance(value, dict | list):
            changed |= _rename_in(value, files)
        elif isinstance(value, str) and (named := _REFERENCE.fullmatch(value)):
            stored = _meant(named["file"], files)
            if stored not in (None, named["file"]):
                table[key], changed = f"{stored}{named['function'] or ''}", True
    return changed
