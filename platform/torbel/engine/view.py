"""The one exit for what a seat may see. Browsers, models and bots all get it from here."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec import Struct

from torbel.engine.assistance import REPLY, TALK
from torbel.engine.events import Began, Place
from torbel.engine.fields import Field, Hold
from torbel.engine.language import ENGLISH
from torbel.engine.markdown import without_comments
from torbel.engine.messages import Shown
from torbel.engine.state import Ask, Heard, SeatState, State

# A game's own pins, such as the points so far, would be false in a survivor's next generation.
_LIFELONG = ("strategy", "personality")


class AskView(Struct):
    id: str
    name: str
    field: Field[Any]
    place: Place
    show: list[Shown]
    facts: dict[str, Any]
    widget: str = ""
    language: str = ENGLISH
    # It stays open. An agent that answers None does nothing for now.
    continuous: bool = False


class BotView(AskView):
    """With a question's `known`, and, for a declared oracle alone, its `hidden`."""

    known: Any = None
    hidden: Any = None


class Entry(Struct, omit_defaults=True):
    place: Place
    message: Shown
    # A substitute played this round for the person who is reading.
    substituted: bool = False
    # In a model's history, the rules that held then, if others hold now.
    rules: str = ""


class View(Struct):
    you: str
    title: str
    instructions: str
    place: Place
    pins: list[Shown]
    history: list[Entry]
    asks: list[AskView]
    guest: bool = False
    # The treatment's wording, for what a prompt or a page says around all this.
    reword: dict[str, str] = {}
    opening: str | None = None
    # A model's own summary of what came before its history.
    summary: str = ""
    # For an assistant, how many players it serves. `opening` is then what it is for.
    serves: int = 0
    # For a researcher's own prompt, the agent's `persona`, filled in for this player.
    persona: str = ""


def view_of(state: State, number: int, since: int | None = None, to_person: bool = False) -> View:
    """A seat's view, with its history from entry `since`, or else the present player's own."""
    seat = state.seats[number]
    history = seat.history[seat.arrived if since is None else since :]
    say, role, part = state.language.say, seat.seated.role, seat.part
    watched = seat.principal.pins if seat.principal and seat.seated.sees_history else {}
    return View(
        you=say(f"the {role}") if role else say("Player {label}").format(label=seat.seated.player),
        guest=bool(role),
        reword=dict(state.language.reword),
        opening=seat.seated.purpose or None if seat.seated.serves else state.language.opening,
        serves=len(seat.seated.serves),
        title=say(part.title) if part else "",
        instructions=without_comments(part.instructions) if part else "",
        place=seat.place,
        pins=[
            {**pin.shown(), "pin": name}
            for name, pin in (watched | seat.pins).items()
            if name in _LIFELONG or pin.place.generation in (0, seat.place.generation)
        ],
        history=[_entry(heard, to_person and heard.place in seat.substituted) for heard in history],
        asks=[ask_view(ask) for ask in seat.open.values() if not isinstance(ask.event.field, Hold)],
    )


def _entry(heard: Heard, substituted: bool) -> Entry:
    if substituted:
        heard = Heard(heard.message, heard.place, replace(heard.lens, substituted=True))
    return Entry(heard.place, heard.shown(), substituted)


def view_for(state: State, ask: Ask, with_asks: bool = True) -> View:
    """What a model answers from. Its history also holds what a person would have in their head:
    earlier asks with their own answers, and earlier rules."""
    seat = state.seats[ask.event.seat]
    view = view_of(state, ask.event.seat, since=len(seat.history))
    # A summary that comes in after the ask changes nothing in it.
    view.summary = state.texts.get(ask.summary.text, "")
    view.history = list(_remembered(seat, ask, view.instructions, with_asks))
    if ask.event.remembers:
        view.pins = []
    return view


def _remembered(seat: SeatState, ask: Ask, rules_now: str, with_asks: bool) -> Iterator[Entry]:
    rules = ""
    for index, item in enumerate(seat.memory[: ask.heard if ask.event.remembers else None]):
        if isinstance(item, Began):
            rules = without_comments(item.instructions)
            rules = "" if rules == rules_now else rules
        elif index < ask.summary.covers:
            continue
        elif isinstance(item, Heard):
            yield Entry(item.place, item.shown(), rules=rules)
        # Of asks that are open together, none may depend on which was answered first.
        elif with_asks and index < ask.heard and _is_recalled(item):
            yield Entry(item.event.place, _answered(item), rules=rules)


def _is_recalled(ask: Ask) -> bool:
    """A person's quizzes and surveys are not for the model that stands in for them."""
    event = ask.event
    private = event.aside and ask.seated.occupant.kind == "person"
    # A talk with an assistant is in the history as its lines.
    told_anyway = event.name in (TALK, REPLY) or event.remembers
    return not (private or ask.withdrawn or told_anyway or isinstance(event.field, Hold))


def _answered(ask: Ask) -> Shown:
    """With no `answer` where the player gave none."""
    answer, lens = ask.answer, ask.lens
    given = {"answer": lens.fact(answer.applied)} if answer and not answer.defaulted else {}
    field = ask.event.field.shown(lens)
    return {
        "kind": "ask",
        "name": ask.event.name,
        "show": lens.show(ask.show),
        "field": field,
        **given,
    }


def ask_view(ask: Ask) -> AskView:
    event, lens = ask.event, ask.lens
    return AskView(
        event.id,
        event.name,
        event.field.shown(lens),
        event.place,
        lens.show(ask.show),
        lens.fact(event.facts),
        event.widget,
        lens.language.code,
        event.continuous,
    )
