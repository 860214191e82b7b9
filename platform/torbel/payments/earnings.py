"""From a person's outcome, wait and points to entries in the ledger, each with its working."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any

from babel.numbers import format_percent

from torbel.engine.language import Language, filled
from torbel.engine.numbers import tidy
from torbel.payments.draw import chance
from torbel.payments.models import LedgerEntry
from torbel.studies.money import money
from torbel.studies.payment import NOTHING, Payment

Kind = LedgerEntry.Kind

_PLACES = {
    "part": "part {n}",
    "generation": "generation {n}",
    "play": "play {n}",
    "round": "round {n}",
}


@dataclass(frozen=True)
class Claim:
    # The outcome whose base they get.
    terms: str
    seconds_waited: float = 0
    # What their society passed on. None if they never played.
    play: dict[str, Any] | None = None
    # What others' whole games earned. It counts only for someone who has no points to go by.
    usual_bonus: Decimal = NOTHING


def earnings(
    payment: Payment, participant: int, claim: Claim, language: Language
) -> list[LedgerEntry]:
    """The unsaved entries for someone who is owed pay."""
    english, theirs = (_Working(payment, each).lines(claim) for each in (Language(), language))
    return [
        LedgerEntry(
            participant_id=participant,
            kind=kind,
            amount=amount,
            currency=payment.currency,
            reason=reason,
            wording=wording,
        )
        for (kind, amount, reason), (_, _, wording) in zip(english, theirs, strict=True)
    ]


@dataclass(frozen=True)
class _Working:
    payment: Payment
    language: Language

    def lines(self, claim: Claim) -> Iterator[tuple[Kind, Decimal, str]]:
        payment = self.payment
        partial = claim.terms in payment.partial
        reason = "For your time" if partial else "For taking part"
        yield Kind.BASE, payment.base_for(claim.terms), self._say(reason)
        if waiting := payment.waiting(claim.seconds_waited):
            minutes, seconds = divmod(round(claim.seconds_waited), 60)
            reason = self._say(
                "For waiting {minutes} min {seconds} s, at {rate} an hour",
                minutes=minutes,
                seconds=seconds,
                rate=self._money(payment.waiting_per_hour),
            )
            yield Kind.WAITING, waiting, reason
        if claim.play and not claim.play.get("later"):
            with localcontext(prec=100):
                bonus = self._bonus(claim.play, claim.usual_bonus)
            yield Kind.BONUS, *bonus

    def _bonus(self, play: dict[str, Any], usual: Decimal) -> tuple[Decimal, str]:
        payment, drawn = self.payment, play.get("draw", {})
        # A drawn round is worth as much however many were played.
        unplayed = NOTHING if drawn.get("place") else play["unplayed"]
        if payment.rule == "lottery":
            earned, reason = self._lottery(play["points"], drawn["won"])
        else:
            points = drawn.get("points", play["points"])
            earned, reason = points * payment.per_point, self._points(points, drawn)
        amount = payment.bounded(max(earned, NOTHING) + unplayed * self._expected(play, usual))
        if play.get("gets_usual"):
            return amount, self._say("The usual bonus")
        if amount > payment.bounded(earned):
            ending = "{bonus}, and a share for the part that could not be played"
        elif earned > amount and amount == payment.cap:
            ending = "{bonus}, up to the most of {amount}"
        elif payment.min_bonus and earned < payment.min_bonus:
            ending = "{bonus}, raised to the least of {amount}"
        else:
            return amount, reason
        return amount, self._say(ending, bonus=reason, amount=self._money(amount))

    def _expected(self, play: dict[str, Any], usual: Decimal) -> Decimal:
        """The bonus for a whole study, at the rate at which they were earning."""
        payment = self.payment
        if payment.expected_bonus is not None:
            return payment.expected_bonus
        played = play["played"]
        if played <= 0 and usual:
            return usual
        points: Decimal = (
            max(play["points"], NOTHING) / played if played > 0 else play["usual_points"]
        )
        return (
            chance(payment, points) * payment.prize if payment.prize else points * payment.per_point
        )

    def _points(self, points: Decimal, drawn: dict[str, Any]) -> str:
        values = {"points": self._number(points), "rate": self._money(self.payment.per_point)}
        if not drawn:
            return self._say("Bonus: {points} points at {rate} each", **values)
        if drawn["place"] is None:
            return self._say("Bonus: the draw fell on a part of the game that you did not play")
        at = drawn["place"]
        names = _PLACES | ({"play": "trial {n}"} if at.get("play_word") == "trial" else {})
        place = ", ".join(self._say(names[key], n=at[key]) for key in names if at.get(key))
        return self._say(
            "Bonus, drawn at random ({place}): {points} points at {rate} each",
            place=place,
            **values,
        )

    def _lottery(self, points: Decimal, won: bool) -> tuple[Decimal, str]:
        assert self.payment.prize
        reason = self._say(
            "Lottery: {points} points gave a chance of {chance} to win {prize}, and you won"
            if won
            else "Lottery: {points} points gave a chance of {chance} to win {prize}, and you lost",
            points=self._number(points),
            chance=format_percent(chance(self.payment, points), "0.##%", self.language.code),
            prize=self._money(self.payment.prize),
        )
        return self.payment.prize if won else NOTHING, reason

    def _say(self, text: str, **values: object) -> str:
        return filled(self.language.say(text), values)

    def _money(self, amount: Decimal) -> str:
        return money(amount, self.payment.currency, self.language.code)

    def _number(self, points: Decimal) -> str:
        return tidy(points, language=self.language.code)
