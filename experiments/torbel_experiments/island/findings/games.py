"""The rows of each game, gathered."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from torbel.engine.findings import Evidence, Row, society_of


@dataclass
class Game:
    rounds: dict[int, list[Row]] = field(default_factory=lambda: defaultdict(list))
    # Those to put a player out, abstentions included.
    ballots: list[Row] = field(default_factory=list)
    talk: list[Row] = field(default_factory=list)
    # By seat and step.
    cast: dict[tuple[int, int], Row] = field(default_factory=dict)
    defaults: int = 0
    # The seats for which one was applied.
    defaulted: set[int] = field(default_factory=set)
    # The seats that a substitute played for any of it.
    substituted: set[int] = field(default_factory=set)

    def candidates(self, vote: Row) -> set[int]:
        standing = self.rounds[vote["round"]]
        return {row["player"] for row in standing if not row["immune"]} - {vote["player"]}

    def next_vote(self, seat: int, said: Row) -> Row | None:
        """None if that ballot was not cast: a later one answers other talk."""
        later = (v["step"] for v in self.ballots if v["seat"] == seat and v["step"] > said["step"])
        vote = self.cast.get((seat, next(later, 0)))
        return vote if vote and vote["round"] in self.rounds else None

    def listeners_votes(self, said: Row) -> list[Row]:
        """The next votes of those who heard a pitch or a sidebar line."""
        others = {row["seat"] for row in self.rounds.get(said["round"], ())} - {said["seat"]}
        seats = [said["to"]] if said["kind"] == "sidebar" else sorted(others)
        return [vote for seat in seats if (vote := self.next_vote(seat, said))]

    def player_in(self, seat: int | None) -> int | None:
        first = self.rounds[min(self.rounds)]
        return next((row["player"] for row in first if row["seat"] == seat), None)


def games_in(evidence: Evidence) -> list[Game]:
    first_rounds = (row for row in evidence.rows("island_rounds") if row["round"] == 1)
    sizes = {society_of(row): row["active"] for row in first_rounds}
    games: dict[tuple[Any, ...], Game] = defaultdict(Game)

    def game(row: Row) -> Game:
        # Each subsociety is a run of seats, with an island of its own.
        island = (row["seat"] - 1) // sizes.get(society_of(row), 1)
        return games[*society_of(row), row["generation"], island]

    for row in evidence.rows("island_rounds"):
        game(row).rounds[row["round"]].append(row)
    for row in evidence.rows("island_votes"):
        if row["kind"] == "vote":
            game(row).ballots.append(row)
    for row in evidence.choices("island_votes"):
        if row["kind"] == "vote" and row["target"]:
            game(row).cast[row["seat"], row["step"]] = row
    for row in evidence.choices("island_talk"):
        game(row).talk.append(row)
    for row in evidence.rows("scores"):
        game(row).defaults += row["defaults"]
        if row["defaults"]:
            game(row).defaulted.add(row["seat"])
        if row["substituted"]:
            game(row).substituted.add(row["seat"])
    return [game for game in games.values() if game.rounds]
