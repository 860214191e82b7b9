from torbel.recruiters.base import Recruiter
from torbel.recruiters.link import Link
from torbel.recruiters.mturk.recruiter import MTurk
from torbel.recruiters.prolific.recruiter import Prolific
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session

# A lab's seats have links of their own, and its session's link is like any other.
_RECRUITERS: dict[str, type[Recruiter]] = {
    "link": Link,
    "lab": Link,
    "prolific": Prolific,
    "mturk": MTurk,
}


def recruiter_name(key: str) -> str:
    return _RECRUITERS[key].name


def recruiter_for(session: Session) -> Recruiter:
    design = design_of(session.pk)
    return _RECRUITERS[design.study.participants.recruiter](session, design)
