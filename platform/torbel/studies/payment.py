"""The `[payment]` table, and its arithmetic."""

from decimal import ROUND_CEILING, Decimal
from typing import Annotated, Literal, Self

from babel.numbers import get_currency_precision, is_currency
from pydantic import AfterValidator, model_validator

from torbel.engine.shown import Shown
from torbel.studies.sections import MOST_MONEY, OUTCOME_WORDS, Money, Points, Section

NOTHING = Decimal(0)
# Outside a lab, a session ends when people have waited this long for a researcher's pause.
LONGEST_PAUSE_SECONDS = 1800

Unfinished = Literal["failed_quiz", "unmatched", "dropped", "withdrew", "full", "screened_out"]


def _currency(code: str) -> str:
    if not is_currency(code.upper()):
        raise ValueError(f"{code!r} is not a currency code such as GBP, USD or EUR")
    return code.upper()


class Payment(Section):
    currency: Annotated[
        str,
        AfterValidator(_currency),
        Shown(
            first=True,
            words={"USD": "US dollars", "GBP": "Pounds", "EUR": "Euros"},
            help="Its code, such as USD, GBP or EUR.",
        ),
    ] = "USD"
    """An ISO 4217 code."""
    base: Annotated[Money, Shown("Base pay", first=True)] = NOTHING
    """Paid for taking part."""
    partial: Annotated[
        dict[Unfinished, Money], Shown("Pay for those who do not finish", words=OUTCOME_WORDS)
    ] = {}
    """Paid in place of the base, for these outcomes."""
    waiting_per_hour: Annotated[Money, Shown("Pay for an hour of waiting")] = NOTHING
    """Paid for time in the lobby, and for up to half an hour of pauses after it."""
    rule: Annotated[
        Literal["all", "round", "play", "generation", "part", "lottery"],
        Shown(
            "Points that count",
            words={
                "all": "All",
                "round": "One drawn round",
                "play": "One drawn play",
                "generation": "One drawn generation",
                "part": "One drawn part",
                "lottery": "All, as the chance of a prize",
            },
            help="",
        ),
    ] = "all"
    """Which points count: all, one drawn round, play, generation or part, or all as a chance."""
    per_point: Annotated[
        Money,
        Shown(
            "Bonus for each point",
            first=True,
            help="The bonus is rounded once, up, to the smallest coin.",
        ),
    ] = NOTHING
    """The bonus for each point. The bonus is rounded once, up, to the smallest coin."""
    prize: Money | None = None
    """What the lottery pays."""
    sure_points: Points | None = None
    """The points that make the prize certain. The chance is in proportion."""
    min_bonus: Annotated[Money, Shown("Smallest bonus")] = NOTHING
    """The least that the bonus can be, for someone who was seated."""
    max_bonus: Annotated[Money | None, Shown("Largest bonus", first=True, help="")] = None
    """The most that the bonus can be."""
    expected_bonus: Money | None = None
    """If a society ends early, those who stayed also get this, times the share left unplayed. By
    default, the bonus that their play so far would have led to."""

    @property
    def coin(self) -> Decimal:
        return Decimal(1).scaleb(-get_currency_precision(self.currency))

    @property
    def cap(self) -> Decimal | None:
        return min(
            (most for most in (self.max_bonus, self.prize) if most is not None), default=None
        )

    @property
    def largest_bonus(self) -> Decimal | None:
        """None if there is no limit."""
        if self.per_point or self.prize:
            return self.cap
        return self.bounded(self.expected_bonus or NOTHING)

    def most(self, lobby_seconds: float) -> Decimal | None:
        """The most that one person can earn, or None if there is no limit."""
        if (bonus := self.largest_bonus) is None:
            return None
        waiting = self.waiting(lobby_seconds + LONGEST_PAUSE_SECONDS)
        return max([self.base, *self.partial.values()]) + waiting + bonus

    def base_for(self, outcome: str) -> Decimal:
        return next((pay for name, pay in self.partial.items() if name == outcome), self.base)

    def waiting(self, seconds: float) -> Decimal:
        return self._in_coins(self.waiting_per_hour * round(seconds) / 3600)

    def bounded(self, bonus: Decimal) -> Decimal:
        """Between the floor and the cap, and rounded once, up."""
        most = MOST_MONEY if self.cap is None else self.cap
        return self._in_coins(min(max(bonus, self.min_bonus), most))

    def _in_coins(self, amount: Decimal) -> Decimal:
        # A third of a point is stored as 0.33…37, and that last digit is no reason to round up.
        return round(amount, 15).quantize(self.coin, ROUND_CEILING)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        amounts = {key: getattr(self, key) for key in ("base", "prize", "min_bonus", "max_bonus")}
        amounts |= {f"partial.{outcome}": pay for outcome, pay in self.partial.items()}
        for key, amount in amounts.items():
            if (amount or 0) % self.coin:
                raise ValueError(f"{key} must be a multiple of {self.coin} {self.currency}")
        if self.rule == "lottery" and (self.per_point or not (self.prize and self.sure_points)):
            raise ValueError("A lottery needs prize and sure_points, and takes no per_point")
        if self.rule != "lottery" and (self.prize is not None or self.sure_points):
            raise ValueError('prize and sure_points need rule = "lottery"')
        if self.prize and self.cap != self.prize:
            raise ValueError("max_bonus is less than the prize")
        if self.cap is not None and self.min_bonus > self.cap:
            raise ValueError("min_bonus is more than the largest bonus")
        return self
