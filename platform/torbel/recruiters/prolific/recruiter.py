"""Prolific as a recruiter. With no token, ids still come in and completion codes go out."""

import logging
import time
from collections.abc import Sequence
from decimal import Decimal

from torbel.funding.credit import payer_of
from torbel.payments.accounts import Account
from torbel.recruiters.base import (
    Arrival,
    Offer,
    Query,
    Recruiter,
    RecruiterError,
    Step,
    look_soon,
    service_id,
    submission_of,
)
from torbel.recruiters.models import Submission
from torbel.recruiters.pages import SendOff, TurnedAway
from torbel.recruiters.prolific import api, listing, paying, places
from torbel.recruiters.prolific.paying import awaits_bonus, record_bonuses, record_reward
from torbel.sessions.entry import participants_by_id
from torbel.storage.models import Session
from torbel.studies.design import Design

logger = logging.getLogger(__name__)

_FINISH = "https://app.prolific.com/submissions/complete?cc="
# A person is waiting at the door.
_ENTRY_SECONDS = 4


class Prolific(Recruiter):
    name = "Prolific"
    # While it does not answer at all, a crowd must not hold every thread by waiting for it.
    _down_until = 0.0

    def __init__(self, session: Session, design: Design) -> None:
        super().__init__(session, design)
        # As `reconcile` last saw them: all, and those of our participants.
        self._rows: list[api.Row] = []
        self._own: dict[int, api.Row] = {}

    @property
    def moves_money(self) -> bool:
        if self.listing.remote_id:
            return True
        # One that was filled by hand is paid by hand, though its researcher has a token by now.
        return api.Api(self).has_token and not (self.session.full and payer_of(self.session.pk))

    @property
    def reward(self) -> Decimal:
        """What approval pays. A researcher may have raised it since the study was published."""
        return self.listing.reward or self.study.payment.base

    def read(self, query: Query) -> Arrival:
        person = service_id(query, "PROLIFIC_PID")
        if not (self.moves_money or "SESSION_ID" in query):
            return Arrival(person)
        arrival = Arrival(person, service_id(query, "SESSION_ID"))
        if self.listing.remote_id not in ("", service_id(query, "STUDY_ID")):
            raise TurnedAway.unknown()
        return arrival

    def verify(self, arrival: Arrival, query: Query) -> bool:
        """If Prolific cannot be asked, they play, and are checked before they are paid."""
        study = str(query.get("STUDY_ID", "")).strip()
        try:
            if self.study.prolific.signed_link:
                from torbel.recruiters.prolific import signed_link  # Slow to import.

                token = str(query.get("prolific_token", ""))
                signed_link.check(token, arrival, study, _ENTRY_SECONDS)
            elif api.Api(self).has_token and time.monotonic() > Prolific._down_until:
                self._check_submission(arrival, study)
            else:
                return False
            unlisted = api.Api(self).has_token and not self.listing.remote_id
            if unlisted and not listing.adopt(self, study, _ENTRY_SECONDS):
                raise TurnedAway.unknown()
        except RecruiterError as error:
            if isinstance(error, api.ProlificError) and error.refused:
                raise TurnedAway.unknown() from None
            if isinstance(error, api.ProlificError) and error.status is None:
                Prolific._down_until = time.monotonic() + _ENTRY_SECONDS
            logger.warning("Someone enters session %s unchecked. %s", self.session.pk, error)
            return False
        return True

    def _check_submission(self, arrival: Arrival, study: str) -> None:
        path = f"/submissions/{arrival.submission}/"
        found = api.Api(self).once("GET", path, api.Detail, wait=_ENTRY_SECONDS)
        theirs = (found.participant, found.study_id) == (arrival.external_id, study)
        if not theirs or found.status in places.FREES_A_PLACE:
            raise TurnedAway.unknown()

    def send_off(self, account: Account) -> SendOff:
        name = account.participant.terms
        if account.earned < self.study.payment.base and not listing.asks_to_return(self, name):
            name = listing.UNPAID
        code = listing.codes(self)[name]
        returns = listing.asks_to_return(self, name)
        return SendOff(
            code, _FINISH + code, note=SendOff.ASK_TO_RETURN if returns else SendOff.GO_BACK
        )

    def recruit(self, confirmed: bool) -> Offer:
        return listing.recruit(self, confirmed) if self.moves_money else listing.instructions(self)

    def reconcile(self, thorough: bool) -> None:
        if not self.listing.remote_id:
            raise RecruiterError("No study on Prolific is known for this session yet.")
        listing.fetch(self)
        self._rows = list(api.Api(self).submissions(self.listing.remote_id))
        accounts = {account.participant.pk: account for account in self.accounts()}
        people = participants_by_id(self.session, {row.participant_id for row in self._rows})
        self._own = {}
        for row in self._rows:
            account = accounts.get(people.get(row.participant_id, 0))
            if account and submission_of(account.participant).remote_id in ("", row.id):
                self._own[account.participant.pk] = row
        for pk, account in accounts.items():
            self._keep(account, self._own.get(pk), thorough)
        known = {row.id for row in self._own.values()}
        waiting = (row.id for row in self._rows if row.status == paying.REVIEW)
        self.note(strays=[id for id in waiting if id not in known])

    def _keep(self, account: Account, row: api.Row | None, thorough: bool) -> None:
        stored, status = submission_of(account.participant), row.status if row else ""
        # People paste all sorts of things as their code, their own id among them.
        code = next((c for c in self.listing.codes.values() if row and c == row.study_code), "")
        if status == "APPROVED":
            record_reward(self, account, self.reward)
        if row and (thorough or awaits_bonus(account) or stored.status != status):
            try:
                record_bonuses(self, account, row)
            except api.ProlificError as error:
                if not error.refused:
                    raise
                status = "UNKNOWN"  # Nothing is sent to them, and the rest are paid.
        if (stored.status, stored.code) != (status, code):
            Submission.objects.update_or_create(
                participant=account.participant, defaults={"status": status, "code": code}
            )

    def keep_places(self) -> None:
        places.keep(self, self._rows, self._own)

    def next_payment(self, account: Account) -> Step:
        if not self.moves_money:
            return super().next_payment(account)
        return paying.step(self, account, self.reward)

    def approves(self, account: Account) -> bool:
        return not listing.asks_to_return(self, account.participant.terms)

    def pay(self, steps: Sequence[Step], author: str) -> None:
        if not self.moves_money:
            return super().pay(steps, author)
        workspace, _ = listing.find_workspace(self)
        self.note(group=workspace.id)
        try:
            paying.Payer(self, self._own, author).pay(steps)
        finally:
            look_soon(self.session.pk)
        return None
