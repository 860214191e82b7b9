"""The moves in solos' logs: whose turn they make it, and which can be lent to an empty seat."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from random import Random
from typing import TypeVar

from torbel.engine import GameError
from torbel.engine.answers import Submission
from torbel.engine.events import Occupant
from torbel.engine.sight import Sight
from torbel.engine.society import Plan
from torbel.engine.state import Ask
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Solo
from torbel.storage.logs import tail
from torbel.storage.models import Society
from torbel.studies.afterwards.moves import Move, StoredPlay, moves_in, plays_alone
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN

T = TypeVar("T")

_LENDERS_AT_ONCE = 200


def moves_of(solos: Iterable[Solo]) -> dict[str, Move]:
    moves: dict[str, Move] = {}
    for solo in solos:
        entries, texts = tail(solo.log_id, 0)
        moves |= moves_in((entry.event for entry in entries), texts, solo.seat)
    return moves


def plan_with(design: Design, society: Society, seat: int = 0, person: int | None = None) -> Plan:
    """For play before the group is known, with that participant in that seat."""
    lineup = design.lineup(society.treatment, society.number, [0] * society.people)
    for number, occupant in enumerate(lineup, 1):
        if occupant.kind == "person":
            lineup[number - 1] = Occupant(HUMAN, "person", person if number == seat else None)
    plan = design.plan(society.treatment, society.number, lineup)
    return dataclasses.replace(plan, rereading=society.rereading or ())


def mended_if_broken(design: Design, play: Callable[[Design], T]) -> T:
    """A game that fails gets a second try, on its files as they are now."""
    try:
        return play(design)
    except GameError:
        return play(design.as_in_folder)


def seats_in_turn(society: Society, version: int, finished: Sequence[Solo]) -> dict[int, Occupant]:
    """Those that can be played now, whether or not they are taken. Raises `GameError`."""
    is_sealed = society.treatment in design_of(society.session_id).sealed
    return _seats_in_turn(society, version, () if is_sealed else tuple(finished))


@lru_cache(maxsize=4096)
def _seats_in_turn(
    society: Society, version: int, finished: tuple[Solo, ...]
) -> dict[int, Occupant]:
    def find(design: Design) -> dict[int, Occupant]:
        plan = plan_with(design, society)
        if society.treatment in design.sealed:
            seats = plays_alone(plan)
        else:
            seats = StoredPlay(design, plan, society.number, moves_of(finished)).whose_turn()
        return {seat: plan.lineup[seat - 1] for seat in seats}

    return mended_if_broken(design_of(society.session_id, version), find)


def _as_worded_in(version: int, solo: Solo) -> Iterable[Move]:
    """Its moves. An amendment rewords a situation, and does not make it another."""
    own = moves_of([solo])
    if solo.version == version:
        return own.values()
    society, design = solo.society, design_of(solo.society.session_id, version)
    plan = plan_with(design, society, solo.seat, solo.participant_id)
    before = moves_of(Solo.objects.filter(pk__in=solo.after))
    game = StoredPlay(design, plan, society.number, before | own)
    game.finish(game.known_or_made_up)
    again = moves_in(Sight(solo.seat).of(game.log), game.state.texts, solo.seat)
    return [move for ask, move in again.items() if ask in own]


class Lenders:
    """Those who finished in one treatment of a session. Their logs are read in a drawn order, and
    only as far as they are needed. Nobody lends twice while another who has been read has not."""

    def __init__(self, session: str, treatment: str, version: int) -> None:
        self._session, self._treatment, self._version = session, treatment, version
        self._found: dict[tuple[bool, bytes], list[tuple[Solo, Move]]] = defaultdict(list)
        self._lent: Counter[tuple[int, str]] = Counter()

    @cached_property
    def _unread(self) -> Iterable[Solo]:
        ours = {"society__session": self._session, "society__treatment": self._treatment}
        solos = list(Solo.objects.filter(**ours, state=Solo.State.FINISHED))
        Random(design_of(self._session).seed_of("lenders")).shuffle(solos)
        return iter(solos)

    def lend(self, society: Society, ask: Ask, situation: bytes) -> Submission | None:
        """A person's seat gets a person's move, and a model's a model's."""
        key = ask.seated.occupant.kind == "person", situation
        while True:
            fitting = (
                (self._lent[solo.pk, move.answer.ask], solo, move)
                for solo, move in self._found[key]
                if solo.society_id != society.pk and move.fits(ask.event.seat)
            )
            best = min(fitting, key=lambda each: each[0], default=None)
            if (best and not best[0]) or not self._read_more():
                break
        if best is None:
            return None
        _, solo, move = best
        self._lent[solo.pk, move.answer.ask] += 1
        return move.lent(ask, solo.participant_id)

    def _read_more(self) -> bool:
        solos = list(islice(self._unread, _LENDERS_AT_ONCE))
        for solo in solos:
            for move in _as_worded_in(self._version, solo):
                self._found[solo.participant_id is not None, move.situation].append((solo, move))
        return bool(solos)
