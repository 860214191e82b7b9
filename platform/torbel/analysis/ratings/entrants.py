"""Who is who across sessions. A name stands for one agent only while its definition is the same."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from torbel.studies.design import Design
from torbel.studies.schema import HUMAN, BotAgent, LearnedAgent, ModelAgent

# How a model is reached and paid for has no bearing on how it plays.
_PLUMBING = {
    "base_url", "api_key_env", "attempts", "concurrency", "seconds", "input_price", "output_price",
    "quiz",
}  # fmt: skip


@dataclass(frozen=True)
class Entrant:
    name: str
    kind: str
    definition: str


class Entrants:
    """`names` gives, by session and the study's name for an agent, its name in the ratings."""

    def __init__(self, designs: Mapping[str, Design]) -> None:
        self.by_name: dict[str, Entrant] = {}
        self.names: dict[str, dict[str, str]] = defaultdict(dict)
        self.warnings: list[str] = []
        meanings: dict[str, dict[Entrant, list[str]]] = defaultdict(lambda: defaultdict(list))
        addresses: dict[Entrant, set[str | None]] = defaultdict(set)
        for session, design in designs.items():
            for name in (HUMAN, *design.agents_in_use):
                meanings[name][entrant := _entrant(design, name)].append(session)
                addresses[entrant].add(getattr(design.study.agents.get(name), "base_url", None))
        for name, found in meanings.items():
            labels = [f"{name}@{ids[0]}" for ids in found.values()] if len(found) > 1 else [name]
            if len(found) > 1:
                self.warnings.append(
                    f"The name {name} means different agents in different sessions. They are "
                    f"rated apart, as {', '.join(labels)}."
                )
            for label, (entrant, sessions) in zip(labels, found.items(), strict=True):
                self.by_name[label] = entrant
                for session in sessions:
                    self.names[session][name] = label
                if len(addresses[entrant]) > 1:
                    self.warnings.append(
                        f"{label} was served from several addresses, and is rated as one model."
                    )


def _entrant(design: Design, name: str) -> Entrant:
    if name == HUMAN:
        return Entrant(name, "person", "All people, as one group")
    agent = design.study.agents[name]
    keys = agent.model_dump(mode="json", exclude=_PLUMBING, exclude_defaults=True)
    if isinstance(agent, ModelAgent | BotAgent):
        what = keys.pop("model" if isinstance(agent, ModelAgent) else "bot")
    elif isinstance(agent, LearnedAgent):
        what = _policy(design, keys.pop("learned"))
    else:
        what, keys = agent.recorded, {"sha256": _digest(design.files[agent.recorded])}
    if partner := keys.get("rollouts", {}).get("partner"):
        keys["rollouts"]["partner"] = _policy(design, partner)
    if persona := keys.get("persona"):
        keys["persona"] = _digest(persona.encode())
    if table := keys.get("personas"):
        keys["personas"] = _digest(design.files[table])
    details = (f"{key} {value}" for key, value in keys.items())
    return Entrant(name, design.occupant(name).kind, ", ".join([what, *details]))


def _policy(design: Design, folder: str) -> str:
    """By what the folder held, wherever it was."""
    return f"{design.policies[folder].learner} {design.policies[folder].digest}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
