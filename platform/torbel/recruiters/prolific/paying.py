"""Approvals and bonuses. Prolific pays a batch again each time that it is asked to."""

import time
from collections.abc import Mapping, Sequence
from decimal import Decimal

from django.utils import timezone

from torbel.payments import transfers
from torbel.payments.accounts import PATIENCE, Account, total
from torbel.payments.models import LedgerEntry, Transfer
from torbel.payments.transfers import Kind, State
from torbel.recruiters.base import Recruiter, Step, submission_of
from torbel.recruiters.models import Submission
from torbel.recruiters.prolific import api
from torbel.recruiters.prolific.listing import RETURN_REASON, asks_to_return
from torbel.sessions import journal
from torbel.studies.payment import NOTHING

RAISED = "The reward for this study was raised"

REVIEW = "AWAITING REVIEW"
STILL_IN = ("RESERVED", "ACTIVE")

_BATCH_SIZE = 200
# Someone who has just left our last page may take a moment to reach Prolific's.
_REDIRECT_PAUSES = (1, 2)
_UNANSWERED = "The request to pay was started, and no answer is on record."
_UNSUBMITTED = "They have not submitted yet, and nothing can be sent until they do."
_UNREVIEWED = "If their submission is left as it is, Prolific pays the whole reward."


def step(prolific: Recruiter, account: Account, reward: Decimal) -> Step:
    status, due = submission_of(account.participant).status, max(account.due, NOTHING)
    if due and status not in (*STILL_IN, REVIEW, "APPROVED", "RETURNED", "TIMED-OUT"):
        seen = f"has their submission as {status}" if status else "has not been seen to list them"
        return Step(account, note=f"Prolific {seen}, so nothing is sent. Settle it by hand.")
    waits = any(transfer.kind == Kind.BONUS for transfer in account.open)
    bonus = NOTHING if waits else due
    unreviewed = status in (*STILL_IN, REVIEW) and not account.has_base
    covered = min(reward, prolific.study.payment.base)
    note = _UNSUBMITTED if due and status in STILL_IN else ""
    if unreviewed and due >= covered:
        return Step(account, reward, max(bonus - covered, NOTHING), note)
    if unreviewed and status == REVIEW:
        return _less_than_reward(prolific, account, bonus)
    if status in ("RETURNED", "TIMED-OUT") and account.earned:
        note = f"Their submission is {status}, so all their pay is a bonus. Do not approve it too."
    return Step(account, bonus=bonus, note=note)


def _less_than_reward(prolific: Recruiter, account: Account, bonus: Decimal) -> Step:
    submission, codes = submission_of(account.participant), prolific.listing.codes
    by_code = any(asks_to_return(prolific, n) for n in codes if codes[n] == submission.code)
    if submission.return_asked or by_code:
        return Step(account, bonus=bonus, note=f"They were asked to return it. {_UNREVIEWED}")
    earned_base = any(entry.kind == LedgerEntry.Kind.BASE for entry in account.entries)
    told = asks_to_return(prolific, account.participant.terms) or not earned_base
    # A code for the full reward shows that their page said otherwise, as before a restore.
    if told and not submission.code:
        note = f"Paying asks them to return their submission: “{RETURN_REASON}”"
        return Step(account, bonus=bonus, note=note, asks_return=True)
    note = "They are owed less than the reward, so nothing is sent. Review them on Prolific."
    return Step(account, note=f"{note} {_UNREVIEWED}")


class Payer:
    def __init__(self, prolific: Recruiter, rows: Mapping[int, api.Row], author: str) -> None:
        self._listing = prolific.listing
        self._api = api.Api(prolific)
        self._currency = prolific.currency
        self._rows = rows
        self._author = author

    def pay(self, steps: Sequence[Step]) -> None:
        """Raises `ProlificError` if Prolific stops working. Whoever is left is still owed."""
        status = self._once_submitted([step for step in steps if step.acts])
        ready = [step for step in steps if step.acts and status[self._id(step)] not in STILL_IN]
        for step in ready:
            if step.reward and status[self._id(step)] == REVIEW:
                self._approve(step)
        bonuses = [step for step in ready if step.bonus]
        for start in range(0, len(bonuses), _BATCH_SIZE):
            self._pay_batch(bonuses[start : start + _BATCH_SIZE])
        for step in ready:
            if step.asks_return:
                self._ask_to_return(step)

    def _once_submitted(self, steps: Sequence[Step]) -> dict[str, str]:
        """Each submission's status. Prolific may refuse a bonus for one that is still active."""
        status = {row.id: row.status for row in self._rows.values()}
        for pause in _REDIRECT_PAUSES:
            if any(status[self._id(step)] in STILL_IN for step in steps):
                time.sleep(pause)
                status |= {
                    row.id: row.status for row in self._api.submissions(self._listing.remote_id)
                }
        return status

    def _approve(self, step: Step) -> None:
        """Approving twice pays once. It is recorded as paid when Prolific lists it as approved."""
        path = f"/submissions/{self._id(step)}/transition/"
        try:
            self._api.repeat("POST", path, dict, {"action": "APPROVE"})
        except api.ProlificError as error:
            self._fail([step], Kind.REWARD, f"It could not be approved. {error}")
            if not error.refused:
                raise
        else:
            transfers.store([self._draft(step, Kind.REWARD, State.SENT)])

    def _pay_batch(self, steps: Sequence[Step]) -> None:
        try:
            batch = self._prepare(steps)
        except api.ProlificError as error:
            if error.refused and len(steps) > 1:
                # Halving finds the rows that it refuses, and pays the rest.
                self._pay_batch(steps[: len(steps) // 2])
                self._pay_batch(steps[len(steps) // 2 :])
                return
            self._fail(steps, Kind.BONUS, f"Nothing was sent. {error}")
            if not error.refused:
                raise
        else:
            self._send(batch, steps)

    def _prepare(self, steps: Sequence[Step]) -> str:
        """A batch's id. Making one pays nothing."""
        lines = "\n".join(f"{self._id(step)},{step.bonus:.2f}" for step in steps)
        body = {"study_id": self._listing.remote_id, "csv_bonuses": lines}
        batch = self._api.repeat("POST", "/submissions/bonus-payments/", api.Batch, body)
        if round(batch.amount) != (cents := int(sum(step.bonus for step in steps) * 100)):
            raise api.ProlificError(f"Prolific read {cents} cents as {batch.amount}.")
        needed = (batch.amount + self._not_yet_debited() * 100) * batch.total_amount / batch.amount
        if needed > self._api.balance(self._listing.group).available_balance:
            raise api.ProlificError("The workspace's balance is too low for these bonuses.")
        return batch.id

    def _not_yet_debited(self) -> Decimal:
        """Prolific takes a batch from the balance minutes after it accepts it."""
        sent = Transfer.objects.filter(kind=Kind.BONUS, state=State.SENT)
        recent = sent.filter(created__gt=timezone.now() - PATIENCE)
        return total(recent.filter(participant__session__listing__group=self._listing.group))

    def _send(self, batch: str, steps: Sequence[Step]) -> None:
        attempts = [
            self._draft(step, Kind.BONUS, State.IN_DOUBT, reference=batch, note=_UNANSWERED)
            for step in steps
        ]
        journal.write(
            journal.Bonus(journal.key(step.account.participant), step.bonus, batch, timezone.now())
            for step in steps
        )
        transfers.store(attempts)
        try:
            self._api.request("POST", f"/bulk-bonus-payments/{batch}/pay/")
        except api.ProlificError as error:
            # Nothing says that even a 429 means unpaid.
            transfers.settle(attempts, State.IN_DOUBT, note=f"It may have been paid. {error}")
            raise
        transfers.settle(
            attempts, State.SENT, note="Prolific accepted it, and does not show it yet."
        )

    def _ask_to_return(self, step: Step) -> None:
        path = f"/submissions/{self._id(step)}/request-return/"
        try:
            self._api.request("POST", path, {"request_return_reasons": [RETURN_REASON]})
        except api.ProlificError as error:
            if not error.refused:
                raise
        Submission.objects.filter(pk=step.account.participant.pk).update(return_asked=True)

    def _id(self, step: Step) -> str:
        return self._rows[step.account.participant.pk].id

    def _fail(self, steps: Sequence[Step], kind: Kind, note: str) -> None:
        transfers.store([self._draft(step, kind, State.FAILED, note=note) for step in steps])

    def _draft(self, step: Step, kind: Kind, state: State, **details: object) -> Transfer:
        amount = step.reward if kind == Kind.REWARD else step.bonus
        return transfers.draft(
            step.account, kind, amount, self._currency, state, author=self._author, **details
        )


def record_reward(prolific: Recruiter, account: Account, reward: Decimal) -> None:
    """Prolific tops up those whom it has approved when a reward is raised."""
    parts = [t.amount for t in account.transfers if t.kind == Kind.REWARD and (t.shown or t.open)]
    parts += [reward - sum(parts)] if reward > sum(parts) else []
    transfers.record_shown(account, Kind.REWARD, parts, prolific.currency, prolific.name)
    booked = total(entry for entry in account.entries if entry.reason == RAISED)
    # A raise is theirs to keep, and so must not come out of their bonus.
    rise = reward - prolific.study.payment.base - booked
    if rise > 0 and account.participant.outcome:
        account.participant.ledger.create(
            kind=LedgerEntry.Kind.ADJUSTMENT,
            amount=rise,
            currency=prolific.currency,
            reason=RAISED,
            wording=prolific.design.language.say(RAISED),
            author=prolific.name,
        )


def record_bonuses(prolific: Recruiter, account: Account, row: api.Row) -> None:
    shown = api.Api(prolific).get(f"/submissions/{row.id}/", api.Detail).bonuses
    transfers.record_shown(account, Kind.BONUS, shown, prolific.currency, prolific.name)


def awaits_bonus(account: Account) -> bool:
    """One that a person marked as unpaid may yet arrive, even after it was sent again."""
    return any(
        t.kind == Kind.BONUS and (t.open or (t.state == State.FAILED and t.reference))
        for t in account.transfers
    )
