"""The rules of a talk as a plain object, which the game, the bots and rollouts all play on."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from torbel_experiments.bargaining.splits import Counts, rest

# What the game puts in place of a move that never came. No player can choose it.
MISSED = "missed"


class Move(NamedTuple):
    """`side` is 0 or 1. `take` is what the mover would get, if the move names a split."""

    side: int
    action: str
    take: Counts | None = None
    words: str = ""


@dataclass
class Talk:
    pool: Counts
    max_turns: int
    no_deal_after: int
    moves: list[Move] = field(default_factory=list)
    # The latest move that named a split. A counter-offer takes the place of the offer before it.
    standing: Move | None = None

    def copy(self) -> "Talk":
        return replace(self, moves=list(self.moves))

    def offered(self, side: int) -> Counts | None:
        """What the other's standing offer leaves for this side."""
        if self.standing and self.standing.take and self.standing.side != side:
            return rest(self.pool, self.standing.take)
        return None

    def demands(self, side: int) -> list[Counts]:
        return [move.take for move in self.moves if move.side == side and move.take]

    def messages_left(self, side: int) -> int:
        """In a talk without turns."""
        return self.max_turns // 2 - sum(move.side == side for move in self.moves)

    @property
    def may_walk_away(self) -> bool:
        return len(self.moves) >= self.no_deal_after

    def add(self, move: Move) -> Move:
        """To name the split that the other has offered is to accept it. Where an acceptance
        crosses with a newer offer, it only offers the older split back."""
        if move.take:
            if move.take == self.offered(move.side):
                move = move._replace(action="accept")
            elif move.action == "accept":
                move = move._replace(action="offer")
            self.standing = move
        self.moves.append(move)
        return move

    @property
    def ending(self) -> str | None:
        """Why the talk is over, if it is."""
        if self.moves and (last := self.moves[-1].action) in ("accept", "end", "no_deal"):
            return last
        if len(self.moves) >= 3 and self.moves[-1].action == self.moves[-3].action == MISSED:
            return "silence"
        return "cap" if len(self.moves) >= self.max_turns else None
