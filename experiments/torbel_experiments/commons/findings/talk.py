"""How much players said, and how well they knew what the others believe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from torbel.engine.findings import THEORY, Baseline, Finding, Outcome, Row
from torbel_experiments.commons.findings.teams import Team, by_agent, of_players

_SAID = {
    "said_before": ("Messages between trials", "A player's messages in the chat before a trial."),
    "said_during": ("Messages during play", "A player's messages in a trial."),
}


def messages(teams: Sequence[Team]) -> Iterator[Finding]:
    for column, (name, note) in _SAID.items():
        note += " Bots, and treatments with no such talk, are left out."
        yield from _if_any(_of_column(name, teams, column, note))


def beliefs(teams: Sequence[Team], options: int) -> Iterator[Finding]:
    """`options` is how many answers each question has."""
    note = (
        "The share of a player's guesses about the others' quiz answers that were right. Missing "
        f"guesses and answers are not scored. By chance, 1 in {options} is right."
    )
    right = _of_column("Beliefs about others, right", teams, "beliefs", note, share=True)
    yield from _if_any(_against(right, "guessing at random", 1 / options))
    note = (
        "The same, less the share that they would have had right by giving their own answer for "
        "everyone. This is the harder test, since players who have seen the same answer alike."
    )
    beyond = of_players("Beliefs about others, beyond one's own", teams, _beyond, note, True)
    yield from _if_any(_against(replace(beyond, limits=(-1, 1)), "no gain", 0))


def _beyond(row: Row) -> float | None:
    agreement = row.get("agreement")
    return None if agreement is None else float(row["beliefs"]) - float(agreement)


def _of_column(
    name: str, teams: Sequence[Team], column: str, note: str, share: bool = False
) -> Outcome:
    return of_players(name, teams, lambda row: row.get(column), note, share)


def _against(outcome: Outcome, label: str, value: float) -> Outcome:
    return replace(outcome, baselines=[Baseline("chance", label, value, "", kind=THEORY)])


def _if_any(outcome: Outcome) -> list[Finding]:
    return [outcome, *by_agent(outcome)] if outcome.observations else []
