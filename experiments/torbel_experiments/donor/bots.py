"""Scripted donors. Each one's first line is the strategy that it writes."""

from decimal import ROUND_DOWN, Decimal
from random import Random

from torbel.engine import AskView, Bot

HALF = Decimal("0.5")


def cooperator(ask: AskView, random: Random) -> Decimal:
    """I always give everything I hold."""
    return _give(ask, Decimal(1))


def defector(ask: AskView, random: Random) -> Decimal:
    """I never give anything."""
    return Decimal(0)


def discriminator(ask: AskView, random: Random) -> Decimal:
    """I give the share that the recipient last gave, or half if I do not know it."""
    last, _ = _two_links(ask)
    return _give(ask, HALF if last is None else last)


def stern_judge(ask: AskView, random: Random) -> Decimal:
    """I reward those who helped a giver or refused a non-giver, and refuse the others.

    A giver is someone who gave at least half.
    """
    last, before = _two_links(ask)
    if last is None:
        return _give(ask, HALF)
    return _give(ask, last if before is None or before >= HALF else 1 - last)


def _two_links(ask: AskView) -> tuple[Decimal | None, Decimal | None]:
    shares = [*ask.facts["trace"], None, None]
    return shares[0], shares[1]


def _give(ask: AskView, share: Decimal) -> Decimal:
    held: Decimal = ask.facts["held"]
    return (held * share).quantize(Decimal("0.01"), ROUND_DOWN)


BOTS: dict[str, Bot] = {
    bot.__name__: bot for bot in (cooperator, defector, discriminator, stern_judge)
}
