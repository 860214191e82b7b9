"""Plays a design through in memory, to find mistakes before anyone's time or money is spent."""

from torbel.engine import answers
from torbel.engine.answers import Submission
from torbel.engine.game import random_bot
from torbel.engine.simulation import Simulation
from torbel.engine.state import Ask
from torbel.engine.time_limit import people_waiting
from torbel.studies.design import Design
from torbel.studies.players import scripted


def dry_run(design: Design) -> None:
    """Raises `GameError` for a recording's missing or invalid row, or a mistake in a game of the
    researcher's own. People and models answer at random."""
    untried = {
        name
        for name, cell in design.cells.items()
        if design.code or any(":" in part.game for part in cell)
    }
    with people_waiting(design.study.has_people):
        for number, name in enumerate(design.assignment(), 1):
            players = design.study.treatment(name).players
            if name in untried:
                untried.remove(name)
                played = _play(design, name, number)
                Simulation(played.plan, played.log, played.state.texts)
            elif any(players.get(agent) for agent in design.recordings):
                _play(design, name, number)


def _play(design: Design, treatment: str, number: int) -> Simulation:
    society = Simulation(design.dry_plan(treatment, number))

    def answer(ask: Ask) -> Submission:
        if ask.seated.occupant.kind in ("bot", "recording"):
            seat = society.state.seats[ask.event.seat]
            return scripted(design, society.plan, number, seat, ask, society.driver)
        return answers.by_bot(ask, random_bot, society.plan.seed)

    return society.finish(answer)
