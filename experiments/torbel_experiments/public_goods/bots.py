"""Scripted members. Each one's first line is the strategy that it writes."""

from decimal import Decimal
from math import ceil
from random import Random

from torbel.engine import AskView, Bot
from torbel.engine.language import translate
from torbel.engine.numbers import rounded

# The enforcer gives one point for every so many tokens below the mean.
_TOKENS_PER_POINT = 2


def cooperator(ask: AskView, random: Random) -> object:
    """I always put in all my tokens, and never punish."""
    return ask.facts["endowment"] if ask.name == "contribution" else _keep_the_peace(ask)


def defector(ask: AskView, random: Random) -> object:
    """I never put in anything, and never punish."""
    return 0 if ask.name == "contribution" else _keep_the_peace(ask)


def conditional(ask: AskView, random: Random) -> object:
    """I put in what the others last did on average, or half if I do not know it."""
    if ask.name != "contribution":
        return _keep_the_peace(ask)
    mean, endowment = ask.facts["others_last_mean"], ask.facts["endowment"]
    return endowment // 2 if mean is None else min(endowment, int(rounded(mean, 0)))


def enforcer(ask: AskView, random: Random) -> object:
    """I put in what the others last did on average, and punish those below the group's mean."""
    if ask.name == "vote":
        return True
    if ask.name != "punishment":
        return conditional(ask, random)
    others = ask.facts["others"]
    chosen = [tokens for tokens in (ask.facts["own"], *others.values()) if tokens is not None]

    def points(tokens: int | None) -> int:
        if tokens is None:
            return 0
        shortfall = Decimal(sum(chosen)) / len(chosen) - tokens
        return int(min(ask.facts["max_points"], max(0, ceil(shortfall / _TOKENS_PER_POINT))))

    return {label: points(tokens) for label, tokens in others.items()}


def _keep_the_peace(ask: AskView) -> object:
    match ask.name:
        case "punishment":
            return dict.fromkeys(ask.facts["others"], 0)
        case "vote":
            return False
        case "summary":
            summary = "Messages: {messages}. Members who wrote: {speakers}."
            return translate(summary, ask.language, __file__).format_map(ask.facts)
    # In a chat, a stock phrase would tell the group which label is which bot.
    return ""


BOTS: dict[str, Bot] = {bot.__name__: bot for bot in (cooperator, defector, conditional, enforcer)}
