"""Approvals and bonuses. Prolific pays a batch again each time that it is asked to."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from torbel.payments import transfers
from torbel.payments.accounts import Account, account_of
from torbel.payments.models import Transfer
from torbel.payments.transfers import Kind, State
from torbel.recruiters.base import Step, submission_of
from torbel.recruiters.models import Submission
from torbel.recruiters.prolific import api
from torbel.recruiters.prolific.listing import RETURN_REASON
from torbel.studies.payment import NOTHING

PROLIFIC = "Prolific"
REVIEW = "AWAITING REVIEW"
STILL_IN = ("RESERVED", "ACTIVE")

_BATCH_SIZE = 200
# Someone who has just left our last page may take a moment to reach Prolific's.
_REDIRECT_PAUSES = (1, 2)
_UNANSWERED = "The request to pay was started, and no answer is on record."


def step(account: Account, reward: Decimal) -> Step:
    status, due = submission_of(account.participant).status, account.due
    if not account.participant.outcome:
        return Step(account)
    if due > 0 and status not in (*STILL_IN, REVIEW, "APPROVED", "RETURNED", "TIMED-OUT"):
        seen = f"has their submission as {status}" if status else "has not been seen to list them"
        return Step(account, note=f"Prolific {seen}, so nothing is sent. Settle it by hand.")
    approvable = status in (*STILL_IN, REVIEW) and not account.reward
    approve = reward if approvable and due >= reward else NOTHING
    waits = any(transfer.kind == Kind.BONUS for transfer in account.open)
    note = ""
    if approve and status in STILL_IN:
        note = "They have not submitted yet, and cannot be approved until they do."
    elif approvable and status == REVIEW and not approve:
        note = "They should return their submission. If it stays, Prolific pays the whole reward."
    elif status in ("RETURNED", "TIMED-OUT") and account.earned:
        note = f"Their submission is {status}, so all their pay is a bonus. Do not approve it too."
    return Step(account, approve, NOTHING if waits else max(due - approve, NOTHING), note)


def reconcile(account: Account, row: api.Row, reward: Decimal, currency: str) -> None:
    """Only what Prolific shows makes a transfer paid."""
    if row.status == "APPROVED" and account.reward:
        transfers.turn_up(account.reward, PROLIFIC)
    elif row.status == "APPROVED":
        paid = transfers.draft(account, Kind.REWARD, reward, currency, State.PAID, author=PROLIFIC)
        transfers.store([paid])
    bonuses = [transfer for transfer in account.transfers if transfer.kind == Kind.BONUS]
    # One that a person marked as unpaid may yet arrive, even after it was sent again.
    written_off = [t for t in bonuses if t.state == State.FAILED and t.reference]
    if awaited := [*(t for t in bonuses if t.open), *written_off]:
        shown = Counter(_detail(row).bonuses)
        for attempt in awaited:
            since = (t for t in bonuses if t.settled and t.settled > attempt.created)
            others = Counter(_cents(t.amount) for t in since if t.state == State.PAID)
            if _cents(attempt.amount) in shown - Counter(attempt.prior) - others:
                transfers.turn_up(attempt, PROLIFIC)


class Payer:
    def __init__(
        self, workspace: str, study: str, rows: Mapping[int, api.Row], currency: str, author: str
    ) -> None:
        self._workspace = workspace
        self._study = study
        self._rows = rows
        self._currency = currency
        self._author = author

    def pay(self, steps: Sequence[Step]) -> None:
        """Raises `ProlificError` if Prolific stops working. Whoever is left is still owed."""
        self._approve_all([step for step in steps if step.reward])
        bonuses = [step for step in steps if step.bonus]
        for start in range(0, len(bonuses), _BATCH_SIZE):
            self._pay_batch(bonuses[start : start + _BATCH_SIZE])
        for step in steps:
            self._ask_to_return(step)

    def _approve_all(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if self._row(step).status == REVIEW:
                self._approve(step)
        active = [step for step in steps if self._row(step).status in STILL_IN]
        for pause in _REDIRECT_PAUSES:
            if not active:
                return
            time.sleep(pause)
            now = {row.id: row.status for row in api.submissions(self._study)}
            for step in active:
                if now.get(self._row(step).id) == REVIEW:
                    self._approve(step)
            active = [step for step in active if now.get(self._row(step).id) in STILL_IN]

    def _approve(self, step: Step) -> None:
        """Approving twice pays once. It is recorded as paid when Prolific lists it as approved."""
        path = f"/submissions/{self._row(step).id}/transition/"
        try:
            api.repeat("POST", path, dict, {"action": "APPROVE"})
        except api.ProlificError as error:
            self._fail([step], Kind.REWARD, f"It could not be approved. {error}")
            if not error.refused:
                raise
        else:
            transfers.store([self._draft(step, Kind.REWARD, State.SENT)])

    def _pay_batch(self, steps: Sequence[Step]) -> None:
        prior = {self._row(step).id: _detail(self._row(step)).bonuses for step in steps}
        steps = [
            step for step in steps if not self._paid_elsewhere(step, prior[self._row(step).id])
        ]
        if not steps:
            return
        batch = self._prepare(steps)
        attempts = [
            self._draft(
                step,
                Kind.BONUS,
                State.IN_DOUBT,
                reference=batch,
                prior=prior[self._row(step).id],
                note=_UNANSWERED,
            )
            for step in steps
        ]
        transfers.store(attempts)
        try:
            api.request("POST", f"/bulk-bonus-payments/{batch}/pay/")
        except api.ProlificError as error:
            # Nothing says that even a 429 means unpaid.
            transfers.settle(attempts, State.IN_DOUBT, note=f"It may have been paid. {error}")
            raise
        transfers.settle(
            attempts, State.SENT, note="Prolific accepted it, and does not show it yet."
        )

    def _prepare(self, steps: Sequence[Step]) -> str:
        """A batch's id. Making one pays nothing."""
        lines = "\n".join(f"{self._row(step).id},{step.bonus:.2f}" for step in steps)
        body = {"study_id": self._study, "csv_bonuses": lines}
        try:
            batch = api.repeat("POST", "/submissions/bonus-payments/", api.Batch, body)
            if round(batch.amount) != (cents := sum(_cents(step.bonus) for step in steps)):
                raise api.ProlificError(f"Prolific read {cents} cents as {batch.amount}.")
            if batch.total_amount > api.balance(self._workspace).available_balance:
                raise api.ProlificError("The workspace's balance is too low for these bonuses.")
        except api.ProlificError as error:
            self._fail(steps, Kind.BONUS, f"Nothing was sent. {error}")
            raise
        return batch.id

    def _paid_elsewhere(self, step: Step, shown: list[int]) -> bool:
        """Whether Prolific has this very bonus already, as after a payment on its site, or after
        our database was restored from an older backup."""
        known: Counter[int] = Counter()
        for transfer in step.account.transfers:
            if transfer.kind == Kind.BONUS:
                known |= Counter(transfer.prior)
            if transfer.kind != Kind.REWARD and transfer.state == State.PAID:
                known[_cents(transfer.amount)] += 1
        if _cents(step.bonus) not in Counter(shown) - known:
            return False
        note = "Nothing was sent, since Prolific shows a bonus of this amount that is not ours."
        transfers.store([self._draft(step, Kind.BONUS, State.IN_DOUBT, prior=shown, note=note)])
        return True

    def _ask_to_return(self, step: Step) -> None:
        """For those who were told to return, and submitted with another code or none."""
        person = step.account.participant
        submission = submission_of(person)
        if not person.outcome or submission.status != REVIEW or submission.return_asked:
            return
        if step.reward or account_of(person.pk).reward:
            return
        path = f"/submissions/{self._row(step).id}/request-return/"
        try:
            api.request("POST", path, {"request_return_reasons": [RETURN_REASON]})
        except api.ProlificError as error:
            if not error.refused:
                raise
        Submission.objects.filter(pk=person.pk).update(return_asked=True)

    def _row(self, step: Step) -> api.Row:
        return self._rows[step.account.participant.pk]

    def _fail(self, steps: Sequence[Step], kind: Transfer.Kind, note: str) -> None:
        transfers.store([self._draft(step, kind, State.FAILED, note=note) for step in steps])

    def _draft(
        self, step: Step, kind: Transfer.Kind, state: Transfer.State, **details: object
    ) -> Transfer:
        amount = step.reward if kind == Kind.REWARD else step.bonus
        return transfers.draft(
            step.account, kind, amount, self._currency, state, author=self._author, **details
        )


def _detail(row: api.Row) -> api.Detail:
    return api.get(f"/submissions/{row.id}/", api.Detail)


def _cents(amount: Decimal) -> int:
    return int(amount * 100)
