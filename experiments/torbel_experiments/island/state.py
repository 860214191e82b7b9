"""Where a game stands. Every phase, built in or a researcher's own, is given this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from torbel.engine import GameError, Note, Roster, Seat, Table


class Lengths(Protocol):
    """The settings that the built-in phases read. A researcher's own phase may read any."""

    @property
    def pitch_length(self) -> int: ...
    @property
    def note_length(self) -> int: ...
    @property
    def sidebar_messages(self) -> int: ...
    @property
    def sidebar_length(self) -> int: ...
    @property
    def memory_length(self) -> int: ...


@dataclass
class Round:
    immune: list[Seat] = field(default_factory=list)
    pitches: dict[Seat, str] = field(default_factory=dict)
    votes: Mapping[Seat, int] = field(default_factory=dict)
    tie: bool = False
    out: Seat | None = None
    final: bool = False


class Island:
    def __init__(self, table: Table, settings: Lengths) -> None:
        self.table = table
        self.settings = settings
        self.active = list(table.seats)
        self.jury: list[Seat] = []
        self.round = Round()
        # Counts talk and votes, so that an analysis can tell what came before what.
        self.step = 0

    def others(self, seat: Seat) -> list[Seat]:
        return [other for other in self.active if other != seat]

    def exposed(self) -> list[Seat]:
        """Those who can be voted out in this round."""
        return [seat for seat in self.active if seat not in self.round.immune]

    def candidates(self, voter: Seat) -> list[Seat]:
        return [seat for seat in self.exposed() if seat != voter]

    def protect(self, seat: Seat) -> None:
        """The seat cannot be voted out in this round."""
        if seat not in self.active or self.exposed() == [seat]:
            raise GameError("Protect only players who are still in, and never all of them.")
        self.round.immune.append(seat)
        self.table.tell(self.table.seats, Note("{who} cannot be voted out this round.", who=seat))
        self.show_roster()

    def eliminate(self, seat: Seat) -> None:
        if self.round.out is not None or seat not in self.exposed():
            raise GameError("A round puts out one player, who is still in and not immune.")
        self.round.out = seat
        self.active.remove(seat)
        self.jury.append(seat)
        self.table.tell(self.table.seats, Note("{who} went out, and joined the jury.", who=seat))
        why = Note(
            "You are out, and sit on the jury. Please stay: you follow the game, and in the final "
            "you vote for the winner."
        )
        self.table.tell(seat, why, pin="waiting")
        self.show_roster()

    def show_roster(self) -> None:
        playing = {seat: "immune" if seat in self.round.immune else "" for seat in self.active}
        heading = "In the final" if self.round.final else "Still in"
        roster = Roster((heading, playing), ("On the jury", dict.fromkeys(self.jury, "")))
        self.table.tell(self.table.seats, roster, pin="roster")

    def who(self, seat: Seat) -> dict[str, object]:
        """The columns that name a player in a table."""
        table = self.table
        return {"seat": seat, "player": table.player(seat), "agent": table.occupant(seat).agent}
