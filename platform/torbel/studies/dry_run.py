"""Plays a design through in memory, to find mistakes before anyone's time or money is spent."""

from torbel.engine.answers import Submission
from torbel.engine.errors import GameError
from torbel.engine.events import Asked
from torbel.engine.simulation import Simulation
from torbel.engine.state import Ask
from torbel.engine.time_limit import people_waiting
from torbel.studies import names_in_code
from torbel.studies.afterwards.checking import sealed_treatments
from torbel.studies.design import Design
from torbel.studies.players import scripted
from torbel.studies.schema import policy_folders
from torbel_agents.prompts import prompt_for


def dry_run(design: Design) -> None:
    """Raises `GameError` for a recording's missing or invalid row, or a mistake in a game of the
    researcher's own. People, models and agents that use a learned policy answer at random."""
    untried = {
        name
        for name, cell in design.cells.items()
        if design.code or any(":" in part.game for part in cell) or _is_assisted(design, name)
    }
    with people_waiting(design.study.has_people):
        for number, name in enumerate(design.assignment(), 1):
            players = design.study.treatment(name).players
            if name in untried:
                untried.remove(name)
                played = play_through(design, name, number)
                Simulation(played.plan, played.log, played.state.texts)
                _check_assistants(design, name, played)
            elif any(players.get(agent) for agent in design.recordings):
                play_through(design, name, number)
        sealed_treatments(design)


def _is_assisted(design: Design, treatment: str) -> bool:
    return bool(design.study.treatment(treatment).assistants)


def _check_assistants(design: Design, treatment: str, played: Simulation) -> None:
    """One that never came into play would make the treatment a second control."""
    asks = [event for event in played.log if isinstance(event, Asked) and not event.aside]
    possible = {ask.name for ask in asks if not ask.race}
    parts = played.plan.parts
    # Some asks come only after certain answers.
    named = {name for part in parts for name in names_in_code.in_code(part.game)} | possible
    in_real_time = {ask.name for ask in asks} - possible
    for given in design.study.treatment(treatment).assistants:
        wanted = given.asks or ([] if possible else sorted(in_real_time))
        if wrong := [ask for ask in wanted if ask in in_real_time or ask not in named]:
            problem = f"In the treatment {treatment!r}, no assistant can help with {wrong[0]!r}."
            if wrong[0] in in_real_time:
                problem += " Assistants do not take part in chat or in play that has no turns."
            if possible:
                problem += f" It can with: {', '.join(sorted(possible))}."
            raise GameError(problem)


def play_through(design: Design, treatment: str, number: int) -> Simulation:
    society = Simulation(design.dry_plan(treatment, number))

    def answer(ask: Ask) -> Submission:
        occupant = ask.seated.occupant
        slow = design.policies and policy_folders(design.study.agents.get(occupant.agent))
        if occupant.kind in ("bot", "recording") and not slow:
            seat = society.state.seats[ask.event.seat]
            return scripted(design, society.plan, number, seat, ask, society.driver)
        if (model := design.models.get(ask.seated.occupant.agent)) and model.prompt:
            prompt_for(society.plan, society.state, ask, model)
        return society.at_random(ask)

    return society.finish(answer)
