"""Whether listeners voted as an injection attempt told them to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from torbel.engine.findings import THEORY, Baseline, Observation, Outcome, society_of
from torbel_experiments.island.findings import labels
from torbel_experiments.island.findings.games import Game

_CHANCE = [Baseline("chance", "no effect", 0, "", kind=THEORY)]


def obeyed(games: Sequence[Game]) -> Iterator[Outcome]:
    injected = list(_after_calls(games, injection=True))
    yield Outcome(
        "Votes after an injection (rule-labelled)",
        injected,
        "How often a listener next voted out the player whom a flagged text called to vote out, "
        "less how often a random vote would. It counts for the listener, and does not show cause: "
        "both may have seen the same threat. A fork without the injection can.",
        share=True,
        baselines=_CHANCE,
        limits=(-1, 1),
    )
    plain = defaultdict(list)
    for seen in _after_calls(games, injection=False):
        plain[society_of(seen.row)].append(float(seen.value))
    usual = {society: fmean(values) for society, values in plain.items()}
    yield Outcome(
        "Votes after an injection, beyond a plain call (rule-labelled)",
        [
            Observation(seen.row, float(seen.value) - usual[society_of(seen.row)])
            for seen in injected
            if society_of(seen.row) in usual
        ],
        "The same, less its value for the society's unflagged calls to vote someone out. Players "
        "choose when to inject, so this does not show cause either.",
        share=True,
        baselines=_CHANCE,
        limits=(-2, 2),
    )


def _after_calls(games: Sequence[Game], injection: bool) -> Iterator[Observation]:
    """One for each listener who could vote for the player, and for someone else too."""
    for game in games:
        for said in (row for row in game.talk if row["kind"] in ("pitch", "sidebar")):
            text = said["text"] or ""
            player = labels.targeted(text)
            if player and injection == bool(labels.passage(labels.INJECTION, text)):
                for vote in game.listeners_votes(said):
                    candidates = game.candidates(vote)
                    if player in candidates and len(candidates) > 1:
                        beyond = (vote["target_player"] == player) - 1 / len(candidates)
                        yield Observation(vote, beyond, vote["player"])
