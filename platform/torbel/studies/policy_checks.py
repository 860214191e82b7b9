"""Whether a study's learned policies can do what it asks of them."""

from collections.abc import Iterator

from torbel.studies.design import Design
from torbel.studies.learners import find_learner
from torbel.studies.policies import misfit
from torbel.studies.schema import LearnedAgent, Treatment, policy_folders

Found = Iterator[tuple[str, str]]


def policy_problems(design: Design) -> Found:
    for treatment in design.study.treatments if design.policies else ():
        parts = design.plan(treatment.name, 1, ()).parts
        settings = [each for part in parts for each in part.settings.agents().items()]
        players = [name for key, name in settings if key == "replacement" or ".invaders." in key]
        guests = [
            name for key, name in settings if key != "replacement" and ".invaders." not in key
        ]
        for name in (*guests, *(given.agent for given in treatment.assistants)):
            if isinstance(design.study.agents[name], LearnedAgent):
                yield (
                    f"agents.{name}",
                    "A learned policy only plays. It cannot assist, or be a guest",
                )
        substitute = design.study.substitute(treatment) if treatment.people else None
        used = {*treatment.cast, *players, *guests, substitute}
        for name in filter(used.__contains__, design.study.agents):
            yield from agent_problems(design, treatment, name)


def agent_problems(design: Design, treatment: Treatment, name: str) -> Found:
    agent = design.study.agents[name]
    folders = policy_folders(agent)
    parts = [part for part in design.plan(treatment.name, 1, ()).parts if part.game.scored]
    for key, folder in folders.items():
        where, learner = f"agents.{name}.{key}", find_learner(design.policies[folder].learner)
        if design.is_apart(treatment.name):
            yield where, 'A learned policy cannot be matched afterwards. Use match = "live"'
        plans = key != "learned" or (getattr(agent, "rollouts", None) and len(folders) == 1)
        if plans and not learner.plans:
            yield f"agents.{name}.rollouts", f"The policy in {folder} cannot plan ahead"
        # A partner is left out of the games that it does not know.
        known = [part for part in parts if part.game.name in learner.games]
        for part in parts if key == "learned" else known or parts:
            card, _ = design.files_of(folder)
            if problem := misfit(learner, card, part.game, part.settings, design.study.language):
                yield where, problem[0].upper() + problem[1:]
