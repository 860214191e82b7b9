"""Rounds that each put one player out, and then the final."""

from torbel.engine import GameError, Note, Seat, Table, game
from torbel_experiments.island.bots import BOTS
from torbel_experiments.island.quiz import quiz
from torbel_experiments.island.settings import Settings
from torbel_experiments.island.state import Island, Round
from torbel_experiments.island.talk import pitches
from torbel_experiments.island.voting import jury_votes


@game(
    settings=Settings,
    instructions="instructions.md",
    shows_points=True,
    players=5,
    bots=BOTS,
    quiz=quiz,
    demo={
        "bots": ["orator_1", "orator_2", "orator_3", "orator_4"],
        "overrides": {"2": ["challenge", "pitches", "sidebars", "confessionals", "votes"]},
        "sidebar_messages": 2,
    },
)
async def island(table: Table, settings: Settings) -> None:
    state = Island(table, settings)
    for number in table.rounds(len(table.seats) - 1):
        began = list(state.active)
        state.round = Round(final=len(began) == 2)
        state.show_roster()
        if state.round.final:
            _record(state, began, winner=await _final(state))
            return
        for phase in settings.phases_of(number):
            await phase.play(state)
        if state.round.out is None:
            raise GameError(f"Round {number} put nobody out. Add votes, or call island.eliminate.")
        _record(state, began)


async def _final(state: Island) -> Seat:
    table = state.table
    table.tell(table.seats, Note("The final begins. The last two pitch, and the jury decides."))
    await pitches(state)
    winner = await jury_votes(state)
    [state.round.out] = state.others(winner)
    table.tell(table.seats, Note("{who} won the game.", who=winner))
    for seat in table.seats:
        table.pay(seat, int(seat == winner))
    return winner


def _record(state: Island, began: list[Seat], winner: Seat | None = None) -> None:
    played = state.round
    for seat in began:
        state.table.record(
            "island_rounds",
            **state.who(seat),
            final=int(played.final),
            active=len(began),
            votes=played.votes.get(seat, 0),
            immune=int(seat in played.immune),
            eliminated=int(seat == played.out),
            won=int(seat == winner),
            tie=int(played.tie),
        )
