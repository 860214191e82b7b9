"""What must hold after a session, whatever failed during it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Decimal
from typing import Any

from benchmarks.logs import Logs, read_logs, seating
from benchmarks.studies import BASE_PAY, PER_POINT
from tests.support.server import Torbel


@dataclass
class Client:
    id: str
    # Of the server, or the proxy, that it connects to.
    port: int
    token: str = ""
    round: int = 0
    outcome: str | None = None
    # The ask's name and round, and the value sent.
    acknowledged: list[tuple[str, int, Any]] = field(default_factory=list)


def audit(torbel: Torbel, session: str, clients: list[Client], rounds: int) -> list[str]:
    """Each thing that is wrong, in words."""
    logs = read_logs(torbel, session)
    return [
        *_societies(torbel, session, clients),
        *_answers(logs, clients, rounds),
        *_people(torbel, session, logs, clients),
        *_tracebacks(torbel),
    ]


def _societies(torbel: Torbel, session: str, clients: list[Client]) -> Iterator[str]:
    ports = {client.token: client.port for client in clients}
    for tokens in seating(torbel, session):
        if {ports.get(token) for token in tokens} != set(ports.values()):
            yield "A society's people were not spread over both servers"
    for number, outcome, fault in torbel.sql(
        "SELECT s.number, l.outcome, l.fault FROM live_society s "
        "JOIN live_log l ON l.id = s.log_id WHERE s.session_id = ?",
        session,
    ):
        if outcome != "completed" or fault:
            yield f"Society {number} did not finish: {outcome!r} {fault}"


def _answers(logs: Logs, clients: list[Client], rounds: int) -> Iterator[str]:
    names = {client.token: client.id for client in clients}
    sent = Counter((client.id, *answer) for client in clients for answer in client.acknowledged)
    stored = Counter(
        (names.get(a.who, a.who), a.name, a.round, a.value)
        for a in logs.answers
        if a.source == "human"
    )
    yield from (f"Acknowledged and not stored: {answer}" for answer in sent - stored)
    yield from (f"Stored more often than acknowledged: {answer}" for answer in stored - sent)
    decided: dict[tuple[int, str], list[int]] = {}
    for a in logs.answers:
        who = names.get(a.who, a.who)
        if a.source not in ("human", "model", "platform"):
            where = f"Society {a.society}, round {a.round}"
            yield f"{where}: {who}'s {a.name} is a {a.source} {a.failure}".rstrip()
        if a.name == "contribution":
            decided.setdefault((a.society, who), []).append(a.round)
    for (society, who), played in decided.items():
        if played != list(range(1, rounds + 1)):
            yield f"Society {society}: {who} has {len(played)} decisions for {rounds} rounds"


def _people(torbel: Torbel, session: str, logs: Logs, clients: list[Client]) -> Iterator[str]:
    ledger = torbel.sql(
        "SELECT p.token, e.kind, e.amount FROM payments_ledgerentry e "
        "JOIN participants_participant p ON p.id = e.participant_id WHERE p.session_id = ?",
        session,
    )
    for client in clients:
        if client.outcome != "completed":
            yield f"{client.id} ended as {client.outcome}"
        if client.token in logs.absences:
            yield f"{client.id} was taken to be away"
        bonus = (logs.points[client.token] * PER_POINT).quantize(Decimal("0.01"), ROUND_CEILING)
        entered = sorted((kind, amount) for token, kind, amount in ledger if token == client.token)
        if entered != [("base", BASE_PAY), ("bonus", bonus)]:
            yield f"{client.id}'s points give a bonus of {bonus}, and the ledger has {entered}"


def _tracebacks(torbel: Torbel) -> Iterator[str]:
    for log in sorted(torbel.folder.glob("*.log")):
        before, found, after = log.read_text().partition("Traceback")
        if found:
            yield f"{log.name} has a traceback:\n{before[-200:]}{found}{after[:4000]}"
