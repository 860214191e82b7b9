"""Replies that came from another model than the one that the study names."""

from dataclasses import dataclass

from django.db.models import Count

from torbel.live.models import Session
from torbel.live.sessions import design_of


@dataclass(frozen=True)
class OtherModel:
    agent: str
    named: str
    served_by: str
    calls: int
    # Another server may call its models whatever it likes.
    own_server: bool

    def __str__(self) -> str:
        return (
            f"The agent {self.agent!r} names {self.named}, but {self.served_by} replied to "
            f"{self.calls:,} of its calls. Do not report those as {self.named}'s."
        )


def other_models(session: Session) -> list[OtherModel]:
    specs = design_of(session.pk).models
    served = session.calls.exclude(served_by="").values_list("agent", "served_by")
    return [
        OtherModel(agent, specs[agent].model, model, calls, bool(specs[agent].base_url))
        for agent, model, calls in served.annotate(calls=Count("pk")).order_by("agent", "served_by")
    ]
