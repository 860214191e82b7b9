"""What must hold after a session, whatever failed during it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Decimal
from pathlib import Path
from typing import Any

from benchmarks.fault_studies import Study
from benchmarks.logs import Answer, Logs, read_logs
from benchmarks.studies import BASE_PAY, PER_POINT
from tests.support.server import Torbel
from torbel.rehearsal.stand_in.submission import Submission


@dataclass
class Client:
    submission: Submission
    token: str = ""
    outcome: str | None = None
    # The ask's name and round, and the value sent.
    acknowledged: list[tuple[str, int, Any]] = field(default_factory=list)


@dataclass
class Evidence:
    """Of one session: what its clients and the recruiter saw, beside what is stored."""

    study: Study
    clients: list[Client]
    logs: Logs
    # The number, outcome and fault of each society that anyone was given to.
    societies: list[tuple[int, str, str]]
    # The token, kind and amount of each entry, and of each transfer that counts as paid.
    ledger: list[tuple[str, str, Decimal]]
    paid: list[tuple[str, str, Decimal]]
    # From the recruiter, by token.
    received: dict[str, Decimal]


def gather(torbel: Torbel, study: Study, session: str, clients: list[Client]) -> Evidence:
    def money(table: str, condition: str = "TRUE") -> list[tuple[str, str, Decimal]]:
        rows = torbel.sql(
            f"SELECT p.token, e.kind, e.amount FROM {table} e JOIN participants_participant p "
            f"ON p.id = e.participant_id WHERE p.session_id = ? AND {condition}",
            session,
        )
        return [(token, kind, Decimal(str(amount))) for token, kind, amount in rows]

    societies = torbel.sql(
        "SELECT s.number, l.outcome, l.fault FROM live_society s JOIN live_log l "
        "ON l.id = s.log_id WHERE s.id IN "
        "(SELECT society_id FROM participants_participant WHERE session_id = ?)",
        session,
    )
    return Evidence(
        study,
        clients,
        read_logs(torbel, session),
        societies,
        money("payments_ledgerentry"),
        money("payments_transfer", "e.state = 'paid'"),
        {client.token: Decimal(client.submission.received) / 100 for client in clients},
    )


def audit(evidence: Evidence) -> list[str]:
    """Each thing that is wrong, in words."""
    checks = (_nothing_lost, _nothing_made_up, _nobody_stranded, _paid_once)
    return [f"{evidence.study.name}: {wrong}" for check in checks for wrong in check(evidence)]


def _nothing_lost(evidence: Evidence) -> Iterator[str]:
    def counted(answers: list[Answer]) -> Counter[tuple[object, ...]]:
        return Counter((a.who, a.name, a.round, a.value) for a in answers if a.source == "human")

    sent = Counter[tuple[object, ...]](
        (client.token, *answer) for client in evidence.clients for answer in client.acknowledged
    )
    answers = evidence.logs.answers
    if evidence.study.afterwards:
        # A decision is in its solo's log, and again in its group's.
        matched = counted([a for a in answers if a.society])
        decisions = Counter({a: n for a, n in sent.items() if a[1] in ("send", "return")})
        yield from (f"Not matched once: {a}" for a in (decisions - matched) + (matched - decisions))
        answers = [a for a in answers if not a.society]
    stored = counted(answers)
    yield from (f"Acknowledged and not stored: {answer}" for answer in sent - stored)
    yield from (f"Stored more often than acknowledged: {answer}" for answer in stored - sent)


def _nothing_made_up(evidence: Evidence) -> Iterator[str]:
    decided: dict[tuple[int, str], list[int]] = {}
    for a in evidence.logs.answers:
        if a.source not in ("human", "model", "platform"):
            where = f"Society {a.society}, round {a.round}"
            yield f"{where}: {a.who}'s {a.name} is a {a.source} {a.failure}".rstrip()
        if a.name == "contribution":
            decided.setdefault((a.society, a.who), []).append(a.round)
    rounds = evidence.study.rounds
    for (society, who), played in decided.items():
        if played != list(range(1, rounds + 1)):
            yield f"Society {society}: {who} has {len(played)} decisions for {rounds} rounds"


def _nobody_stranded(evidence: Evidence) -> Iterator[str]:
    for number, outcome, fault in evidence.societies:
        if outcome != "completed" or fault:
            yield f"Society {number} did not finish: {outcome!r} {fault}"
    for client in evidence.clients:
        if client.outcome != "completed":
            yield f"{client.token} ended as {client.outcome}"
        if client.token in evidence.logs.absences:
            yield f"{client.token} was taken to be away"


def _paid_once(evidence: Evidence) -> Iterator[str]:
    for token, received in evidence.received.items():
        bonus = (evidence.logs.points[token] * PER_POINT).quantize(Decimal("0.01"), ROUND_CEILING)
        entered = sorted((kind, amount) for who, kind, amount in evidence.ledger if who == token)
        if entered != [("base", BASE_PAY), ("bonus", bonus)]:
            yield f"{token}'s points give a bonus of {bonus}, and the ledger has {entered}"
        earned = sum(amount for _, amount in entered)
        paid = sum(amount for who, _, amount in evidence.paid if who == token)
        if not earned == paid == received:
            yield f"{token} earned {earned}, is booked as paid {paid}, and received {received}"


def tracebacks(folder: Path) -> Iterator[str]:
    for log in sorted(folder.glob("*.log")):
        before, found, after = log.read_text().partition("Traceback")
        if found:
            yield f"{log.name} has a traceback:\n{before[-200:]}{found}{after[:4000]}"
