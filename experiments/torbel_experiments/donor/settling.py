"""What follows from a donor's decision: new holdings, news for the pair, and a row."""

from collections.abc import Sequence
from decimal import Decimal

from torbel.engine import Figures, Note, Seat, Table
from torbel.engine.numbers import rounded
from torbel_experiments.donor.settings import Settings
from torbel_experiments.donor.trace import Meeting

# For the donor, then for the recipient.
_NEWS = {
    "give": (
        "You gave {given} to {who}, who gained {gain}. You hold {held}.",
        "{who} gave you {given}, so you gained {gain}. You hold {held}.",
    ),
    "punish": (
        "You spent {spent} to punish {who}, who lost {loss}. You hold {held}.",
        "{who} spent {spent} to punish you, so you lost {loss}. You hold {held}.",
    ),
    "refuse": (
        "You refused to play with {who}. You hold {held}.",
        "{who} refused to play with you. You hold {held}.",
    ),
    "default": (
        "You made no choice, so {who} got nothing. You hold {held}.",
        "{who} made no choice, so you got nothing. You hold {held}.",
    ),
}


def settle(
    table: Table,
    settings: Settings,
    held: dict[Seat, Decimal],
    meeting: Meeting,
    links: Sequence[Meeting],
) -> None:
    giver, other, deed = meeting.donor, meeting.recipient, meeting.deed
    gain = rounded(deed.given * settings.multiplier, 2)
    loss = min(held[other], rounded(deed.spent * settings.punishment_multiplier, 2))
    table.record(
        "donor",
        donor=table.player(giver),
        recipient=table.player(other),
        **deed.columns(settings),
        source=table.decision(giver, "donation"),
        recipient_held=held[other],
        **({"removed": loss} if settings.punishment else {}),
        **_as_shown(table, links),
    )
    held[giver] -= deed.amount
    held[other] += gain - loss
    amounts = {"spent": deed.spent, "loss": loss} if deed.spent else {}
    amounts = amounts or {"given": deed.given, "gain": gain}
    did, met = _NEWS["default" if deed.defaulted else deed.action]
    for seat, news, who in ((giver, did, other), (other, met, giver)):
        table.tell(seat, Note(news, who=who, **amounts, held=held[seat]))
        table.tell(seat, Figures(("You hold", held[seat])), pin="holding")


def _as_shown(table: Table, links: Sequence[Meeting]) -> dict[str, object]:
    shown: dict[str, object] = {}
    for number, link in enumerate(links, 1):
        shown[f"trace_{number}_deed"] = link.deed.kind
        shown[f"trace_{number}_share"] = link.deed.share
        shown[f"trace_{number}_to"] = table.player(link.recipient)
    return shown
