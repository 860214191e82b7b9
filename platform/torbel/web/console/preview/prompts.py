"""What a model would be sent for the asks that are open on a previewed page."""

from dataclasses import dataclass

import msgspec

from torbel.engine.events import Place
from torbel.engine.fields import Continue, Hold
from torbel.engine.state import Ask
from torbel.engine.view import ask_view
from torbel.history.seats import present_state
from torbel.sessions.lifecycle import plan_of
from torbel.sessions.models import Participant
from torbel.studies.design import Design
from torbel.studies.preview import replaced_models
from torbel.studies.schema import ModelAgent
from torbel_agents.calls import Call
from torbel_agents.prompts import prompt_for

ANY_MODEL = ModelAgent(model="openai-chat:any")


@dataclass
class Prompted:
    name: str
    place: Place
    aside: bool
    call: Call

    @property
    def schema(self) -> str:
        return schema_of(self.call)


def schema_of(call: Call) -> str:
    return msgspec.json.format(msgspec.json.encode(call.schema).decode())


def models_of(preview: Design) -> dict[str, ModelAgent]:
    return replaced_models(preview) or {"defaults": ANY_MODEL}


def prompts_for(preview: Design, participant: Participant, agent: ModelAgent) -> list[Prompted]:
    """Raises `GameError` if the game no longer loads, and `ModelUnavailable`."""
    if (society := participant.society) is None:
        return []
    from torbel_agents.unsent import first_call  # Slow to import.

    plan = plan_of(preview, society)
    with present_state(society) as state:
        asks = [
            (ask.event, prompt_for(plan, state, ask, agent), ask_view(ask).field)
            for ask in state.open.values()
            if ask.seated.occupant.participant == participant.pk and suits_a_model(ask)
        ]
    return [
        Prompted(ask.name, ask.place, ask.aside, first_call(agent, prompt, field, preview.media))
        for ask, prompt, field in asks
    ]


def suits_a_model(ask: Ask) -> bool:
    """Only people are held, turn pages and guess who was a program."""
    event = ask.event
    return not (event.aside and (isinstance(event.field, Hold | Continue) or event.name == "guess"))
