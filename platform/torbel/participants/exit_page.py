"""What the last page says."""

from decimal import Decimal
from typing import Any

from torbel.participants.entry import claim_code
from torbel.payments.earnings import money, reasons
from torbel.payments.models import LedgerEntry
from torbel.studies.design import Design

_WORDING = {
    "completed": ("Thank you for taking part", "You have finished. You can close this page."),
    "declined": ("You chose not to take part", "That is fine. You can close this page."),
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
    "withdrew": ("You have left the study", "Thank you for your time. You can close this page."),
    "full": (
        "This study is full",
        "It has no seat left, or has closed. Thank you for your interest.",
    ),
}
_CUT_SHORT = "The game had to end early, through no fault of yours. You can close this page."


def exit_page(
    participant: int, outcome: str, play: dict[str, Any] | None, design: Design
) -> dict[str, Any]:
    """Read from the ledger, so that the page shows exactly what is owed."""
    entries = list(LedgerEntry.objects.filter(participant_id=participant))
    total = sum((entry.amount for entry in entries), Decimal(0))
    heading, text = _WORDING[outcome]
    if play and play.get("cut_short") and outcome == "completed":
        text = _CUT_SHORT
    language, payment = design.language, design.study.payment
    points, unplayed = (play["points"], play["unplayed"]) if play else (None, Decimal(0))
    # The ledger is in English. A reason that is not one of these is the researcher's own.
    english = reasons(payment, points, unplayed)
    worded = dict(zip(english, reasons(payment, points, unplayed, language), strict=True))
    return {
        "outcome": outcome,
        "heading": language.say(heading),
        "text": language.say(text),
        "lines": [
            [
                worded.get(entry.reason, entry.reason),
                money(entry.amount, entry.currency, language.code),
            ]
            for entry in entries
        ],
        "total": money(total, entries[0].currency, language.code) if entries else "",
        "code": claim_code(participant) if entries else "",
        "return_url": "",
    }
