"""Enters in the books what Prolific shows as paid, whoever paid it."""

from decimal import Decimal

from torbel.payments import transfers
from torbel.payments.accounts import Account, total
from torbel.payments.models import LedgerEntry
from torbel.payments.transfers import Kind, State
from torbel.recruiters.base import Recruiter
from torbel.recruiters.prolific import api

RAISED = "The reward for this study was raised"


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
    shown = api.get(f"/submissions/{row.id}/", api.Detail).bonuses
    transfers.record_shown(account, Kind.BONUS, shown, prolific.currency, prolific.name)


def awaits_bonus(account: Account) -> bool:
    """One that a person marked as unpaid may yet arrive, even after it was sent again."""
    return any(
        t.kind == Kind.BONUS and (t.open or (t.state == State.FAILED and t.reference))
        for t in account.transfers
    )
