"""Stores studies and their versions. No save replaces one that its author has not seen."""

import hashlib
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from torbel.engine.text_files import UnreadableFile
from torbel.infra import limits
from torbel.web.console.models.studies import StoredFile, StoredStudy, StudyVersion
from torbel.web.console.uploads import USE_THE_FOLDER, parse_study

STUDY_FILE = "study.toml"


class NotStored(Exception):
    """It is no TOML, or it is past a limit."""


class Stale(Exception):
    def __init__(self) -> None:
        super().__init__("Someone has saved a newer version of this study.")


@transaction.atomic
def create(owner: User, toml: str, files: Mapping[str, bytes]) -> StoredStudy:
    now = timezone.now()
    study = StoredStudy.objects.create(owner=owner, name=_name_in(toml), changed=now)
    study.versions.create(number=1, toml=toml, files=_keep(files), author=owner, saved=now)
    return study


@transaction.atomic
def save(
    study: StoredStudy,
    author: User,
    after: int,
    toml: str,
    files: Mapping[str, bytes] | None = None,
) -> StudyVersion:
    """Store the version that follows number `after`. Without `files`, it has that one's files."""
    now = timezone.now()
    unchanged = StoredStudy.objects.filter(pk=study.pk, version=after)
    if not unchanged.update(version=after + 1, name=_name_in(toml), changed=now):
        raise Stale
    digests = study.versions.get(number=after).files if files is None else _keep(files)
    study.refresh_from_db()
    return study.versions.create(
        number=after + 1, toml=toml, files=digests, author=author, saved=now
    )


def latest(study: StoredStudy) -> StudyVersion:
    return study.versions.latest("number")


def files_of(version: StudyVersion) -> dict[str, bytes]:
    """By name, the files beside the study file."""
    stored = StoredFile.objects.in_bulk(version.files.values())
    return {name: bytes(stored[digest].content) for name, digest in version.files.items()}


def folder_of(version: StudyVersion) -> dict[str, bytes]:
    return {STUDY_FILE: version.toml.encode(), **files_of(version)}


def _name_in(toml: str) -> str:
    if len(data := toml.encode(errors="replace")) > limits.STUDY_TEXT_BYTES:
        size = limits.STUDY_TEXT_BYTES // limits.KB
        raise NotStored(f"The study file is larger than {size} KB. {USE_THE_FOLDER}")
    try:
        name = parse_study(data).get("name")
    except UnreadableFile as error:
        raise NotStored(str(error)) from None
    printable = "".join(filter(str.isprintable, name)) if isinstance(name, str) else ""
    return printable.strip()[:100] or "Untitled study"


def _keep(files: Mapping[str, bytes]) -> dict[str, str]:
    if sum(map(len, files.values())) > limits.UPLOAD_MB * limits.MB:
        raise NotStored(f"The files come to more than {limits.UPLOAD_MB} MB. {USE_THE_FOLDER}")
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    rows = [StoredFile(digests[name], content) for name, content in files.items()]
    StoredFile.objects.bulk_create(rows, ignore_conflicts=True)
    return digests
