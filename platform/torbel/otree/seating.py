"""Opening or joining an oTree session, and taking the agents' seats in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

from pydantic import BaseModel

from torbel.otree.errors import BridgeError
from torbel.otree.server import Server

_LABEL = "torbel_"


class Participant(BaseModel, frozen=True):
    id_in_session: int
    code: str
    label: str | None = None


class Seating(BaseModel):
    session: str
    config: str
    seats: int
    agents: list[Participant]
    apps: list[str] = []
    """In order, by their folders' names. Most have the same NAME_IN_URL."""
    links: dict[int, str] = {}
    """For people, by seat."""
    join_url: str | None = None
    """For people, where seats go to whoever comes first."""


@dataclass(frozen=True)
class Wanted:
    """A new session of `config`, or else the running `session`, or else the room's."""

    config: str | None
    session: str | None
    room: str | None
    seats: int | None
    humans: int
    human_seats: Sequence[int]
    params: Mapping[str, object]


async def choose_seats(server: Server, wanted: Wanted, kind: str) -> Seating:
    code = await _session(server, wanted)
    session = await server.api(f"get_session/{code}", participant_vars=[])
    everyone = sorted(map(Participant.model_validate, session["participants"]), key=_number)
    size = len(everyone)
    if wanted.seats not in (None, size):
        raise BridgeError(f"Session {code} has {size} seats.")
    config, apps = session["config_name"], session["config"]["app_sequence"]
    seating = Seating(session=code, config=config, seats=size, agents=[], apps=apps)
    if wanted.room or wanted.session:
        door = session["session_wide_url"]
        seating.agents = await _join(server, door, everyone, wanted.humans, kind)
        seating.join_url = session.get("room_url", door) if wanted.humans else None
        return seating
    # Spread out, so that people meet agents.
    kept = wanted.human_seats or [1 + n * size // wanted.humans for n in range(wanted.humans)]
    for number, participant in enumerate(everyone, 1):
        if number in kept:
            seating.links[number] = server.link(participant.code)
        else:
            seating.agents.append(_labelled(participant, f"{_LABEL}{kind}_{number}"))
    return seating


async def take_seats(server: Server, seating: Seating, agent: str) -> dict[str, str]:
    """Label the agents in oTree. Returns the defaults that are on record there, by participant."""
    route = f"get_session/{seating.session}"
    listed = (await server.api(route, participant_vars=["torbel_defaults"]))["participants"]
    for participant in seating.agents:
        await server.where(participant.code, participant.label or "")
        await server.api(f"participant_vars/{participant.code}", vars={"torbel_agent": agent})
    return {row["code"]: row.get("torbel_defaults", "") for row in listed}


async def people_in(server: Server, seating: Seating) -> list[Participant]:
    session = await server.api(f"get_session/{seating.session}", participant_vars=[])
    everyone = map(Participant.model_validate, session["participants"])
    return sorted((p for p in everyone if not _is_agent(p)), key=_number)


async def _join(
    server: Server, door: str, everyone: list[Participant], humans: int, kind: str
) -> list[Participant]:
    """People may be arriving, so oTree hands out the seats."""
    by_code, used = {p.code: p for p in everyone}, {p.label for p in everyone}
    labels = (label for n in count(1) if (label := f"{_LABEL}{kind}_{n}") not in used)
    agents = []
    for label in islice(labels, max(0, sum(not _is_agent(p) for p in everyone) - humans)):
        if not (code := await server.join(door, label)):
            break
        agents.append(_labelled(by_code[code], label))
    if not agents:
        raise BridgeError(f"None of the session's {len(everyone)} seats is free for an agent.")
    return agents


async def _session(server: Server, wanted: Wanted) -> str:
    room = _named("room", wanted.room, await server.api("rooms")) if wanted.room else {}
    if not wanted.config:
        if code := wanted.session or room["session_code"]:
            return str(code)
        raise BridgeError(f"Room {wanted.room} has no session. Open one with --config and --seats.")
    config = _named("session config", wanted.config, await server.api("session_configs"))
    if unknown := wanted.params.keys() - config.keys():
        known = ", ".join(config)
        raise BridgeError(f"{wanted.config} has no setting {min(unknown)!r}. It has: {known}.")
    made = await server.api(
        "sessions",
        session_config_name=wanted.config,
        num_participants=wanted.seats,
        room_name=wanted.room,
        modified_session_config_fields=wanted.params,
    )
    return str(made["code"])


def _named(what: str, name: str, listed: list[dict[str, Any]]) -> dict[str, Any]:
    by_name = {each["name"]: each for each in listed}
    if name not in by_name:
        raise BridgeError(f"oTree has no {what} {name!r}. It has: {', '.join(by_name) or 'none'}.")
    return by_name[name]


def _labelled(participant: Participant, label: str) -> Participant:
    return participant.model_copy(update={"label": label})


def _is_agent(participant: Participant) -> bool:
    return (participant.label or "").startswith(_LABEL)


def _number(participant: Participant) -> int:
    return participant.id_in_session
