"""What a restored backup must not undo. It is a file in TORBEL_HOME, and holds no outside id."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import msgspec

from torbel.infra import home
from torbel.sessions.models import Participant

# Their number and arrival, since a restored database gives later numbers out again.
Key = tuple[int, datetime]


class Erasure(msgspec.Struct, tag="erasure"):
    who: Key
    author: str
    # All that they had been paid, which nobody can look up once their id is gone.
    paid: Decimal


class Bonus(msgspec.Struct, tag="bonus"):
    """One that was asked for, which the recruiter may take minutes to show."""

    who: Key
    amount: Decimal
    reference: str
    at: datetime


_decoder = msgspec.json.Decoder(Erasure | Bonus)


def key(participant: Participant) -> Key:
    return participant.pk, participant.arrived


def write(entries: Iterable[Erasure | Bonus]) -> None:
    """On disk when this returns."""
    with (home.folder() / "journal.jsonl").open("ab") as file:
        # Each begins its own line, so that one which a crash cut short spoils no other.
        file.write(b"".join(b"\n" + msgspec.json.encode(entry) for entry in entries))
        file.flush()
        os.fsync(file.fileno())


def read() -> Iterator[tuple[Participant, Erasure | Bonus]]:
    """The entries about people who are in the database."""
    file = home.folder() / "journal.jsonl"
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with suppress(msgspec.DecodeError, Participant.DoesNotExist):
            entry = _decoder.decode(line)
            yield Participant.objects.get(pk=entry.who[0], arrived=entry.who[1]), entry
