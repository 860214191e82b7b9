"""What a person sends from their page: an answer, a draft, or a request for their pay so far."""

from decimal import Decimal
from functools import partial
from typing import Any

from torbel.engine import GameError, Rejected, answers
from torbel.engine.answers import Submission
from torbel.engine.events import Answered
from torbel.engine.state import Ask
from torbel.payments.accounts import total
from torbel.payments.claims import claim_of
from torbel.payments.earnings import earnings
from torbel.payments.models import LedgerEntry
from torbel.play.log import LiveLog
from torbel.play.screen import public_id
from torbel.play.society_log import SocietyLog
from torbel.play.visit import Visit
from torbel.sessions import drafts
from torbel.storage.database import in_database
from torbel.studies.money import money

_PAUSED = "The study is paused. Please answer once it goes on."
_LONGEST_REACTION = 10**6


async def submit_answer(
    visit: Visit, society: SocietyLog | None, id: str, value: object, reaction: object = None
) -> None:
    """Returns once the answer is stored, now or earlier. Otherwise raises `Rejected`."""
    if society is None and not find_ask(visit, visit, id):
        # A page that reconnects after its game may still lack the receipt for its last answer.
        society = await visit.society()
    log: LiveLog
    for log in (society, visit) if society else (visit,):
        if ask := find_ask(log, visit, id):
            return await log.submit(partial(_propose, log, ask, value, reaction))
    raise Rejected("That question was not put to you.", "unknown")


async def keep_draft(visit: Visit, society: SocietyLog, id: str, value: object) -> None:
    ask = find_ask(society, visit, id)
    if ask and ask.event.id in society.state.open and drafts.has_draft(ask):
        await in_database(drafts.keep, visit.participant, ask, value)


def find_ask(log: LiveLog, visit: Visit, id: str) -> Ask | None:
    for seat in log.state.seats.values():
        if seat.asks and seat.asks[0].seated.occupant.participant == visit.participant:
            for ask in reversed(seat.asks):
                mine = ask.seated.occupant.participant == visit.participant
                if mine and public_id(visit.token, ask.event.id) == id:
                    return ask
    return None


def _propose(log: LiveLog, ask: Ask, value: object, reaction: object) -> Submission | None:
    clock = log.session.clock()
    if ask.event.id in log.state.open:
        if isinstance(log, SocietyLog) and log.session.row.paused_by_hand:
            raise Rejected(_PAUSED, "paused")
        if max(clock - ask.opened, 0) < ask.event.min_seconds:
            raise Rejected("Please take a little longer before you answer.", "early")
        if not isinstance(log, SocietyLog):
            return answers.chosen(ask, value, "human", clock)
        try:
            answer = answers.chosen(ask, value, "human", clock, log.aids_of(ask))
        except GameError as error:
            log.halt(error)
            raise Rejected(_PAUSED, "paused") from None
        if isinstance(reaction, int | Decimal) and 0 <= reaction < _LONGEST_REACTION:
            assert isinstance(answer.event, Answered)
            answer.event.reaction = round(float(reaction), 4)
        return log.paced(ask, answer)
    if ask.answer is None or ask.answer.source != "human":
        raise Rejected("That answer came too late, so it was not counted.", "late")
    if not _repeats(log, ask, value):
        raise Rejected("You have answered that already, and the first answer stands.", "answered")
    return None


def _repeats(log: LiveLog, ask: Ask, value: object) -> bool:
    try:
        again = answers.chosen(ask, value, "human")
    except Rejected:
        return False
    assert ask.answer and isinstance(again.event, Answered)
    same_texts = again.texts.items() <= log.state.texts.items()
    return same_texts and bool(again.event.chosen == ask.answer.chosen)


async def quote_to_leave(visit: Visit) -> dict[str, Any]:
    """Their bonus is left out where it would tell them of a draw, or of points kept from them."""
    design, play, exact = visit.session.design, None, True
    payment = design.study.payment
    if society := await visit.society():
        play = society.result(visit.participant, "withdrew")
        exact = (
            not play.get("later")
            and payment.rule == "all"
            and (society.shows_points or not payment.per_point)
        )
    row = visit.session.row
    claim = await in_database(claim_of, row, visit.id, visit.state, "withdrew", play)
    entries = earnings(payment, visit.participant, claim, design.language) if claim else []
    sure = total(entry for entry in entries if exact or entry.kind != LedgerEntry.Kind.BONUS)
    return {
        "terms": claim.terms if claim else "",
        "total": money(
            sure if exact else sure + payment.min_bonus, payment.currency, design.language.code
        ),
        "exact": exact,
    }
