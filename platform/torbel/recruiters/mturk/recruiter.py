"""MTurk as a recruiter: the way in and out, and paying."""

import hashlib
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import count

from torbel.payments import transfers
from torbel.payments.accounts import Account, account_of
from torbel.payments.models import Transfer
from torbel.payments.transfers import Kind, State
from torbel.recruiters import base, services
from torbel.recruiters.base import Arrival, Offer, Query, RecruiterError, Step, submission_of
from torbel.recruiters.models import Submission
from torbel.recruiters.mturk import listing
from torbel.recruiters.mturk.api import Api, Declined, Row
from torbel.recruiters.pages import SendOff, Submit, TurnedAway
from torbel.sessions.entry import participants_by_id
from torbel.sessions.models import Participant
from torbel.studies.payment import NOTHING

_SUBMIT_TO = ("https://www.mturk.com", "https://workersandbox.mturk.com")


class MTurk(base.Recruiter):
    name = "MTurk"
    frame_origins = (*_SUBMIT_TO, "https://worker.mturk.com")
    moves_money = True
    # As `reconcile` last saw them: each participant's assignment, and the HIT's bonuses.
    _own: dict[int, Row]
    _bonuses: list[Row]

    @cached_property
    def api(self) -> Api:
        if not self.listed_on:
            raise RecruiterError(f"MTurk was not asked. {services.NOT_ALLOWED}")
        return Api(self.study.mturk.sandbox)

    @property
    def reward(self) -> Decimal:
        return listing.reward_of(self.study.payment)

    def read(self, query: Query) -> Arrival:
        if query.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE":
            raise TurnedAway(self.study.shown_title, self.description, 200)
        hit, *ids = (base.service_id(query, key) for key in ("hitId", "workerId", "assignmentId"))
        site = str(query.get("turkSubmitTo", "")).removesuffix("/")
        if site not in _SUBMIT_TO or self.listing.remote_id not in ("", hit):
            raise TurnedAway.unknown()
        return Arrival(ids[0], ids[1], site)

    def other_submission(self, known: Participant, arrival: Arrival) -> TurnedAway:
        if account_of(known.pk).due > 0:
            return TurnedAway.started_before(_form(arrival.return_to, arrival.submission))
        return TurnedAway.took_part()

    def send_off(self, account: Account) -> SendOff:
        came = submission_of(account.participant)
        if account.earned > 0 and came.remote_id:
            return SendOff(submit=_form(came.return_to, came.remote_id), note=SendOff.GO_BACK)
        return SendOff(note="" if account.earned > 0 else SendOff.RETURN_THE_HIT)

    def recruit(self, confirmed: bool) -> Offer:
        return listing.recruit(self, self.api, confirmed)

    def keep_places(self) -> None:
        listing.keep_places(self, self.api)

    def reconcile(self, thorough: bool) -> None:
        if not (hit := listing.find(self, self.api)):
            raise RecruiterError("No HIT on MTurk is known for this session yet.")
        rows = list(self.api.all("list_assignments_for_hit", "Assignments", HITId=hit))
        self._bonuses = list(self.api.all("list_bonus_payments", "BonusPayments", HITId=hit))
        # An abandoned assignment's id goes to the next worker, so only MTurk can pair the two.
        people = participants_by_id(self.session, {row["WorkerId"] for row in rows})
        self._own = {people[row["WorkerId"]]: row for row in rows if row["WorkerId"] in people}
        for account in self.accounts():
            row = self._own.get(account.participant.pk)
            status = row["AssignmentStatus"] if row else ""
            if submission_of(account.participant).status != status:
                Submission.objects.filter(pk=account.participant.pk).update(status=status)
            if row:
                self._record_payments(account, row)
        known = {row["AssignmentId"] for row in self._own.values()}
        waiting = (row["AssignmentId"] for row in rows if row["AssignmentStatus"] == "Submitted")
        self.note(strays=[id for id in waiting if id not in known])

    def _record_payments(self, account: Account, row: Row) -> None:
        if row["AssignmentStatus"] == "Approved" and self.reward:
            transfers.record_shown(account, Kind.REWARD, [self.reward], self.currency, self.name)
        bonuses = [Decimal(bonus["BonusAmount"]) for bonus in self._bonuses_for(row)]
        transfers.record_shown(account, Kind.BONUS, bonuses, self.currency, self.name)

    def _bonuses_for(self, row: Row) -> list[Row]:
        ids = ("WorkerId", "AssignmentId")
        return [bonus for bonus in self._bonuses if all(bonus.get(id) == row[id] for id in ids)]

    def next_payment(self, account: Account) -> Step:
        status, due = submission_of(account.participant).status, account.due
        unapproved = status == "Submitted" and not account.has_base
        reward = self.reward if unapproved else NOTHING
        if due <= 0 and not reward:
            return Step(account)
        if not status:
            why = "They have not submitted the HIT, and MTurk can pay nothing until they do."
        elif status not in ("Submitted", "Approved"):
            why = f"MTurk has their assignment as {status}, so nothing is sent. Settle it by hand."
        elif due < reward:
            why = "They are owed less than the reward, which MTurk pays unless you reject the work."
        else:
            return Step(account, reward, NOTHING if account.open else due - reward)
        return Step(account, note=why)

    def pay(self, steps: Sequence[Step], author: str) -> None:
        """Raises `RecruiterError` if MTurk stops working. Whoever is left is still owed."""
        try:
            for step in (step for step in steps if step.amount):
                row = self._own[step.account.participant.pk]
                # A reward of nothing is approved too, and one that was marked as paid is not.
                approves = row["AssignmentStatus"] == "Submitted" and step.reward == self.reward
                if (not approves or self._approve(step, row, author)) and step.bonus:
                    self._send_bonus(step, row, author)
        finally:
            base.look_soon(self.session.pk)

    def _approve(self, step: Step, row: Row, author: str) -> bool:
        """A second approval is refused. It counts as paid when MTurk lists it as approved."""
        try:
            self.api.call("approve_assignment", AssignmentId=row["AssignmentId"])
        except RecruiterError as error:
            note = f"It could not be approved. {error}"
            self._store(step.account, Kind.REWARD, step.reward, State.FAILED, author, note=note)
            if isinstance(error, Declined):
                return False
            raise
        if step.reward:
            self._store(step.account, Kind.REWARD, step.reward, State.SENT, author)
        return True

    def _send_bonus(self, step: Step, row: Row, author: str) -> None:
        used = [f"({t.reference})" for t in step.account.transfers if t.state == State.PAID]
        reasons = " ".join([*used, *(bonus.get("Reason", "") for bonus in self._bonuses_for(row))])
        token = next(each for n in count(1) if f"({(each := _stem(row) + str(n))})" not in reasons)
        more = {"reference": token, "note": "It was asked for, and no answer is on record."}
        tried = self._store(step.account, Kind.BONUS, step.bonus, State.IN_DOUBT, author, **more)
        bonus = {
            "BonusAmount": f"{step.bonus:.2f}",
            "Reason": f"{self.study.shown_title} ({token})",
        }
        to = {key: row[key] for key in ("WorkerId", "AssignmentId")}
        try:
            self.api.call("send_bonus", UniqueRequestToken=token, **to, **bonus)
        except RecruiterError as error:
            # No error is known to mean unpaid: a repeated token is refused too.
            transfers.settle([tried], State.IN_DOUBT, note=f"It may have been paid. {error}")
            raise
        transfers.settle([tried], State.SENT, note="MTurk accepted it, and does not show it yet.")

    def _store(
        self, account: Account, kind: Kind, amount: Decimal, state: State, author: str, **more: str
    ) -> Transfer:
        made = transfers.draft(account, kind, amount, self.currency, state, author=author, **more)
        transfers.store([made])
        return made


def _form(site: str, assignment: str) -> Submit:
    """MTurk wants a field beside the id."""
    return Submit(f"{site}/mturk/externalSubmit", {"assignmentId": assignment, "finished": "yes"})


def _stem(row: Row) -> str:
    """Followed by a count, it is a bonus's reference and its request token."""
    pair = f"{row['AssignmentId']}/{row['WorkerId']}"
    return f"torbel-{hashlib.sha256(pair.encode()).hexdigest()[:24]}-"
