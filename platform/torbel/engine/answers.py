"""Turns what a person, a model or a bot gave into an entry for the log."""

import dataclasses
from collections.abc import Callable, Container, Mapping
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
from torbel.engine.values import Json, Phrase, Words, encode
from torbel.engine.view import BotView, ask_view

_TRIES_OF_A_BOT = 200
# In the id of a text that a person brought, and did not type.
BROUGHT = "#brought"


@dataclass(frozen=True)
class Submission:
    """An input, and the free text that is stored apart from it."""

    event: Input
    texts: dict[str, str] = field(default_factory=dict)


class Refused(Rejected):
    """A valid answer that the game's own check would not take."""


def chosen(
    ask: Ask, raw: object, source: Source, clock: float = 0.0, aids: Aids | None = None
) -> Submission:
    """Check an answer, or raise `Rejected`. Recordings name true seats; all others use labels."""
    reading = Reading(ask.event.id)
    if source != "recorded":
        reading.label, reading.language = ask.lens.label, ask.lens.language.code
    if raw is None and ask.event.continuous:
        return Submission(_answered(ask, source, clock, None))
    parsed = ask.event.field.parse(raw, reading)
    if aids and aids.check and (why := by_author(aids.check, parsed)):
        if not isinstance(why, str | Phrase):
            should = "It must return None, or the reason for refusing"
            raise GameError(f"The check of {ask.event.name!r} returned {why!r}. {should}.")
        lens = dataclasses.replace(ask.lens, texts={**ask.lens.texts, **reading.texts})
        raise Refused("{why}", why=lens.show(encode(why)))
    value = encode(parsed)
    return Submission(_answered(ask, source, clock, value, value), reading.texts)


def defaulted(ask: Ask, source: Source, clock: float = 0.0, failure: str = "") -> Submission:
    applied = None if ask.event.continuous else encode(ask.event.field.fallback())
    return Submission(_answered(ask, source, clock, applied, None, failure))


def rung(timer: Ask, closing: Ask | None) -> Submission:
    """`closing` is the timer of the continuous play that it is in, whose time left it brings."""
    due = timer.due or 0
    left = encode(round((closing.due or 0) - due, 3)) if closing and closing is not timer else None
    return Submission(_answered(timer, "platform", due, left))


def brought(ask: Ask, values: Mapping[str, object], named: Container[str]) -> Submission:
    """A person's starting variables. Text can be erased, unless the study itself has `named` it,
    since play may then depend on it."""
    texts = {name: v for name, v in values.items() if v and isinstance(v, str) and v not in named}
    kept = {
        name: Words(v, f"{ask.event.id}{BROUGHT}{n}") for n, (name, v) in enumerate(texts.items())
    }
    answer = _answered(ask, "platform", ask.opened, encode({**values, **kept}))
    return Submission(answer, {words.id: str(words) for words in kept.values()})


def unfinished(ask: Ask, draft: object, clock: float, failure: str = "") -> Submission:
    """A form's time-out. What is valid in the draft is chosen, and the rest gets its default."""
    form, language = ask.event.field, ask.lens.language.code
    assert isinstance(form, Form)
    reading = Reading(ask.event.id, ask.lens.label, language=language)
    kept = _filled_in(form, draft, reading)
    applied = encode(form.fallback() | kept)
    answer = _answered(ask, "timeout", clock, applied, encode(kept) or None, failure)
    return Submission(answer, reading.texts)


def _filled_in(form: Form, draft: object, reading: Reading) -> dict[str, object]:
    """Of a matrix, the rows that were. Nothing ticked is no sign that a question was read."""
    kept: dict[str, object] = {}
    for key, raw in draft.items() if isinstance(draft, dict) else ():
        if isinstance(part := form.fields.get(key), Form) and part.total is None:
            kept |= {key: rows} if (rows := _filled_in(part, raw, reading)) else {}
        elif part and raw not in ("", []):
            with suppress(Rejected):
                kept[key] = part.parse(raw, reading)
    return kept


def forked(given: Submission, hold: float = 0.0) -> Submission:
    """What a fork puts in was chosen by nobody, so it is only applied."""
    assert isinstance(given.event, Answered)
    return Submission(replace(given.event, source="fork", chosen=None, hold=hold), given.texts)


def by_bot(ask: Ask, bot: Bot, seed: str, aids: Aids | None = None) -> Submission:
    """The bot's randomness comes from the seed and the ask alone, so it survives a restart. If the
    game's check refuses its answer, it tries again, and in the end the default is applied."""
    view = ask_view(ask)
    if aids:
        view = BotView(**asdict(view), known=aids.known, hidden=aids.hidden)
    random = Random(f"{seed}/bot/{ask.event.id}")
    for _ in range(_TRIES_OF_A_BOT):
        raw = by_author(bot, view, random)
        try:
            given = chosen(ask, raw, "bot", ask.opened, aids)
        except Refused:
            continue
        except Rejected as rejection:
            agent, name = ask.seated.occupant.agent, ask.event.name
            raise GameError(f"The bot {agent} answered {raw!r} to {name}. {rejection}") from None
        return marked(given, aids)
    return defaulted(ask, "timeout", ask.opened, "refused")


def marked(given: Submission, aids: Aids | None) -> Submission:
    """As an oracle's, if whoever gave it saw hidden state."""
    assert isinstance(given.event, Answered)
    given.event.oracle = aids is not None and aids.hidden is not None
    return given


def by_author(function: Callable[..., object], *arguments: object) -> object:
    try:
        return limited(function, *arguments)
    except MISTAKES as error:
        raise GameError.caused_by(error) from error


def _answered(
    ask: Ask, source: Source, clock: float, applied: Json, chosen: Json = None, failure: str = ""
) -> Answered:
    seconds = round(max(0.0, clock - ask.opened), 3)
    return Answered(
        ask.event.id, source, applied, chosen, seconds, failure, elapsed=ask.elapsed(clock)
    )
