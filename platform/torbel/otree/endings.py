"""Whether agents that have stopped are at the end, or left early, or are held short of it."""

from collections.abc import Container, Sequence

from torbel.otree.agent import Agent
from torbel.otree.run import Run
from torbel.otree.seating import people_in


async def judge_endings(run: Run, agents: Sequence[Agent]) -> int | None:
    """Puts their states right. Returns the number of pages, if that could be learned."""
    stopped = [agent for agent in agents if agent.state in ("finished", "parked")]
    furthest = max((agent.last_page.index for agent in agents), default=0)
    pages, parked = None, {agent.last_page.index for agent in agents if agent.state == "parked"}
    if len(stopped) == len(agents) and not await _people_are_playing(run, parked):
        pages = await run.server.page_count(run.seating.session)
    for agent in stopped:
        last = agent.last_page
        if agent.state == "parked" and last.index < (pages or furthest):
            agent.state = "stuck"
        # A last page or two may well be for other roles, and for none of the agents.
        skipped_most = pages is not None and 2 * last.index <= pages
        short = last.index < furthest or last.app in run.seating.apps[:-1] or skipped_most
        if agent.state == "finished" and last.index and short:
            agent.state = "left"
    return pages


async def _people_are_playing(run: Run, parked: Container[int]) -> bool:
    """Asking for the number of pages could then crash one of theirs."""
    for person in await people_in(run.server, run.seating):
        at = run.any_page and await run.server.peek(person.code, run.any_page)
        if at and at.index and at.index not in parked:
            return True
    return False
