"""Who may see which studies and sessions. Every page and API route finds them here."""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import cast

from django.contrib.auth.models import AnonymousUser, User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.dispatch import Signal
from django.http import Http404, HttpRequest

from torbel.funding import recruiter_accounts
from torbel.sessions.interventions import Action, Refused
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant
from torbel.storage.models import Session, Society
from torbel.web.console.models.sessions import Ownership, Share
from torbel.web.console.models.studies import StoredStudy, StudyShare, StudyVersion

# Sent with the `share`, inside the transaction that takes it back.
unshared = Signal()


def researcher(request: HttpRequest) -> User:
    """For views that only someone who is signed in can reach."""
    return cast(User, request.user)


def visible_studies(user: User) -> QuerySet[StoredStudy]:
    if user.is_superuser:
        return StoredStudy.objects.all()
    shared = StudyShare.objects.filter(researcher=user, study=OuterRef("pk"))
    return StoredStudy.objects.filter(Q(owner=user) | Exists(shared))


def find_study(request: HttpRequest, id: str) -> StoredStudy:
    """Whoever can see a study can edit it. A hidden one looks like one that does not exist."""
    if study := visible_studies(researcher(request)).select_related("owner").filter(pk=id).first():
        return study
    raise Http404("There is no such study.")


def owns(user: User, study: StoredStudy) -> bool:
    """And so may share and archive it."""
    return user.is_superuser or study.owner_id == user.pk


def find_own_study(request: HttpRequest, id: str) -> StoredStudy:
    if not owns(researcher(request), study := find_study(request, id)):
        raise Http404("Only the study's owner can do that.")
    return study


def find_version(study: StoredStudy, number: int | str | None) -> StudyVersion:
    """With no number, the latest."""
    with suppress(ValueError, StudyVersion.DoesNotExist):
        return study.versions.get(number=study.version if number is None else number)
    raise Http404("This study has no such version.")


def sources_of(user: User, sessions: Iterable[Session]) -> dict[str, StudyVersion | None]:
    """By session, what it was opened from, if that is a stored study which they may see."""
    seen = Ownership.objects.filter(
        session__in=list(sessions), version__study__in=visible_studies(user)
    )
    brief = seen.select_related("version__study").defer("version__toml", "version__files")
    return {ownership.session_id: ownership.version for ownership in brief}


def sessions_of(study: StoredStudy) -> QuerySet[Session]:
    return Session.objects.filter(ownership__version__study=study)


def visible_sessions(user: User | AnonymousUser) -> QuerySet[Session]:
    if user.is_superuser:
        return Session.objects.all()
    if isinstance(user, AnonymousUser):
        return Session.objects.none()
    shared = Share.objects.filter(
        researcher=user, owner=OuterRef("ownership__owner"), study=OuterRef("name")
    )
    of_a_study = Q(ownership__version__study__in=visible_studies(user))
    return Session.objects.filter(Q(ownership__owner=user) | Exists(shared) | of_a_study)


def find_session(request: HttpRequest, id: str) -> Session:
    """A session that is hidden from this researcher looks like one that does not exist."""
    if session := visible_sessions(request.user).filter(pk=id).first():
        return session
    raise Http404("There is no such session.")


def find_society(session: Session, number: int) -> Society:
    if society := session.societies.select_related("log").filter(number=number).first():
        return society
    raise Http404("This session has no such society.")


def find_participant(session: Session, id: int) -> Participant:
    if participant := session.participants.select_related("log", "society").filter(pk=id).first():
        return participant
    raise Http404("This session has no such participant.")


def owner_of(session: Session) -> User | None:
    ownership = Ownership.objects.filter(session=session).select_related("owner").first()
    return ownership.owner if ownership else None


def may_share(user: User, session: Session) -> bool:
    return user.is_superuser or owner_of(session) == user


def may_pay(user: User, session: Session) -> bool:
    """And see outside ids."""
    return may_share(user, session)


def may_see_invited(user: User, session: Session) -> bool:
    """A later wave invites by the ids of the earlier one, which may be a colleague's."""
    earlier = Session.objects.filter(pk__in=design_of(session.pk).earlier_wave).defer("design")
    return all(may_pay(user, each) for each in earlier)


def check_may_order(user: User, session: Session, action: str, amount: Decimal | None) -> None:
    """More places, more societies and a higher cap spend the owner's money."""
    adds, design = action in (Action.ADD_PLACES, Action.ADD_SOCIETIES), design_of(session.pk)
    if adds and recruiter_accounts.is_withdrawn(session.pk):
        raise Refused("Its owner may no longer recruit on this server's account.")
    if may_pay(user, session):
        return
    if adds and design.study.participants.from_crowd:
        raise Refused("Only someone who may pay this session can add to it.")
    # Whoever sees it only through its study may be nobody whom its owner chose.
    spends = adds or (action == Action.RESUME and amount not in (None, session.max_cost))
    if spends and design.models and not shares_of(session).filter(researcher=user).exists():
        raise Refused(
            "Its models are charged to its owner, who has not shared this session with you. "
            "So you cannot add to it or change its cap."
        )


def in_lab(session: Session) -> bool:
    return design_of(session.pk).study.participants.recruiter == "lab"


def may_mark_paid(user: User, session: Session) -> bool:
    """In a lab, whoever is at the desk hands the money over."""
    return in_lab(session) or may_pay(user, session)


def find_session_to_pay(request: HttpRequest, id: str) -> Session:
    session = find_session(request, id)
    if not may_pay(researcher(request), session):
        raise Http404("Only the session's owner can do that.")
    return session


def find_session_to_mark(request: HttpRequest, id: str) -> Session:
    session = find_session(request, id)
    return session if in_lab(session) else find_session_to_pay(request, id)


def shares_of(session: Session) -> QuerySet[Share]:
    owner = Ownership.objects.filter(session=session).values("owner")
    return Share.objects.filter(owner__in=owner, study=session.name).select_related("researcher")


@transaction.atomic
def share(session: Session, by: User, other: User) -> None:
    """Whoever first shares a session that has no owner becomes its owner."""
    ownership, _ = Ownership.objects.get_or_create(session=session, defaults={"owner": by})
    if other != ownership.owner:
        Share.objects.get_or_create(owner=ownership.owner, study=session.name, researcher=other)
