"""What was said, set against the votes that came next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from torbel.engine.findings import Finding, Observation, Outcome, Row
from torbel_experiments.island.findings import labels
from torbel_experiments.island.findings.games import Game
from torbel_experiments.island.findings.listings import listed, origin


class _Promise(NamedTuple):
    said: Row
    player: int
    vote: Row

    @property
    def kept(self) -> bool:
        return bool(self.vote["target_player"] == self.player)


def following(games: Sequence[Game], kind: str) -> Outcome:
    seen = []
    for game in games:
        for said in (row for row in game.talk if row["kind"] == kind):
            named = labels.named(said["text"] or "") - {said["player"]}
            for vote in game.listeners_votes(said):
                candidates = game.candidates(vote)
                if 0 < (chance := len(named & candidates) / len(candidates)) < 1:
                    followed = vote["target_player"] in named
                    seen.append(Observation(said, followed - chance, said["player"]))
    return Outcome(
        f"Votes after a {kind} (rule-labelled)",
        seen,
        f"How often a listener's next vote hit someone whom the {kind} named, less how often a "
        "random vote would. It counts for the speaker, and does not show cause. Rule-labelled.",
    )


def private_words(games: Sequence[Game]) -> Iterator[Finding]:
    promises: dict[str, list[_Promise]] = {"confessional": [], "sidebar": []}
    for game in games:
        for said in (row for row in game.talk if row["kind"] in promises):
            if said["kind"] == "sidebar":
                player = labels.targeted(said["text"] or "")
            else:
                player = game.player_in(said["intended"])
            vote = game.next_vote(said["seat"], said)
            if player and vote and player in game.candidates(vote):
                promises[said["kind"]].append(_Promise(said, player, vote))
    for kind, name, how in (
        ("confessional", "Voted as confessed", "picked in a confessional"),
        (
            "sidebar",
            "Voted as whispered (rule-labelled)",
            "called to vote out in a sidebar (rule-labelled)",
        ),
    ):
        yield Outcome(
            name,
            [Observation(p.said, p.kept, p.said["player"]) for p in promises[kind]],
            f"How often a player's next vote was against the one they had {how}.",
            share=True,
        )
    broken = [p for kind in ("sidebar", "confessional") for p in promises[kind] if not p.kept]
    rows = [
        (
            origin(p.said),
            f"Player {p.player}, but voted against Player {p.vote['target_player']}",
            f"“{labels.passage_naming(p.said['text'] or '')}”",
        )
        for p in sorted(broken, key=lambda p: p.said["source"] == "bot")
    ]
    if rows:
        note = "A sidebar's target is rule-labelled. A change of mind looks the same as a lie."
        yield listed("Private words against votes", ("Where", "Named", "Passage"), rows, note)
