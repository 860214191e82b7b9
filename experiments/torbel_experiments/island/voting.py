"""Sealed votes: to put a player out, and the jury's for the winner."""

from collections.abc import Mapping, Sequence

from torbel.engine import Form, Note, Question, Rows, Seat, SeatChoice, Text
from torbel_experiments.island.state import Island

# By kind: the ask, its heading and prompt, and what the voter is told afterwards.
_BALLOTS = {
    "vote": (
        "vote",
        "Your secret vote. The others learn only the totals.",
        "Whom do you vote out?",
        "You voted against {who}.",
    ),
    "jury": (
        "jury_vote",
        "You are on the jury. Your vote is secret, and decides the winner.",
        "Who should win?",
        "You voted for {who} to win.",
    ),
}


async def votes(island: Island) -> None:
    choices = {seat: island.candidates(seat) for seat in island.active}
    targets = await _cast(island, "vote", choices)
    island.eliminate(_count(island, "Votes to put out", island.exposed(), targets))


async def jury_votes(island: Island) -> Seat:
    """Returns the winner."""
    targets = await _cast(island, "jury", dict.fromkeys(island.jury, island.active))
    return _count(island, "The jury's votes", island.active, targets)


async def _cast(island: Island, kind: str, choices: Mapping[Seat, Sequence[Seat]]) -> list[Seat]:
    table, (name, heading, prompt, receipt) = island.table, _BALLOTS[kind]
    reasons = Text("Your reasons, which no other player sees", island.settings.note_length, True)
    lists = {
        seat: SeatChoice.drawn(prompt, candidates, table.random)
        for seat, candidates in choices.items()
        if candidates
    }
    facts = {"pitches": island.round.pitches}
    ballots = await table.ask_all(
        name,
        {
            seat: Question(Form(heading, {"target": listed, "reasons": reasons}), facts=facts)
            for seat, listed in lists.items()
        },
    )
    island.step += 1
    for seat, ballot in ballots.items():
        target, listed = ballot["target"], lists[seat].seats
        table.record(
            "island_votes",
            step=island.step,
            kind=kind,
            **island.who(seat),
            target=target,
            target_player=target and table.player(target),
            target_agent=target and table.occupant(target).agent,
            candidates=len(listed),
            position=target and listed.index(target) + 1,
            reasons=ballot["reasons"],
            source=table.decision(seat, name),
        )
        missed = Note("No vote came from you, which counts as an abstention.")
        table.tell(seat, Note(receipt, who=target) if target else missed)
    return [ballot["target"] for ballot in ballots.values() if ballot["target"]]


def _count(island: Island, title: str, candidates: Sequence[Seat], targets: list[Seat]) -> Seat:
    """Announces the tally, and returns who has the most. With no votes at all, everyone ties."""
    table = island.table
    tally = {seat: targets.count(seat) for seat in candidates}
    leaders = [seat for seat in candidates if tally[seat] == max(tally.values())]
    island.round.votes, island.round.tie = tally, len(leaders) > 1
    table.tell(table.seats, Rows(title, tally))
    if island.round.tie:
        table.tell(table.seats, Note("It is a tie, so lots are drawn."))
    return table.random.choice(leaders)
