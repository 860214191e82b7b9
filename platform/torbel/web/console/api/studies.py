"""Studies: those in the studies folder, and those that are stored in the console."""

from datetime import datetime
from typing import Any

from django.http import FileResponse, HttpRequest
from ninja import Field, File, Router, Schema, Status, UploadedFile
from pydantic import StrictInt

from torbel.storage.models import Session
from torbel.web.console import access, opening
from torbel.web.console.api.routes import Paged
from torbel.web.console.api.schemas import Input, Problem, SessionOut, gives
from torbel.web.console.models.studies import StoredStudy, StudyVersion
from torbel.web.console.studies import importing, listing, store, zips

router = Router()
_STUDY = "/studies/{slug:id}"


class StudyListed(Schema):
    id: str
    name: str
    owner: str
    archived: bool
    version: int
    changed: datetime


class StudyOut(StudyListed):
    toml: str
    files: list[str] = Field(description="The names of those beside the study file.")
    problems: list[Problem] = Field(description="No session opens until these are mended.")


class StudyIn(Input):
    toml: str
    version: StrictInt = Field(description="The one that you changed, which must be the latest.")


class StoredOpening(Input):
    version: StrictInt | None = Field(None, description="By default, the latest.")
    test: bool = False


@router.get("/studies", response=gives(list[str] | list[StudyListed]))
def list_studies(request: HttpRequest, window: Paged, stored: bool = False) -> list[Any]:
    """The study files in the server's studies folder, and its bundles, which end in a slash.
    With `stored`, your stored studies and those shared with you, the last changed first."""
    if not stored:
        return opening.study_files()
    visible = listing.matching(access.visible_studies(access.researcher(request)))
    return [_listed(study) for study in window.of(visible)]


@router.post("/studies", response=gives(StudyOut, 201))
def store_study(request: HttpRequest, files: File[list[UploadedFile]]) -> Status[dict[str, Any]]:
    """Store one .toml file with the files that it names, or a zip of them."""
    study = importing.from_uploads(access.researcher(request), files)
    return Status(201, _whole(study.versions.get(number=1)))


@router.get(_STUDY, response=gives(StudyOut))
def get_study(request: HttpRequest, id: str, version: int | None = None) -> dict[str, Any]:
    return _whole(access.find_version(access.find_study(request, id), version))


@router.put(_STUDY, response=gives(StudyOut))
def save_study(request: HttpRequest, id: str, body: StudyIn) -> dict[str, Any]:
    """Store the next version of the study file. The other files stay."""
    study = access.find_study(request, id)
    return _whole(store.save(study, access.researcher(request), body.version, body.toml))


@router.get(f"{_STUDY}/download", response=gives(None))
def download_study(request: HttpRequest, id: str, version: int | None = None) -> FileResponse:
    """A zip of a folder that the command line runs."""
    return zips.download(access.find_version(access.find_study(request, id), version))


@router.post(f"{_STUDY}/sessions", response=gives(SessionOut, 201))
def open_stored_study(request: HttpRequest, id: str, body: StoredOpening) -> Status[Session]:
    """Open a session from a stored study."""
    version = access.find_version(access.find_study(request, id), body.version)
    return Status(201, opening.open_stored(access.researcher(request), version, body.test))


def _listed(study: StoredStudy) -> dict[str, Any]:
    columns = ("id", "name", "archived", "version", "changed")
    return {name: getattr(study, name) for name in columns} | {"owner": study.owner.username}


def _whole(version: StudyVersion) -> dict[str, Any]:
    problems = []
    try:
        opening.read_stored(version)
    except opening.NotOpened as error:
        problems = [Problem(key=key, problem=problem) for key, problem in error.problems]
    return _listed(version.study) | {
        "version": version.number,
        "changed": version.saved,
        "toml": version.toml,
        "files": sorted(version.files),
        "problems": problems,
    }
