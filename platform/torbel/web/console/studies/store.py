"""Stores studies and their versions. No save replaces one that its author has not seen."""

import hashlib
from collections.abc import Mapping, Sequence

import tomlkit
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from tomlkit.exceptions import TOMLKitError

from torbel.engine.text_files import UnreadableFile, decode_text, parse_toml
from torbel.infra import limits
from torbel.web.console.models.studies import StoredFile, StoredStudy, StudyVersion
from torbel.web.console.studies import file_names
from torbel.web.console.uploads import USE_THE_FOLDER, parse_study

STUDY_FILE = file_names.STUDY_FILE


class NotStored(Exception):
    """It is no TOML, it is past a limit, or a file's name is unsafe."""


class Stale(Exception):
    def __init__(self) -> None:
        super().__init__("Someone has saved a newer version of this study.")


@transaction.atomic
def create(owner: User, toml: str, files: Mapping[str, bytes], note: str = "") -> StoredStudy:
    now, toml = timezone.now(), study_text(toml.encode(errors="replace"))
    study = StoredStudy.objects.create(owner=owner, name=_name_in(toml), changed=now)
    study.versions.create(
        number=1, toml=toml, files=_keep(files), author=owner, saved=now, note=note[:300]
    )
    return study


@transaction.atomic
def save(
    study: StoredStudy,
    author: User,
    after: int,
    toml: str,
    files: Mapping[str, bytes] | None = None,
    note: str = "",
) -> StudyVersion:
    """Store the version that follows number `after`. Without `files`, it has that one's files."""
    now, toml = timezone.now(), study_text(toml.encode(errors="replace"))
    unchanged = StoredStudy.objects.filter(pk=study.pk, version=after)
    if not unchanged.update(version=F("version") + 1, name=_name_in(toml), changed=now):
        raise Stale
    digests = study.versions.get(number=after).files if files is None else _keep(files)
    study.refresh_from_db()
    return study.versions.create(
        number=after + 1, toml=toml, files=digests, author=author, saved=now, note=note
    )


def restore(version: StudyVersion, author: User, after: int) -> StudyVersion:
    """As the next version, so that nothing is lost."""
    note = f"Restored version {version.number}"
    return save(version.study, author, after, version.toml, files_of(version), note)


def copy(version: StudyVersion, owner: User, name: str) -> StoredStudy:
    document = tomlkit.parse(version.toml)
    document["name"] = name
    note = f"Copied from version {version.number} of “{version.study.name}”"
    return create(owner, tomlkit.dumps(document), files_of(version), note)


def latest(study: StoredStudy) -> StudyVersion:
    return study.versions.latest("number")


def files_of(version: StudyVersion) -> dict[str, bytes]:
    """By name, the files beside the study file."""
    stored = StoredFile.objects.in_bulk(version.files.values())
    return {name: bytes(stored[digest].content) for name, digest in version.files.items()}


def folder_of(version: StudyVersion) -> dict[str, bytes]:
    return {STUDY_FILE: version.toml.encode(), **files_of(version)}


def study_text(data: bytes, called: str = "The study file") -> str:
    """As it is stored: with no byte order mark, and with plain line ends."""
    if len(data) > limits.STUDY_TEXT_BYTES:
        size = limits.STUDY_TEXT_BYTES // limits.KB
        raise NotStored(f"{called} is larger than {size} KB. {USE_THE_FOLDER}")
    try:
        parse_study(data)
        tomlkit.parse(text := decode_text(data))  # It makes the edits, and has limits of its own.
    except (UnreadableFile, TOMLKitError, RecursionError) as error:
        raise NotStored(f"{called} cannot be read. {error}") from None
    return text


def check_sizes(sizes: Sequence[int], with_study_file: bool = False) -> None:
    if len(sizes) - with_study_file > limits.STUDY_FILES:
        raise NotStored(f"There are more than {limits.STUDY_FILES} files. {USE_THE_FOLDER}")
    if sum(sizes) - with_study_file * limits.STUDY_TEXT_BYTES > limits.UPLOAD_MB * limits.MB:
        raise NotStored(f"The files come to more than {limits.UPLOAD_MB} MB. {USE_THE_FOLDER}")


def keep_file(content: bytes) -> str:
    """Returns its digest."""
    digest = hashlib.sha256(content).hexdigest()
    StoredFile.objects.bulk_create([StoredFile(digest, content)], ignore_conflicts=True)
    return digest


def _keep(files: Mapping[str, bytes]) -> dict[str, str]:
    check_sizes([len(content) for content in files.values()])
    if problem := file_names.problem_with(files):
        raise NotStored(problem)
    return {name: keep_file(content) for name, content in files.items()}


def _name_in(toml: str) -> str:
    name = parse_toml(toml).get("name")
    printable = "".join(filter(str.isprintable, name)) if isinstance(name, str) else ""
    return printable.strip()[:100] or "Untitled study"
