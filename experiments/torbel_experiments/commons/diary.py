"""What a player is told of their last steps. It starts afresh with each trial."""

from collections import deque
from collections.abc import Iterator

from torbel.engine import Message, Note, Phrase, Rows
from torbel_experiments.commons import words
from torbel_experiments.commons.experience import Experience
from torbel_experiments.commons.worlds import Action, View, events
from torbel_experiments.commons.worlds.codes import TINTED, letter
from torbel_experiments.commons.worlds.geometry import MOVES

RECENT, WARNED_AFTER = 15, 3
_NO_REPLY = "no valid reply, so you stayed"


class Diary:
    def __init__(self) -> None:
        self.recent: deque[list[object]] = deque(maxlen=RECENT)
        self.refusal: Phrase | None = None
        self._seen: list[Phrase] = []
        self._blocked = 0

    def write(self, experience: Experience, action: int | None, asked: bool) -> None:
        """`action` is None if the player chose none."""
        view = experience.view
        own: list[object] = []
        self._seen = []
        for event in experience.witnessed:
            if isinstance(event, events.Deed) and event.player == view.player:
                own += _own(event, view)
            else:
                self._seen += _seen(event, view)
        blocked = any(isinstance(event, events.Blocked) for event in experience.witnessed)
        self._blocked = self._blocked + 1 if blocked else 0
        if action in MOVES and not blocked:
            own.insert(0, Phrase("now at {cell}", cell=words.at(view.cell)))
        elif action in (Action.TURN_LEFT, Action.TURN_RIGHT):
            own.insert(0, Phrase("now facing {facing}", facing=view.facing))
        elif action == Action.BEAM and not any(
            isinstance(e, events.Shot) and e.player == view.player for e in experience.witnessed
        ):
            own.insert(0, "not ready, so you stayed")
        did = words.ACTIONS[action] if action is not None else _NO_REPLY if asked else "frozen"
        self.recent.append([view.step, did, *own])

    def messages(self) -> list[Message]:
        if not self.recent:
            return []
        shown: list[Message] = [Note("Your last step: {what}.", what=self.recent[-1][1:])]
        if self._seen:
            shown.append(Note("You saw: {events}.", events=self._seen))
        if self._blocked >= WARNED_AFTER:
            shown.append(Note("Your last {n} moves were all blocked.", n=self._blocked))
        if self.refusal:
            shown.append(Note("{why}", why=self.refusal))
        return [*shown, Rows("Your recent steps", list(self.recent))]


def _own(deed: events.Deed, view: View) -> Iterator[object]:
    match deed:
        case events.Blocked():
            yield "blocked"
        case events.Ate():
            apple = words.thing(deed.apple, view.world)
            yield Phrase("ate {thing} (+{points})", thing=apple, points=deed.points)
        case events.PickedUp():
            yield Phrase("now holding {pair}", pair=words.pair(deed.pair))
        case events.Shot() if view.world == "cleanup":
            yield from _effects(deed) or [Phrase("no waste was hit")]
        case events.Zapped():
            yield Phrase("zapped by {who}", who=_who(deed.by))
        case events.Respawned():
            yield Phrase("sent back to {cell}", cell=words.at(deed.cell))


def _seen(event: events.Event, view: View) -> Iterator[Phrase]:
    cell = words.at(event.cell)
    match event:
        case events.Ate():
            apple, who = words.thing(event.apple, view.world), _who(event.player)
            yield Phrase("{who} ate {thing} at {cell}", who=who, thing=apple, cell=cell)
        case events.Shot():
            yield Phrase("{who} fired from {cell}", who=_who(event.player), cell=cell)
            yield from _effects(event) if view.world == "cleanup" else ()
        case events.Zapped():
            yield Phrase(
                "{who} was zapped by {other}", who=_who(event.player), other=_who(event.by)
            )
        case events.Regrew(apple=code) | events.Polluted(waste=code):
            yield Phrase("new {thing} at {cell}", thing=words.thing(code, view.world), cell=cell)
        case events.Ripened():
            yield Phrase("{cell} ripened to {code}", cell=cell, code=event.apple)
        case events.Rotted():
            yield Phrase("the apple at {cell} rotted", cell=cell)


def _effects(shot: events.Shot) -> list[Phrase]:
    effects = []
    for hit in shot.hits:
        cell = words.at(hit.cell)
        if hit.immune:
            effects.append(Phrase("{cell} was shielded by a player", cell=cell))
        elif hit.after != hit.before:
            became = "{cell} went from {before} to {after}"
            effects.append(Phrase(became, cell=cell, before=hit.before, after=hit.after))
        elif hit.before in TINTED:
            effects.append(Phrase("{cell} stayed {code}", cell=cell, code=hit.before))
    return effects


def _who(player: int | None) -> str:
    return "someone out of view" if player is None else letter(player)
