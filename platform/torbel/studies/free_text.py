"""Whose free text may name a person, and so is kept off pages that are passed around."""

from torbel.studies.design import Design
from torbel.studies.schema import LearnedAgent, RecordedAgent


def may_hold_peoples_words(design: Design, treatment: str) -> bool:
    """Recordings and ancestors come from earlier play, which may have been people's. A learned
    policy may repeat words that it was trained on."""
    agents = design.study.agents.values()
    return bool(
        design.study.treatment(treatment).people
        or any(isinstance(agent, LearnedAgent | RecordedAgent) for agent in agents)
        or any(part.settings.get("ancestors") for part in design.cells[treatment])
    )
