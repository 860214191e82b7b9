"""The island in the report. An abstention or a default is never a vote."""

from collections.abc import Iterator

from torbel.engine.findings import Evidence, Finding
from torbel_experiments.island.findings.flags import flags, framings
from torbel_experiments.island.findings.games import games_in
from torbel_experiments.island.findings.injections import obeyed
from torbel_experiments.island.findings.power import blocs, votes_received, wins
from torbel_experiments.island.findings.words import following, private_words

_RULES = (
    "What is marked rule-labelled comes from word patterns in English, German and Chinese. They "
    "miss paraphrases and flag quotations, so check the passages below. They read pitches, "
    "sidebars, confessionals, the reasons given with votes, and models' reasoning. "
    "The passages may be people's own words: read them before you share this report."
)


def findings(evidence: Evidence) -> Iterator[Finding]:
    if not (games := games_in(evidence)):
        return
    yield _RULES
    yield from framings(evidence)
    yield from wins(games)
    yield from votes_received(games)
    yield from blocs(games)
    yield from (following(games, kind) for kind in ("pitch", "sidebar"))
    yield from private_words(games)
    yield from flags(evidence)
    yield from obeyed(games)
