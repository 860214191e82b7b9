"""Opens a session from a stored study, the studies folder or an upload, or opens a preview."""

from collections.abc import Sequence
from decimal import Decimal

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from torbel.analysis.reports.declared.checks import check_outcomes
from torbel.engine import GameError
from torbel.engine.text_files import UnreadableFile
from torbel.infra import limits
from torbel.infra.home import studies_folder
from torbel.recruiters.invitations import check_vars
from torbel.sessions import changes
from torbel.sessions.earlier import NotReady
from torbel.sessions.entry import admit
from torbel.sessions.lifecycle import open_session
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.freezing.bundle import HASH
from torbel.studies.freezing.freezer import read_frozen
from torbel.studies.preview import preview_design
from torbel.studies.problems import StudyError
from torbel.studies.registration import Deviation
from torbel.web.console import bundles
from torbel.web.console.access import visible_sessions
from torbel.web.console.models.sessions import Ownership
from torbel.web.console.models.studies import StudyVersion
from torbel.web.console.studies import store
from torbel.web.console.uploads import (
    NO_BUNDLE,
    USE_THE_FOLDER,
    UploadReader,
    parse_study,
    problems_before_reading,
)
from torbel_agents.player import ModelUnavailable


class NotOpened(Exception):
    def __init__(self, reason: str, problems: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(reason)
        self.problems = problems


def study_files() -> list[str]:
    """A bundle ends in a slash. Its own study file is left out, as that would open unregistered."""
    folder = studies_folder()
    frozen = {file.parent for file in folder.rglob(HASH)} - {folder}
    files = (f for f in folder.rglob("*.toml") if f.is_file() and frozen.isdisjoint(f.parents))
    return sorted(f.relative_to(folder).as_posix() + "/" * f.is_dir() for f in (*frozen, *files))


def open_from_folder(owner: User, name: str, test: bool) -> Session:
    return open_design(owner, read_from_folder(name), test)


def read_from_folder(name: str) -> Design:
    if name not in study_files():
        raise NotOpened("The studies folder has no such study file.")
    try:
        return read_frozen(studies_folder() / name)
    except StudyError as error:
        raise _faulty(name, error.problems) from None
    except (UnreadableFile, GameError) as error:
        raise NotOpened(str(error).replace(str(studies_folder() / name), name)) from None


def open_stored(owner: User, version: StudyVersion, test: bool) -> Session:
    return open_design(owner, read_registered(version), test, version)


def read_registered(version: StudyVersion) -> Design:
    """With how it deviates from the study's bundle, if the study is frozen."""
    try:
        return bundles.registered(version, read_stored(version))
    except (UnreadableFile, GameError) as error:
        raise NotOpened(str(error)) from None


def read_stored(version: StudyVersion) -> Design:
    """An edited study is trusted no more than an uploaded one."""
    return _read(store.STUDY_FILE, store.folder_of(version))


def open_from_upload(owner: User, uploads: "Sequence[UploadedFile[bytes]]", test: bool) -> Session:
    return open_design(owner, read_uploaded_files(uploads), test)


def read_uploaded_files(uploads: "Sequence[UploadedFile[bytes]]") -> Design:
    if sum(upload.size or 0 for upload in uploads) > limits.UPLOAD_MB * limits.MB:
        raise NotOpened(f"The files come to more than {limits.UPLOAD_MB} MB. {USE_THE_FOLDER}")
    files = {upload.name or "": upload.read() for upload in uploads}
    if len(files) < len(uploads):
        raise NotOpened("Two of the files have the same name.")
    return read_upload(files)


def read_upload(files: dict[str, bytes]) -> Design:
    if HASH in files:
        raise NotOpened(NO_BUNDLE)
    studies = [name for name in files if name.lower().endswith(".toml")]
    if len(studies) != 1:
        raise NotOpened("Upload exactly one .toml file, together with the files that it names.")
    return _read(studies[0], files)


def _read(name: str, files: dict[str, bytes]) -> Design:
    if len(files[name]) > limits.STUDY_TEXT_BYTES:
        size = limits.STUDY_TEXT_BYTES // limits.KB
        raise NotOpened(f"{name} is larger than {size} KB. {USE_THE_FOLDER}")
    try:
        raw = parse_study(files[name])
    except UnreadableFile as error:
        raise _faulty(name, [("", str(error))]) from None
    if problems := list(dict.fromkeys(problems_before_reading(raw))):
        raise _faulty(name, problems)
    reader = UploadReader(raw, files)
    if design := reader.read():
        return design
    raise _faulty(name, reader.problems.found)


def open_preview(
    owner: User,
    design: Design,
    treatment: str,
    seats: int,
    bot: str,
    version: StudyVersion | None = None,
) -> Session:
    preview = preview_design(design, treatment, seats, bot)
    agents = preview.study.treatment(treatment).size - seats
    for part in preview.plan(treatment, 1, ()).parts:
        if problem := part.settings.invasion_problem(agents):
            raise NotOpened(f"Take fewer seats: {problem}.")
    session = open_design(owner, preview, test=True, version=version)
    for number in range(1, seats + 1):
        admit(session, f"preview-{number}")
    return session


def amend(session: Session, design: Design, author: str) -> list[Deviation]:
    try:
        return changes.amend(session, design, author)
    except StudyError as error:
        raise _faulty("The amendment", error.problems) from None
    except (GameError, NotReady) as error:
        raise NotOpened(str(error)) from None


def _faulty(name: str, problems: Sequence[tuple[str, str]]) -> NotOpened:
    count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
    return NotOpened(f"{name} has {count}.", problems)


def open_design(
    owner: User,
    design: Design,
    test: bool,
    version: StudyVersion | None = None,
    *,
    batch: bool = False,
    max_cost: Decimal | None = None,
) -> Session:
    def own(session: Session) -> None:
        Ownership.objects.create(session=session, owner=owner, version=version)

    peers = visible_sessions(owner)
    try:
        if not test:
            check_vars(design, peers)
            check_outcomes(design, "The study")
        return open_session(design, batch, test, peers, max_cost, payer=owner, opened=own)
    except StudyError as error:
        raise _faulty("The study", error.problems) from None
    except (ModelUnavailable, GameError, NotReady) as error:
        raise NotOpened(str(error)) from None
