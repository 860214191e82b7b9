"""What a donor learns of a recipient's past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from torbel.engine import Chain, Message, Note, Phrase, Seat, Share


@dataclass(frozen=True)
class Gift:
    round: int
    donor: Seat
    recipient: Seat
    held: Decimal
    given: Decimal
    defaulted: bool

    @property
    def share(self) -> Share | None:
        """None where the donor had no choice, or made none."""
        return Share(round(self.given / self.held, 3)) if self.held and not self.defaulted else None

    @property
    def kind(self) -> str:
        return "had_nothing" if not self.held else "no_choice" if self.defaulted else "gave"

    @property
    def deed(self) -> str | Phrase:
        if not self.held:
            return "had nothing to give"
        if self.defaulted:
            return "made no choice, so nothing went"
        return Phrase("gave {share}", share=self.share)


def trace(recipient: Seat, past: Sequence[Mapping[Seat, Gift]], depth: int) -> list[Gift]:
    """The recipient's last gift, then the gift before it by whoever got that one, and so on."""
    links: list[Gift] = []
    for gifts in past[::-1][:depth]:
        links.append(gifts[links[-1].recipient if links else recipient])
    return links


def show_trace(recipient: Seat, links: Sequence[Gift]) -> Message:
    if not links:
        return Note("{who} has not been a donor yet in this play.", who=recipient)
    return Chain(
        Phrase("What you know about {who}", who=recipient),
        [(Phrase("Round {n}", n=g.round), g.donor, g.deed, g.recipient) for g in links],
    )
