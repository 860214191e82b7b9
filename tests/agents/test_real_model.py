import asyncio

from torbel.engine import answers
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.view import view_of
from torbel_agents import player
from torbel_agents.prompts import build_prompt
from torbel_agents.spec import ModelSpec
from torbel_experiments.donor import donor


async def test_a_tiny_model_plays_the_donor_game_on_a_tight_budget(local_model, calls):
    spec = ModelSpec(model="openai-chat:smollm2", base_url=local_model, max_tokens=100)
    await player.check(spec, calls.log)
    settings = {"generations": 1, "rounds": 2, "plays": 3}
    simulation = Simulation(plan_for(donor, ["model"] * 4, settings))
    answered = {"strategy": [], "donation": []}

    async def play(ask):
        view = view_of(simulation.state, ask.event.seat)
        [shown] = view.asks
        prompt = build_prompt(view, shown, spec, donor.memory)
        reply = await player.answer(
            spec, prompt, shown.field, seconds=None, log=calls.log, permit=lambda: asyncio.sleep(0)
        )
        answered[shown.name].append(not reply.failure)
        if reply.failure:
            return answers.defaulted(ask, "model_failure", failure=reply.failure)
        return answers.chosen(ask, reply.value, "model")

    while simulation.state.outcome is None:
        for submission in await asyncio.gather(*map(play, simulation.state.open.values())):
            simulation.submit(submission)
    await player.close()
    assert len(answered["donation"]) == 12
    assert sum(answered["donation"]) >= 11
    assert sum(answered["strategy"]) >= 3
    assert all(0 < call.output_tokens <= 100 and call.cost is None for call in calls)
