"""What every game must do. An author's whole test can be `check_game(my_game)`."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from random import Random
from typing import Any

import msgspec

from torbel.engine import answers, events
from torbel.engine.answers import Submission
from torbel.engine.errors import GameError
from torbel.engine.events import Answered, Event
from torbel.engine.game import Game
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.society import Plan
from torbel.engine.state import Ask, State
from torbel.engine.values import decode
from torbel.engine.view import ask_view, view_for, view_of

_SEEDS = 3
_SEEDS_FOR_LENGTHS = 8
_SEALED_ANSWERS = 12
_LONGEST_LOG = 200_000
# Any shorter, and a text could turn up by chance.
_SHORTEST_TEXT = 12
# Loads the game in a fresh interpreter, where sets and hashes have another order.
_REPLAY = """\
import runpy, sys
from torbel.engine.conformance import replay_from_input
sys.path.insert(0, sys.argv[2])
replay_from_input(runpy.run_path(sys.argv[1]))
"""


class _Job(msgspec.Struct):
    game: str
    players: int
    settings: dict[str, Any]
    files: dict[str, bytes]
    seed: str
    log: list[Event]
    texts: dict[str, str]


def check_game(
    game: Game[Any],
    players: int | None = None,
    files: Mapping[str, bytes] | None = None,
    **settings: Any,
) -> None:
    """Raise `GameError` unless, with these settings (and the files that they name):

    - random play ends, and so does play in which every ask times out;
    - each bot gives valid answers;
    - another process replays the log exactly;
    - a sealed answer changes no other seat's view before the reveal;
    - nothing from a talk with an assistant, and no line marked private, reaches anyone else;
    - no announced number of rounds or plays is drawn by lot;
    - players' text stays out of the log, where it could not be erased.
    """
    seats = players or game.players

    def plan(seed: int, bots: list[str]) -> Plan:
        return plan_for(game, bots, settings, seed, files)

    for seed in range(_SEEDS):
        played = _play_at_random(plan(seed, ["random"] * seats))
        _check_text_is_apart(played)
        _check_privacy(played)
    check_lengths(played.plan)
    for name in game.bots:
        society = Simulation(plan(0, [name] * seats))
        society.finish(society.by_bot, _LONGEST_LOG)
    _check_replay(game, played, dict(files or {}))
    _check_sealed_answers(played)


def check_lengths(plan: Plan) -> None:
    """Every ask times out, so that only the seed can make a length vary, and no player's choice."""
    announced: dict[str, set[frozenset[int]]] = {"rounds": set(), "plays": set()}
    for seed in range(_SEEDS_FOR_LENGTHS):
        society = Simulation(replace(plan, seed=str(seed)))
        society.finish(lambda ask: answers.defaulted(ask, "timeout"), _LONGEST_LOG)
        places = {e.place for e in society.log if isinstance(e, events.Asked | events.Told)}
        for name, lengths in announced.items():
            lengths.add(frozenset(getattr(place, name) for place in places) - {0})
    for name, lengths in announced.items():
        if len(lengths - {frozenset()}) > 1:
            raise GameError(
                f"The number of {name} varies with the seed, and every player is told it. Use "
                f"table.{name}(n, announce=False), or table.rounds(continue_with=...)."
            )


def _play_at_random(plan: Plan) -> Simulation:
    """Random answers in a random order, with a few time-outs among them."""
    society, random = Simulation(plan), Random(plan.seed)

    def answer(_: Ask) -> Submission:
        ask = random.choice(list(society.state.open.values()))
        if random.random() < 0.05:
            return answers.defaulted(ask, "timeout")
        return society.at_random(ask)

    return society.finish(answer, _LONGEST_LOG)


def _check_text_is_apart(played: Simulation) -> None:
    texts = [text for text in played.state.texts.values() if len(text) > _SHORTEST_TEXT][:50]
    for event in played.log:
        logged = events.dump(event)
        if any(text in logged for text in texts):
            raise GameError(
                "A player's text was copied into the log, where it cannot be erased. Pass it on "
                f"whole, as in Said(seat, text), and never inside an f-string:\n  {logged}"
            )


def _check_privacy(played: Simulation) -> None:
    """Looks for each private text in all that each seat's page or prompt was made from."""
    if not (audiences := _private_texts(played)):
        return
    state = State(played.plan.language)
    state.texts.update(played.state.texts)
    for event in played.log:
        # What a seat has seen only grows, but for a pin that is replaced or a player who leaves.
        is_guest = isinstance(event, events.Seated) and event.role
        if isinstance(event, events.Seated | events.Began | events.Ended) and not is_guest:
            _check_views(state, state.seats, audiences)
        state.apply(event)
        if isinstance(event, events.Told) and event.pin and "$text" in events.dump(event):
            _check_views(state, event.audience, audiences)


def _private_texts(played: Simulation) -> dict[str, set[int]]:
    """Each with the seats that may see it."""
    seats, texts = played.state.seats, played.state.texts
    audiences: dict[str, set[int]] = {}
    for event in played.log:
        message = event.message if isinstance(event, events.Told) else {}
        if not (message.get("assistant") or message.get("private")):
            continue
        words = decode(message["words"], texts)
        if isinstance(event, events.Told) and len(words) > _SHORTEST_TEXT:
            audience = audiences.setdefault(f'{words}"', set())
            audience.update(event.audience)
            for number, seat in seats.items():
                own = seat.seated.role == message.get("assistant")
                hears = own or (seat.seated.sees_history and not message.get("assistant"))
                if hears and not audience.isdisjoint(seat.seated.serves):
                    audience.add(number)
    return audiences


def _check_views(state: State, seats: Iterable[int], audiences: Mapping[str, set[int]]) -> None:
    for number in seats:
        seat = state.seats[number]
        seen = [view_of(state, number), *map(ask_view, seat.asks)]
        seen += [view_for(state, ask) for ask in seat.asks[-1:]]
        text = msgspec.json.encode(seen).decode().replace('\\"', '"')
        for words, audience in audiences.items():
            if number not in audience and words in text:
                only = " and ".join(map(str, sorted(audience)))
                raise GameError(f"A private message for seats {only} reached seat {number}.")


def _check_replay(game: Game[Any], played: Simulation, files: dict[str, bytes]) -> None:
    plan = played.plan
    settings = plan.parts[0].settings.model_dump(mode="json")
    job = _Job(
        game.name, len(plan.lineup), settings, files, plan.seed, played.log, played.state.texts
    )
    for hash_seed in ("1", "2"):
        done = subprocess.run(
            [sys.executable, "-c", _REPLAY, game.source, game.source.parent],
            input=msgspec.json.encode(job),
            capture_output=True,
            env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        if done.returncode:
            raise GameError(done.stderr.decode(errors="replace").strip())


def replay_from_input(module: dict[str, Any]) -> None:
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=_Job)
    game = next(g for g in module.values() if isinstance(g, Game) and g.name == job.game)
    plan = plan_for(game, ["random"] * job.players, job.settings, job.seed, job.files)
    try:
        replayed = Simulation(plan, job.log, job.texts)
    except GameError as error:
        sys.exit(str(error))
    if len(replayed.log) != len(job.log):
        sys.exit("The game does not replay: in another process it went on past its end.")


def _check_sealed_answers(played: Simulation) -> None:
    sealed = list(_sealed_answers(played))
    for position in Random(0).sample(sealed, min(len(sealed), _SEALED_ANSWERS)):
        answer = played.log[position]
        assert isinstance(answer, Answered)
        views = set()
        for seed in ("a", "b", "c"):
            society = Simulation(played.plan, played.log[:position], played.state.texts)
            ask = society.state.open[answer.ask]
            others = [rival.event.seat for rival in _rivals(society, ask)]
            society.submit(society.at_random(ask, seed))
            views.add(msgspec.json.encode([view_of(society.state, seat) for seat in others]))
        if len(views) > 1:
            raise GameError(
                f"Seat {ask.event.seat}'s answer to {ask.event.name!r} changed what others saw "
                "while they were still answering the same question."
            )


def _sealed_answers(played: Simulation) -> Iterator[int]:
    """The positions of answers that were given while others still had the same ask open."""
    society = Simulation(played.plan, texts=played.state.texts)
    for position, event in enumerate(played.log):
        if isinstance(event, Answered):
            if _rivals(society, society.state.open[event.ask]):
                yield position
            society.submit(Submission(event))


def _rivals(society: Simulation, ask: Ask) -> list[Ask]:
    """Others who have the same ask open in the same round. A chat is not sealed."""
    mine = ask.event
    return [
        other
        for other in society.state.open.values()
        if not (mine.race or mine.timer)
        and other.event.seat != mine.seat
        and (other.event.name, other.event.place) == (mine.name, mine.place)
    ]
