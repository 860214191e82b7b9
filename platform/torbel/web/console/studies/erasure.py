"""Takes an erased person's row out of the participants' data that stored studies keep."""

import re
from itertools import groupby

from django.db.models import Q
from django.dispatch import receiver

from torbel.engine.csv_files import without_id
from torbel.engine.text_files import UnreadableFile, parse_toml
from torbel.sessions.models import Participant, erased
from torbel.web.console.models.studies import StoredFile, StoredStudy, StudyVersion
from torbel.web.console.studies import store


@receiver(erased)
def _forget_row(participant: int, external_id: str, **_: object) -> None:
    """In every version of their session's study, and in its owner's copies of the same file."""
    session = Participant.objects.values_list("session", flat=True).get(pk=participant)
    source = StudyVersion.objects.filter(ownerships__session=session).first()
    if source is None or not external_id:
        return
    studies = StoredStudy.objects.filter(owner=source.study.owner_id).order_by("pk")
    list(studies.select_for_update(no_key=True))  # No save may copy a digest that is about to go.
    for file in StoredFile.objects.filter(pk__in=_data_files(source)):
        content = bytes(file.content)
        if (rest := _without(content, external_id)) == content:
            continue
        digest = store.keep_file(rest)
        holders = StudyVersion.objects.filter(files__icontains=file.digest)
        for version in holders.filter(study__in=studies).only("files"):
            version.files = {
                name: digest if each == file.digest else each
                for name, each in version.files.items()
            }
            version.save(update_fields=["files"])
        if not holders.exists():
            file.delete()


def _data_files(source: StudyVersion) -> set[str]:
    """The digests of each file that has been the study's data. Few versions need to be parsed."""
    versions = source.study.versions.order_by("number")
    listed = list(versions.values_list("pk", "files"))
    lasts = [list(alike)[-1][0] for _, alike in groupby(listed, key=lambda each: each[1])]
    telling = versions.filter(Q(pk__in=lasts) | Q(ownerships__isnull=False)).distinct()
    tables = (parse_toml(version.toml).get("participants") for version in telling)
    names = {str(table.get("data")) for table in tables if isinstance(table, dict)}
    return {files[name] for _, files in listed for name in names & files.keys()}


def _without(table: bytes, id: str) -> bytes:
    try:
        return without_id(table, id)
    except UnreadableFile:
        # An earlier version may be no proper table. Each line that has the id as a cell goes.
        cell = re.compile(rb"(^|[,;\t|])[\"' ]*" + re.escape(id.encode()) + rb"[\" ]*([,;\t|\r]|$)")
        return b"".join(line for line in table.splitlines(keepends=True) if not cell.search(line))
