"""The one exit for what a seat may see. Browsers, models and bots all get it from here."""

from dataclasses import replace
from typing import Any

from msgspec import Struct

from torbel.engine.events import Place
from torbel.engine.fields import Field, Hold
from torbel.engine.language import ENGLISH
from torbel.engine.messages import Shown
from torbel.engine.state import Ask, Heard, State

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


class BotView(AskView):
    """With a question's `known`, and, for a declared oracle alone, its `hidden`."""

    known: Any = None
    hidden: Any = None


class Entry(Struct, omit_defaults=True):
    place: Place
    message: Shown
    # A substitute played this round for the person who is reading.
    substituted: bool = False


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
    # A model's own summary, and how many of the history's first entries it stands for.
    summary: str = ""
    summarised: int = 0


def view_of(state: State, number: int, since: int | None = None, to_person: bool = False) -> View:
    """A seat's view, with its history from entry `since`, or else the present player's own."""
    seat = state.seats[number]
    start = seat.arrived if since is None else since
    history = seat.history[start:]
    say, role = state.language.say, seat.seated.role
    return View(
        you=say(f"the {role}") if role else say("Player {label}").format(label=seat.seated.player),
        guest=bool(role),
        reword=dict(state.language.reword),
        opening=state.language.opening,
        summary=state.texts.get(seat.summary.text, ""),
        summarised=max(0, seat.summary.covers - start),
        title=say(state.part.title) if state.part else "",
        instructions=state.part.instructions if state.part else "",
        place=seat.place,
        pins=[
            {**pin.shown(), "pin": name}
            for name, pin in seat.pins.items()
            if name in _LIFELONG or pin.place.generation in (0, seat.place.generation)
        ],
        history=[_entry(heard, to_person and heard.place in seat.substituted) for heard in history],
        asks=[ask_view(ask) for ask in seat.open.values() if not isinstance(ask.event.field, Hold)],
    )


def _entry(heard: Heard, substituted: bool) -> Entry:
    if substituted:
        heard = Heard(heard.message, heard.place, replace(heard.lens, substituted=True))
    return Entry(heard.place, heard.shown(), substituted)


def view_for(state: State, ask: Ask) -> View:
    """What a model answers from. A summary that comes in after the ask changes nothing in it."""
    start = max(state.seats[ask.event.seat].arrived, ask.summary.covers)
    view = view_of(state, ask.event.seat, start)
    view.summary, view.summarised = state.texts.get(ask.summary.text, ""), 0
    if ask.event.remembers:
        view.history, view.pins = view.history[: ask.heard - start], []
    return view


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
    )
