"""Puts a session on its recruiter, for the command and the console alike."""

from torbel.infra.locks import Busy, exclusive
from torbel.recruiters.base import Offer, RecruiterError
from torbel.recruiters.prolific import webhooks
from torbel.recruiters.prolific.recruiter import Prolific
from torbel.recruiters.registry import recruiter_for
from torbel.storage.models import Session


def recruit(
    session: Session,
    confirmed: bool,
    *,
    seen: str | None = None,
    webhook: bool = False,
    wait_seconds: float = 1800,
) -> Offer:
    """Spends nothing unless `confirmed`, nor if the offer's terms are no longer those `seen`."""
    try:
        with exclusive(f"pay-{session.pk}", wait_seconds):
            return _recruit(session, confirmed, seen, webhook)
    except Busy:
        raise RecruiterError("The recruiter is busy with this session. Try again.") from None


def _recruit(session: Session, confirmed: bool, seen: str | None, webhook: bool) -> Offer:
    recruiter, hook = recruiter_for(session), []
    if not recruiter.study.has_people:
        raise RecruiterError("This session has no seat for a person.")
    if webhook and not (isinstance(recruiter, Prolific) and recruiter.moves_money):
        raise RecruiterError("--webhook needs a Prolific study, and PROLIFIC_API_TOKEN.")
    if seen is not None and recruiter.recruit(confirmed=False).terms != seen:
        raise RecruiterError("The amounts have changed since you saw them. Nothing was spent.")
    if webhook:
        recruiter.recruit(confirmed=False)
        hook = [webhooks.subscribe(recruiter, confirmed)]
    offer = recruiter.recruit(confirmed)
    offer.lines[:0] = hook
    return offer
