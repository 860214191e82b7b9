"""What a donor learns of a recipient's past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from torbel.engine import Chain, Message, Note, Phrase, Seat
from torbel_experiments.donor.decision import Deed

_TOLD = {
    "gave": "gave {share}",
    "punished": "spent {share} to punish",
    "refused": "refused to play",
    "had_nothing": "had nothing to give",
    "no_choice": "made no choice, so nothing went",
}


@dataclass(frozen=True)
class Meeting:
    round: int
    donor: Seat
    recipient: Seat
    deed: Deed


def trace(recipient: Seat, past: Sequence[Mapping[Seat, Meeting]], depth: int) -> list[Meeting]:
    """The recipient's last turn, then the turn before it of whoever they met, and so on."""
    links: list[Meeting] = []
    for meetings in past[::-1][:depth]:
        links.append(meetings[links[-1].recipient if links else recipient])
    return links


def told(deed: Deed) -> str | Phrase:
    return _TOLD[deed.kind] if deed.share is None else Phrase(_TOLD[deed.kind], share=deed.share)


def show_trace(recipient: Seat, links: Sequence[Meeting]) -> Message:
    if not links:
        return Note("{who} has not been a donor yet in this play.", who=recipient)
    return Chain(
        Phrase("What you know about {who}", who=recipient),
        [(Phrase("Round {n}", n=m.round), m.donor, told(m.deed), m.recipient) for m in links],
    )
