"""What the last page says."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from torbel.engine.language import filled
from torbel.engine.numbers import tidy
from torbel.engine.view import view_of
from torbel.history.slim_events import is_disclosure
from torbel.history.stored import Follower
from torbel.payments.accounts import account_of
from torbel.payments.result import seat_of
from torbel.recruiters.registry import recruiter_for
from torbel.storage.logs import entries
from torbel.storage.models import Session, Society
from torbel.studies.afterwards.moves import lacks_a_move
from torbel.studies.money import money

_WORDING = {
    "completed": ("Thank you for taking part", "You have finished."),
    "declined": ("You chose not to take part", "That is fine."),
    "failed_quiz": (
        "You cannot go on to the game",
        "Some answers showed that the rules were not clear. Thank you for trying.",
    ),
    "screened_out": (
        "This study is not for you this time",
        "We are looking for people with other answers. Thank you for your time.",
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
_NOT_DRAWN = (
    "There was no seat for you",
    "Seats were drawn among those who came. Thank you for coming.",
)
_CLOSE = "You can close this page."
_UNPAID = "There is no pay for leaving before the wait for other players."
_CUT_SHORT = "The game had to end early, through no fault of yours."
_LATER = (
    "Your bonus is worked out when your group is complete, and within {days} days at the most. It "
    "is paid after that. To see how your game went, open the address of this page again."
)
_USUAL = "No other participant's choices fitted your game, so you get the usual bonus."


def exit_page(
    session: Session, participant: int, outcome: str, play: dict[str, Any] | None
) -> dict[str, Any]:
    """Read from the ledger, so that the page shows exactly what is owed."""
    recruiter, account = recruiter_for(session), account_of(participant)
    language, send_off = recruiter.design.language, recruiter.send_off(account)
    had_booked = outcome == "unmatched" and recruiter.study.appointments
    heading, text = _NOT_DRAWN if had_booked else _WORDING[outcome]
    if play and play.get("cut_short") and outcome == "completed":
        text = _CUT_SHORT
    unpaid = _UNPAID if outcome in ("withdrew", "dropped") and not account.entries else ""
    goes_back = send_off.return_url or send_off.submit or send_off.note
    group = account.participant.society if play and play.get("later") else None
    matched = group if not account.awaits_bonus else None
    incomplete = matched and (
        matched.log.outcome != "completed"
        or lacks_a_move(entry.event for entry in entries(matched.log_id))
    )
    later = _LATER if account.awaits_bonus else _USUAL if incomplete else ""
    sentences = [text, unpaid, later, send_off.note if goes_back else _CLOSE]
    days = tidy(Decimal(str(recruiter.study.participants.settle_days)), language=language.code)
    to_follow = [[language.say("Bonus"), language.say("to follow")]] * account.awaits_bonus

    def shown(amount: Decimal) -> str:
        return money(amount, recruiter.currency, language.code)

    submit = send_off.submit
    return {
        "outcome": outcome,
        "heading": language.say(heading),
        "text": " ".join(filled(language.say(each), {"days": days}) for each in sentences if each),
        "lines": [[entry.wording or entry.reason, shown(entry.amount)] for entry in account.entries]
        + to_follow,
        "total": shown(account.earned) if account.entries else "",
        "code": send_off.code,
        "return_url": send_off.return_url,
        "submit": submit and asdict(submit) | {"label": language.say(submit.label)},
        **({"result": _told(matched, participant)} if matched and not incomplete else {}),
    }


def _told(group: Society, participant: int) -> list[dict[str, Any]]:
    """All that their seat was told when the group's game was played."""
    with Follower(group.log_id).caught_up() as game:
        seat = seat_of(game.state, participant)
        assert seat
        view = view_of(game.state, seat.seated.seat, since=0)
    pins = [pin for pin in view.pins if not is_disclosure(pin["pin"])]
    return [*(entry.message for entry in view.history), *pins]
