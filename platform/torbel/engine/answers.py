"""Turns what a person, a model or a bot gave into an entry for the log."""

from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from msgspec.structs import asdict, replace

from torbel.engine.driver import Aids
from torbel.engine.errors import MISTAKES, GameError, Rejected
from torbel.engine.events import Answered, Input, Source
from torbel.engine.fields import Form, Reading
from torbel.engine.game import Bot
from torbel.engine.state import Ask
from torbel.engine.time_limit import limited
from torbel.engine.values import encode
from torbel.engine.view import BotView, ask_view


@dataclass(frozen=True)
class Submission:
    """An input, and the free text that is stored apart from it."""

    event: Input
    texts: dict[str, str] = field(default_factory=dict)


def chosen(ask: Ask, raw: object, source: Source, clock: float = 0.0) -> Submission:
    """Check an answer, or raise `Rejected`. Recordings name true seats; all others use labels."""
    reading = Reading(ask.event.id)
    if source != "recorded":
        reading.label, reading.language = ask.lens.label, ask.lens.language.code
    value = encode(ask.event.field.parse(raw, reading))
    return Submission(
        Answered(ask.event.id, source, value, value, _since(ask, clock)), reading.texts
    )


def defaulted(ask: Ask, source: Source, clock: float = 0.0, failure: str = "") -> Submission:
    applied = encode(ask.event.field.fallback())
    return Submission(Answered(ask.event.id, source, applied, None, _since(ask, clock), failure))


def unfinished(ask: Ask, draft: object, clock: float, failure: str = "") -> Submission:
    """A form's time-out. What is valid in the draft is chosen, and the rest gets its default."""
    form, language = ask.event.field, ask.lens.language.code
    assert isinstance(form, Form)
    reading, kept = Reading(ask.event.id, ask.lens.label, language=language), {}
    for key, raw in draft.items() if isinstance(draft, dict) else ():
        with suppress(Rejected):
            if key in form.fields and raw != "":
                kept[key] = form.fields[key].parse(raw, reading)
    applied, seconds = encode(form.fallback() | kept), _since(ask, clock)
    answer = Answered(ask.event.id, "timeout", applied, encode(kept) or None, seconds, failure)
    return Submission(answer, reading.texts)


def forked(given: Submission, hold: float = 0.0) -> Submission:
    """What a fork puts in was chosen by nobody, so it is only applied."""
    assert isinstance(given.event, Answered)
    return Submission(replace(given.event, source="fork", chosen=None, hold=hold), given.texts)


def by_bot(ask: Ask, bot: Bot, seed: str, aids: Aids | None = None) -> Submission:
    """The bot's randomness comes from the seed and the ask alone, so it survives a restart."""
    view = ask_view(ask)
    if aids:
        view = BotView(**asdict(view), known=aids.known, hidden=aids.hidden)
    try:
        raw = limited(bot, view, Random(f"{seed}/bot/{ask.event.id}"))
    except MISTAKES as error:
        raise GameError.caused_by(error) from error
    try:
        given = chosen(ask, raw, "bot", ask.opened)
    except Rejected as rejection:
        agent, name = ask.seated.occupant.agent, ask.event.name
        raise GameError(f"The bot {agent} answered {raw!r} to {name}. {rejection}") from None
    assert isinstance(given.event, Answered)
    given.event.oracle = aids is not None and aids.hidden is not None
    return given


def _since(ask: Ask, clock: float) -> float:
    return round(max(0.0, clock - ask.opened), 3)
