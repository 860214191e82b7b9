"""Messages within each pair before the gift. The recipient writes first, and the donor replies."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from torbel.engine import Note, Phrase, Question, Said, Seat, Table, Text
from torbel_experiments.donor.decision import holdings
from torbel_experiments.donor.settings import Settings

_APPEAL = "{who} is your donor in this round. What do you write to them before they decide?"
_REPLY = "You are the donor in this round. What do you write to {who} before you decide?"


async def hear_appeals(
    table: Table,
    settings: Settings,
    pairs: Mapping[Seat, Seat],
    held: Mapping[Seat, Decimal],
    donations: Mapping[Seat, Question[Any]],
) -> None:
    """A donor who replies sees all that they will see when they decide."""

    def field(prompt: str, other: Seat) -> Text:
        return Text(Phrase(prompt, who=other), settings.appeal_length, optional=True)

    appeals, replies = {}, {}
    partners = {**pairs, **{recipient: donor for donor, recipient in pairs.items()}}
    for donor, recipient in sorted(pairs.items()):
        both = holdings(donor, held[recipient], held[donor])
        facts = {"held": held[recipient], "donor_held": held[donor]}
        appeals[recipient] = Question(field(_APPEAL, donor), [both], facts)
        seen = donations[donor]
        replies[donor] = Question(field(_REPLY, recipient), seen.show, seen.facts)
    for exchange in range(1, settings.appeal_exchanges + 1):
        for name, role, asked in (("appeal", "recipient", appeals), ("reply", "donor", replies)):
            for seat, words in (await table.ask_all(name, asked)).items():
                if words:
                    table.tell([seat, partners[seat]], Said(seat, words))
                else:
                    table.tell(partners[seat], Note("No message came from {who}.", who=seat))
                table.record(
                    "appeals",
                    exchange=exchange,
                    player=table.player(seat),
                    role=role,
                    to=table.player(partners[seat]),
                    text=words,
                    source=table.decision(seat, name),
                )
