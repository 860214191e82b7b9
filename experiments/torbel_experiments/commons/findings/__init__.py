"""Cleanup and Harvest in the report. Each mode has outcomes of its own, so none are ever mixed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from torbel.engine.findings import Chart, Evidence, Finding, Listing, Outcome, Row
from torbel_experiments.commons.findings import cleaning, orchard, players, roles, talk
from torbel_experiments.commons.findings.teams import Team, teams_in
from torbel_experiments.commons.worlds.codes import STAGES
from torbel_experiments.commons.worlds.rules import PAIRS

_MODES = {
    "steps": "In steps mode, players chose every step.",
    "goals": "In goals mode, players chose goals, which were carried out for them. That is our "
    "own variant: do not compare its scores with published ones, or with steps mode.",
}
_APART = "This part has both modes. Each outcome names its mode, and none pools or compares them."


def cleanup(evidence: Evidence) -> Iterator[Finding]:
    return _findings(evidence, cleaning.findings, len(PAIRS))


def harvest(evidence: Evidence) -> Iterator[Finding]:
    return _findings(evidence, orchard.findings, len(STAGES))


def _findings(
    evidence: Evidence, of_the_world: Callable[[Sequence[Team]], Iterator[Finding]], options: int
) -> Iterator[Finding]:
    """`options` is how many answers a question on the rule has, besides not knowing."""
    beliefs = partial(talk.beliefs, options=options + 1)
    groups = players.returns, of_the_world, players.learning, talk.messages, beliefs, roles.findings
    rows = evidence.rows("commons")
    modes = [mode for mode in _MODES if any(row["mode"] == mode for row in rows)]
    if modes:
        yield " ".join([*map(_MODES.__getitem__, modes), *[_APART] * (len(modes) > 1)])
        yield "Each number is for one finished trial, or is the mean of a society's trials."
    yield from _cautions(evidence, rows)
    for mode in modes:
        teams = teams_in(row for row in rows if row["mode"] == mode)
        for group in groups:
            for finding in group(teams):
                yield _named(finding, mode) if len(modes) > 1 else finding


def _cautions(evidence: Evidence, rows: Sequence[Row]) -> Iterator[str]:
    if oracles := sorted({row["treatment"] for row in rows if row["oracle"]}):
        yield (
            f"Oracles played in: {', '.join(oracles)}. An oracle is a bot that sees the whole "
            "board and the hidden rule. It is a reference, and no fair rival to other players."
        )
    if told := sorted({row["treatment"] for row in rows if evidence.settings(row).get("reveal")}):
        yield f"The rule was revealed in: {', '.join(told)}. The quiz there shows no discovery."


def _named(finding: Finding, mode: str) -> Finding:
    match finding:
        case Outcome():
            return replace(finding, name=f"{finding.name} ({mode})")
        case Listing():
            return _titled(finding, mode)
        case Chart():
            return replace(finding, numbers=_titled(finding.numbers, mode))
    return finding


def _titled(listing: Listing, mode: str) -> Listing:
    return replace(listing, title=f"{listing.title} ({mode})")
