"""Scripted donors. Each one's first line is the strategy that it writes."""

from collections.abc import Callable
from decimal import ROUND_DOWN, Decimal
from functools import wraps
from random import Random

from torbel.engine import AskView, Bot, Choice, Form, Text
from torbel.engine.language import translate

HALF = Decimal("0.5")
_PLEA = "Please give what you can."

# An action, and the share of its units that the bot uses for it.
Move = tuple[str, Decimal]


def cooperator(ask: AskView) -> Move:
    """I always give everything I hold."""
    return "give", Decimal(1)


def defector(ask: AskView) -> Move:
    """I never give anything."""
    return "give", Decimal(0)


def discriminator(ask: AskView) -> Move:
    """I give the share that the recipient last gave, or half if I do not know it."""
    last, _ = _two_links(ask)
    return _give_or_refuse(HALF if last is None else last)


def stern_judge(ask: AskView) -> Move:
    """I reward those who helped a giver or refused a non-giver, and refuse the others.

    A giver is someone who gave at least half.
    """
    last, before = _two_links(ask)
    if last is None:
        return "give", HALF
    return _give_or_refuse(last if before is None or before >= HALF else 1 - last)


def punisher(ask: AskView) -> Move:
    """I punish those who let down a giver, if I may, and give half to the others.

    It spends a quarter, or less if less takes all that the recipient has.
    """
    last, before = _two_links(ask)
    # A gift is rounded down, so half of an odd number of cents shows as a little under half.
    giver = HALF * Decimal("0.9")
    if last is None or last >= giver or (before is not None and before < giver):
        return "give", HALF
    held, times = ask.facts["held"], ask.facts.get("punishment_multiplier")
    if not (held and times):
        return "refuse", Decimal(0)
    return "punish", min(HALF / 2, ask.facts["recipient_held"] / times / held)


def _two_links(ask: AskView) -> tuple[Decimal | None, Decimal | None]:
    shares = [*ask.facts["trace"], None, None]
    return shares[0], shares[1]


def _give_or_refuse(share: Decimal) -> Move:
    return "give" if share else "refuse", share


def _bot(policy: Callable[[AskView], Move]) -> Bot:
    """In appeals it pleads, or states its strategy. Where it may not refuse, it gives 0."""
    lines = {"appeal": _PLEA, "reply": (policy.__doc__ or "").partition("\n")[0]}

    @wraps(policy)
    def answer(ask: AskView, random: Random) -> object:
        if isinstance(ask.field, Text):
            line = translate(lines[ask.name], ask.language, __file__) if ask.name in lines else ""
            return line[: ask.field.max_length]
        action, share = policy(ask)
        amount = (ask.facts["held"] * share).quantize(Decimal("0.01"), ROUND_DOWN)
        if not isinstance(ask.field, Form):
            return amount
        choice = ask.field.fields["action"]
        allowed = isinstance(choice, Choice) and action in choice.options
        return {"action": action if allowed else "give", "amount": amount}

    return answer


BOTS: dict[str, Bot] = {
    policy.__name__: _bot(policy)
    for policy in (cooperator, defector, discriminator, stern_judge, punisher)
}
