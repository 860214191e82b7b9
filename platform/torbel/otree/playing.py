"""An agent's way from its first page to its last."""

from torbel.otree.agent import Agent, Origin, State
from torbel.otree.answering import Answering
from torbel.otree.errors import Unplayable
from torbel.otree.live import play_live
from torbel.otree.pages import Page


async def play(agent: Agent) -> None:
    run = agent.run
    while True:
        try:
            agent.address = await run.server.where(agent.who.code)
            if not agent.address.index:
                agent.become("finished")
                return
            run.any_page = agent.last_page = agent.address
            agent.become("playing")
            if isinstance(page := await run.server.get(agent.address), Page):
                await _play_page(agent, page)
        except Unplayable as problem:
            run.report(agent.address, str(problem), "An agent is stuck at")
            await _stay(agent, "stuck")
            await agent.mark_default()
            agent.record(Origin("skipped", "nothing", "unplayable"), {}, "too_late")


async def _play_page(agent: Agent, page: Page) -> None:
    run = agent.run
    is_live = bool(page.live_path) or page.has_trials
    kind = "wait" if page.is_wait else "live" if is_live else "page"
    run.records.add_row("pages", agent.where | {"kind": kind, "text": page.text})
    if page.has_chat:
        run.warn(f"{agent.page_name} has a chat box, which agents neither read nor write in.")
    if page.is_wait:
        await _wait(agent, page)
    elif is_live:
        await _live(agent, page)
    elif page.form.scripted:
        await _scripted(agent, page)
    elif not page.is_dead_end or page.deadline is not None:
        await Answering(agent, page).answer()
    else:
        await _dead_end(agent, page)


async def _scripted(agent: Agent, page: Page) -> None:
    """What the page's JavaScript would have put in is no choice of the agent's."""
    problem = f"JavaScript fills in {', '.join(page.form.scripted)}, and agents run none."
    if not (page.form.controls or agent.run.has_people):
        raise Unplayable(problem)
    agent.run.report(agent.address, problem, "The agents send marked defaults from")
    answering = Answering(agent, page)
    await (answering.answer() if page.form.controls else answering.skip("script"))


async def _dead_end(agent: Agent, page: Page) -> None:
    """Only oTree's exports say how many pages there are, and play is no time to ask for one."""
    run, address = agent.run, agent.address
    agent.remember("page", text=page.text)
    if address.index == 1 or address.app in run.seating.apps[:-1]:
        run.warn(f"{agent.page_name} has no button, and is not the last page. {run.advice}")
        await _stay(agent, "stuck")
    else:
        run.warn(
            f"{agent.page_name} has no button, so the agents stop there. If you advance "
            "people from it by hand, run or --resume with a long --patience."
        )
        await _stay(agent, "parked")


async def _wait(agent: Agent, page: Page) -> None:
    """Each look also counts as being present, where groups form by arrival time."""
    agent.remember("page", text=page.text)
    agent.become("waiting")
    while isinstance(await agent.run.server.get(agent.address), Page):
        await agent.pause()


async def _live(agent: Agent, page: Page) -> None:
    answering = Answering(agent, page)
    try:
        is_played = await play_live(agent, page)
    except Unplayable as problem:
        if not agent.run.has_people:
            raise
        agent.run.report(agent.address, str(problem), "The agents make no moves at")
        await answering.skip("unplayable")
        return
    if is_played:
        await answering.answer()
    elif not await agent.has_left():
        await answering.time_out()


async def _stay(agent: Agent, state: State) -> None:
    agent.become(state)
    while not await agent.has_left():
        await agent.pause()
