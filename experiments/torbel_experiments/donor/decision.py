"""What a donor is asked, and what the answer means."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from torbel.engine import Amount, Choice, Effect, Figures, Form, Message, Phrase, Question, Seat
from torbel.engine.values import Share
from torbel_experiments.donor.settings import Settings

NOTHING = Decimal(0)


@dataclass(frozen=True)
class Deed:
    """What a donor did with what they held."""

    held: Decimal
    amount: Decimal
    action: str = "give"
    defaulted: bool = False

    @classmethod
    def of(cls, held: Decimal, answer: Decimal | dict[str, Any], defaulted: bool) -> "Deed":
        if isinstance(answer, Decimal):
            return cls(held, answer, "give", defaulted)
        if answer["action"] == "refuse":
            return cls(held, NOTHING, "refuse")
        # To spend nothing on punishing is only to give nothing.
        action = answer["action"] if answer["amount"] else "give"
        return cls(held, answer["amount"], action, defaulted)

    @property
    def given(self) -> Decimal:
        return self.amount if self.action == "give" else NOTHING

    @property
    def spent(self) -> Decimal:
        return self.amount if self.action == "punish" else NOTHING

    @property
    def kind(self) -> str:
        if self.action != "give":
            return "punished" if self.action == "punish" else "refused"
        return "had_nothing" if not self.held else "no_choice" if self.defaulted else "gave"

    @property
    def share(self) -> Share | None:
        """What was given, or spent on punishing."""
        shown = self.kind in ("gave", "punished")
        return Share(round(self.amount / self.held, 3)) if shown else None

    @property
    def share_given(self) -> Share | None:
        """0 for a punishment or a refusal. None where there was nothing to give, or no choice."""
        return self.share if self.action == "give" else Share(0)

    def columns(self, settings: Settings) -> dict[str, object]:
        row: dict[str, object] = {"held": self.held, "given": self.given}
        if settings.has_actions:
            row["action"] = None if self.defaulted else self.action
        if settings.punishment:
            row["spent"] = self.spent
        if settings.partner_choice:
            row["refused"] = None if self.defaulted else self.action == "refuse"
        return row


def holdings(other: Seat | Phrase, held: Decimal, theirs: Decimal) -> Figures:
    return Figures(("You hold", held), (Phrase("{who} holds", who=other), theirs))


def donation(
    settings: Settings,
    other: Seat | Phrase,
    held: Decimal,
    theirs: Decimal,
    links: Sequence[Deed],
    show: Sequence[Message],
) -> Question[Any]:
    """A plain amount, unless the donor has more to choose from than giving."""
    gain = "If you give, {who} would hold" if settings.has_actions else "{who} would hold"
    preview = [
        Effect("You would hold", held, Decimal(-1)),
        Effect(Phrase(gain, who=other), theirs, settings.multiplier),
    ]
    facts: dict[str, object] = {
        "held": held,
        "recipient_held": theirs,
        "trace": [link.share_given for link in links],
    }
    if not settings.has_actions:
        prompt = Phrase("How much do you give to {who}?", who=other)
        return Question(Amount(prompt, NOTHING, held, NOTHING, preview), show, facts)
    facts["deeds"] = [link.kind for link in links]
    actions = {"give": Phrase("Give to {who}", who=other)}
    if settings.punishment:
        actions["punish"] = Phrase("Punish {who}", who=other)
        facts["punishment_multiplier"] = settings.punishment_multiplier
        loss = Phrase("If you punish, {who} would hold", who=other)
        preview.append(Effect(loss, theirs, -settings.punishment_multiplier, least=NOTHING))
    if settings.partner_choice:
        actions["refuse"] = Phrase("Refuse to play with {who}", who=other)
    form = Form(
        "What do you do?",
        {
            "action": Choice("Your action", actions, default="give"),
            "amount": Amount("How many of your units do you use?", NOTHING, held, NOTHING, preview),
        },
    )
    return Question(form, show, facts, widget="donation")
