"""What the last page says."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from torbel.payments.accounts import account_of
from torbel.recruiters.registry import recruiter_for
from torbel.storage.models import Session
from torbel.studies.money import money

_WORDING = {
    "completed": ("Thank you for taking part", "You have finished."),
    "declined": ("You chose not to take part", "That is fine."),
    "failed_quiz": (
        "You cannot go on to the game",
        "Some answers showed that the rules were not clear. Thank you for trying.",
    ),
    "unmatched": (
        "Not enough people arrived",
        "We could not start a game in time. Thank you for waiting.",
    ),
    "dropped": (
        "The study went on without you",
        "You were away for some time, or were taken out by the researcher.",
    ),
    "withdrew": ("You have left the study", "Thank you for your time."),
    "full": (
        "This study is full",
        "It has no seat left, or has closed. Thank you for your interest.",
    ),
}
_CLOSE = "You can close this page."
_UNPAID = "There is no pay for leaving before the wait for other players."
_CUT_SHORT = "The game had to end early, through no fault of yours."


def exit_page(
    session: Session, participant: int, outcome: str, play: dict[str, Any] | None
) -> dict[str, Any]:
    """Read from the ledger, so that the page shows exactly what is owed."""
    recruiter, account = recruiter_for(session), account_of(participant)
    language, send_off = recruiter.design.language, recruiter.send_off(account)
    heading, text = _WORDING[outcome]
    if play and play.get("cut_short") and outcome == "completed":
        text = _CUT_SHORT
    unpaid = _UNPAID if outcome in ("withdrew", "dropped") and not account.entries else ""
    goes_back = send_off.return_url or send_off.submit or send_off.note
    sentences = [text, unpaid, send_off.note if goes_back else _CLOSE]

    def shown(amount: Decimal) -> str:
        return money(amount, recruiter.currency, language.code)

    submit = send_off.submit
    return {
        "outcome": outcome,
        "heading": language.say(heading),
        "text": " ".join(language.say(sentence) for sentence in sentences if sentence),
        "lines": [
            [entry.wording or entry.reason, shown(entry.amount)] for entry in account.entries
        ],
        "total": shown(account.earned) if account.entries else "",
        "code": send_off.code,
        "return_url": send_off.return_url,
        "submit": submit and asdict(submit) | {"label": language.say(submit.label)},
    }
