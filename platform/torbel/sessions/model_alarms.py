"""Signs that a session's models did not play as named: another model replied, or calls failed."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q

from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session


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


def failing_agents(session: Session) -> list[str]:
    """The model agents that answered fewer than half of their asks."""
    asks = session.calls.exclude(ask="").values("agent", "log", "ask")
    balance: Counter[str] = Counter()
    for ask in asks.annotate(answers=Count("pk", filter=Q(failure=""))):
        balance[ask["agent"]] += 1 if ask["answers"] else -1
    return sorted(agent for agent, lead in balance.items() if lead < 0)
