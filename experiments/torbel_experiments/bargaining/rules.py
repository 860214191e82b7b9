from collections.abc import Sequence
from functools import partial
from random import Random

from torbel.engine import Continue, Question, Seat, Table, game, open_floor
from torbel.engine.values import Decision
from torbel_experiments.bargaining import news
from torbel_experiments.bargaining.bots import BOTS
from torbel_experiments.bargaining.negotiation import SIDES, Negotiation
from torbel_experiments.bargaining.questions import Answer, move_question, selection_question
from torbel_experiments.bargaining.quiz import quiz
from torbel_experiments.bargaining.reading import read_offers
from torbel_experiments.bargaining.records import record
from torbel_experiments.bargaining.rollouts import plan_move
from torbel_experiments.bargaining.scenarios import Scenario, valid_scenarios
from torbel_experiments.bargaining.settings import Settings
from torbel_experiments.bargaining.splits import Counts, counts_in, rest
from torbel_experiments.bargaining.talk import MISSED, Move, Talk

# The pool is worth 10 points to each side.
_EVEN_SPLIT = 5


@game(
    settings=Settings,
    instructions="instructions.md",
    tells_codes=True,
    title="Deal or no deal",
    players=4,
    shows_points=True,
    bots=BOTS,
    quiz=quiz,
    planners={"move": plan_move},
    demo={"negotiations": 3, "partners": "new", "offers": True, "bots": list(BOTS)},
)
async def bargaining(table: Table, settings: Settings) -> None:
    if settings.partners == "same":
        await table.in_groups(table.groups(2), partial(_series, settings))
    else:
        await _series(settings, table)


async def _series(settings: Settings, table: Table) -> None:
    """All the negotiations of the seats at this table, who meet each other in turn."""
    seats = table.random.sample(table.seats, len(table.seats))
    deck = _deck(settings, table.random)
    unread: list[Negotiation] = []

    async def play(number: int, branch: Table) -> None:
        negotiate = partial(_negotiate, settings, deck[number - 1])
        played = await branch.in_groups(_round_robin(seats, number), negotiate)
        unread.extend(filter(None, played if settings.offer_reader else []))

    for number in table.rounds(settings.negotiations):
        # The reader works on one round's talks while the next round is played.
        readings = [partial(_read, negotiation) for negotiation in unread]
        unread.clear()
        await table.parallel(partial(play, number), *readings)
    await table.parallel(*(partial(_read, negotiation) for negotiation in unread))


def _deck(settings: Settings, random: Random) -> list[Scenario]:
    scenarios = settings.scenarios.rows if settings.scenarios else valid_scenarios()
    return random.sample(scenarios, settings.negotiations)


def _round_robin(seats: Sequence[Seat], number: int) -> list[list[Seat]]:
    """The circle method: the first seat stays, and the others move round by one each time."""
    first, *others = seats
    shift = number % len(others)
    circle = [first, *others[shift:], *others[:shift]]
    return sorted(sorted([circle[n], circle[-1 - n]]) for n in range(len(circle) // 2))


async def _read(negotiation: Negotiation, _: Table) -> None:
    record(negotiation, await read_offers(negotiation))


async def _negotiate(settings: Settings, scenario: Scenario, table: Table) -> Negotiation | None:
    if _deserted(table):
        _call_off(table)
        return None
    talk = Talk(scenario.pool, settings.max_turns, settings.no_deal_after)
    seats, values = table.random.sample(table.seats, 2), table.random.sample(scenario.values, 2)
    negotiation = Negotiation(table, settings, seats, values, talk)
    news.tell_start(negotiation)
    negotiation.ending = await (_take_turns if settings.turns else _talk_freely)(negotiation)
    news.tell_ending(negotiation)

    last = talk.moves[-1]
    if last.action == "accept" and last.take:
        negotiation.takes = {last.side: last.take, 1 - last.side: rest(talk.pool, last.take)}
    elif last.action != "no_deal" and not _deserted(table):
        await _select(negotiation)

    if negotiation.outcome == "unfinished" and _deserted(table):
        _call_off(table)
    else:
        for side, seat in enumerate(seats):
            table.pay(seat, negotiation.score(side) + negotiation.bonus(side))
        news.tell_result(negotiation)
    if not settings.offer_reader:
        record(negotiation)
    # With hidden seats, to be kept waiting here would show that the partner is a person.
    if table.place.round < settings.negotiations and not (table.stage.paced or _deserted(table)):
        people = [seat for seat in table.seats if table.occupant(seat).kind == "person"]
        await table.ask_all("next", Question(Continue("Next negotiation"), aside=True), people)
    return negotiation


def _deserted(table: Table) -> bool:
    return any(map(table.absent, table.seats))


def _call_off(table: Table) -> None:
    """Nobody is kept talking to an empty seat, or scores 0 for it."""
    for seat in table.seats:
        if table.absent(seat):
            table.pay(seat, 0)
        else:
            news.tell_partner_left(table, seat)
            table.excuse(seat, _EVEN_SPLIT)


async def _take_turns(negotiation: Negotiation) -> str:
    table, talk = negotiation.table, negotiation.talk
    while not talk.ending:
        side = len(talk.moves) % 2
        seat = negotiation.seats[side]
        answer = await table.ask(seat, "move", move_question(negotiation, side))
        missed = table.decision(seat, "move").defaulted
        _make(
            negotiation, Move(side, MISSED) if missed else _move(side, answer, talk.offered(side))
        )
        if _deserted(table) and not talk.ending:
            return "silence"
    return talk.ending


async def _talk_freely(negotiation: Negotiation) -> str:
    table, talk, seats = negotiation.table, negotiation.talk, negotiation.seats
    # For each side that has been asked and not heard: the offer that its ask showed, and its
    # decision before that ask. A newer decision can then only be a time-out or a failure.
    unheard: dict[int, tuple[Counts | None, Decision | None]] = {}

    def latest(side: int) -> Decision | None:
        return table.stage.decisions.get((seats[side], "move"))

    def question(seat: Seat) -> Question[Answer]:
        side = seats.index(seat)
        unheard[side] = talk.offered(side), latest(side)
        return move_question(negotiation, side)

    def note_lapses() -> None:
        for side, (_, before) in sorted(unheard.items()):
            if latest(side) != before and not negotiation.is_silent(side):
                del unheard[side]
                _make(negotiation, Move(side, MISSED))

    def hear(seat: Seat, answer: Answer) -> bool:
        side = seats.index(seat)
        offered, _ = unheard.pop(side)
        note_lapses()
        move = _move(side, answer, offered)
        if negotiation.is_silent(side):
            accepts = move.take is not None and move.take == talk.offered(side)
            if not (accepts or move.action in ("end", "no_deal")):
                return False
            move = move._replace(words="")
        _make(negotiation, move)
        return True

    def over() -> bool:
        return bool(talk.ending) or _deserted(table) or all(map(negotiation.is_silent, SIDES))

    # With offers, one more answer, to accept with.
    most = talk.max_turns // 2 + negotiation.settings.offers
    await open_floor(table, "move", question, hear, most, over)
    if talk.ending:
        return talk.ending
    note_lapses()
    if _deserted(table):
        return "silence"
    lapsed = {move.side for move in talk.moves if move.action == MISSED}
    spoke = {move.side for move in talk.moves if move.action != MISSED}
    # A person who has had their say may let the clock run out. An agent that lapses has failed.
    done = {side for side in spoke if table.occupant(seats[side]).kind == "person"}
    return "silence" if lapsed - done else "time" if lapsed else "cap"


def _move(side: int, answer: Answer, offered: Counts | None) -> Move:
    action = answer["action"]
    take = counts_in(answer) if action == "offer" else offered if action == "accept" else None
    return Move(side, action, take, answer["message"])


def _make(negotiation: Negotiation, move: Move) -> None:
    negotiation.decisions.append(negotiation.table.decision(negotiation.seats[move.side], "move"))
    news.tell_move(negotiation, negotiation.talk.add(move))


async def _select(negotiation: Negotiation) -> None:
    table, seats = negotiation.table, negotiation.seats
    entries = await table.ask_all(
        "selection", lambda seat: selection_question(negotiation, seats.index(seat))
    )
    for side in SIDES:
        negotiation.selections[side] = table.decision(seats[side], "selection")
        if not negotiation.selections[side].defaulted:
            negotiation.takes[side] = counts_in(entries[seats[side]])
