"""Opens a session from a study in the studies folder, or from one that was uploaded."""

import tomllib
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from torbel.console.access import visible_sessions
from torbel.console.models import Ownership
from torbel.engine import Game, GameError
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel.live.models import Session
from torbel.live.sessions import open_session
from torbel.site import home
from torbel.studies.design import Design
from torbel.studies.problems import StudyError
from torbel.studies.reader import Reader, read_study
from torbel_agents.player import ModelUnavailable

LARGEST_UPLOAD_MB = 10
_USE_THE_FOLDER = "Such a study goes in the server's studies folder."
# With these, a study could send any of the server's variables to any address.
_TRUSTED_KEYS = ("base_url", "api_key_env")


class NotOpened(Exception):
    def __init__(self, reason: str, problems: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(reason)
        self.problems = problems


def studies_folder() -> Path:
    return home.folder() / "studies"


def study_files() -> list[str]:
    folder = studies_folder()
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*.toml") if f.is_file())


def open_from_folder(owner: User, name: str, test: bool) -> Session:
    if name not in study_files():
        raise NotOpened("The studies folder has no such study file.")
    try:
        design = read_study(studies_folder() / name)
    except StudyError as error:
        raise _faulty(name, error.problems) from None
    return _open(owner, design, test)


def open_from_upload(owner: User, uploads: "Sequence[UploadedFile[bytes]]", test: bool) -> Session:
    if sum(upload.size or 0 for upload in uploads) > LARGEST_UPLOAD_MB * 2**20:
        raise NotOpened(f"The files come to more than {LARGEST_UPLOAD_MB} MB. {_USE_THE_FOLDER}")
    files = {upload.name or "": upload.read() for upload in uploads}
    studies = [name for name in files if name.lower().endswith(".toml")]
    if len(files) < len(uploads):
        raise NotOpened("Two of the files have the same name.")
    if len(studies) != 1:
        raise NotOpened("Upload exactly one .toml file, together with the files that it names.")
    try:
        raw = tomllib.loads(decode_text(files[studies[0]]), parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise _faulty(studies[0], [("", f"It is not valid TOML. {error}")]) from None
    reader = _UploadReader(raw, files)
    if design := reader.read():
        return _open(owner, design, test)
    raise _faulty(studies[0], reader.problems.found)


def _faulty(name: str, problems: Sequence[tuple[str, str]]) -> NotOpened:
    count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
    return NotOpened(f"{name} has {count}.", problems)


def _open(owner: User, design: Design, test: bool) -> Session:
    try:
        session = open_session(design, test=test, peers=visible_sessions(owner))
    except (ModelUnavailable, GameError) as error:
        raise NotOpened(str(error)) from None
    Ownership.objects.create(session=session, owner=owner)
    return session


class _UploadReader(Reader):
    """Reads from memory alone, and loads only installed games. The design keeps the files."""

    def __init__(self, raw: dict[str, Any], uploads: dict[str, bytes]) -> None:
        self._uploads = uploads
        super().__init__(raw, Path())

    def _file(self, name: str) -> bytes:
        if name not in self._uploads:
            raise UnreadableFile(
                f"{name!r} was not uploaded. Upload it with the study, and name it with no folder."
            )
        self.files[name] = self._uploads[name]
        return self.files[name]

    def _games(self) -> dict[int, Game[Any]]:
        for number, part in list(self.parts.items()):
            if ":" in part.game:
                problem = f"An uploaded study cannot run its own code. {_USE_THE_FOLDER}"
                self.problems.add(f"parts[{number}].game", problem)
                del self.parts[number]
        return super()._games()

    def _agents(self) -> dict[str, Any]:
        agents = super()._agents()
        for name, agent in agents.items():
            for key in _TRUSTED_KEYS:
                if getattr(agent, key, None) is not None:
                    problem = f"An uploaded study cannot set this. {_USE_THE_FOLDER}"
                    self.problems.add(f"agents.{name}.{key}", problem)
        return agents
