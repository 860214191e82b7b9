"""A person's answer: matched to its ask by id, once."""

from functools import partial

from torbel.engine import Rejected, answers
from torbel.engine.answers import Submission
from torbel.engine.events import Answered
from torbel.engine.state import Ask
from torbel.live.log import LiveLog
from torbel.live.screen import public_id
from torbel.live.society import SocietyLog
from torbel.live.store import in_database
from torbel.participants import drafts
from torbel.participants.visit import Visit


async def submit_answer(visit: Visit, society: SocietyLog | None, id: str, value: object) -> None:
    """Returns once the answer is stored, now or earlier. Otherwise raises `Rejected`."""
    if society is None and visit.society_log is not None and not find_ask(visit, visit, id):
        # A page that reconnects after its game may still lack the receipt for its last answer.
        society = await visit.hub.society(visit.society_log)
        await society.settled()
    log: LiveLog
    for log in (society, visit) if society else (visit,):
        if ask := find_ask(log, visit, id):
            return await log.submit(partial(_propose, log, ask, value))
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


def _propose(log: LiveLog, ask: Ask, value: object) -> Submission | None:
    clock = log.session.clock()
    if ask.event.id in log.state.open:
        if isinstance(log, SocietyLog) and log.session.row.paused_by_hand:
            raise Rejected("The study is paused. Please answer once it goes on.", "paused")
        if max(clock - ask.opened, 0) < ask.event.min_seconds:
            raise Rejected("Please take a little longer before you answer.", "early")
        answer = answers.chosen(ask, value, "human", clock)
        return log.paced(ask, answer) if isinstance(log, SocietyLog) else answer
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
