"""A study's versions, in runs that read as one sitting at the editor."""

from dataclasses import dataclass, field
from datetime import timedelta

from torbel.storage.models import Session
from torbel.web.console.models.sessions import Ownership
from torbel.web.console.models.studies import StoredStudy, StudyVersion

_PAUSE = timedelta(minutes=10)


@dataclass
class Run:
    first: StudyVersion
    last: StudyVersion
    # Those that were opened from its last version.
    sessions: list[Session] = field(default_factory=list)

    @property
    def before(self) -> int:
        return self.first.number - 1

    def goes_on_with(self, version: StudyVersion) -> bool:
        apart = self.sessions or not self.before or self.last.note or version.note
        soon = version.saved - self.last.saved < _PAUSE
        return soon and not apart and version.author_id == self.last.author_id


def runs(study: StoredStudy) -> list[Run]:
    """The newest first. A version from which a session was opened ends its run."""
    played: dict[int | None, list[Session]] = {}
    opened = Ownership.objects.filter(version__study=study).select_related("session")
    for each in opened.defer("session__design").order_by("session__created"):
        played.setdefault(each.version_id, []).append(each.session)
    found: list[Run] = []
    for version in (
        study.versions.select_related("author").defer("toml", "files").order_by("number")
    ):
        if not (found and found[-1].goes_on_with(version)):
            found.append(Run(version, version))
        found[-1].last, found[-1].sessions = version, played.get(version.pk, [])
    return found[::-1]
