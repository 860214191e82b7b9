"""Scripted members. Each one's first line is the strategy that it writes."""

from collections.abc import Callable
from decimal import Decimal
from math import ceil
from random import Random

from torbel.engine import AskView, Bot, Form
from torbel.engine.language import translate
from torbel.engine.numbers import rounded

# The enforcer gives one point for every so many tokens below the mean.
_TOKENS_PER_POINT = 2


def cooperator(ask: AskView, random: Random) -> object:
    """I always put in all my tokens, and never punish."""
    return _contribute(ask, lambda mean, endowment: endowment)


def defector(ask: AskView, random: Random) -> object:
    """I never put in anything, and never punish."""
    return _contribute(ask, lambda mean, endowment: 0)


def conditional(ask: AskView, random: Random) -> object:
    """I put in what the others last did on average, or half if I do not know it."""
    return _contribute(ask, _match)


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


def _match(mean: Decimal | None, endowment: int) -> int:
    return endowment // 2 if mean is None else min(endowment, int(rounded(mean, 0)))


def _contribute(ask: AskView, rule: Callable[[Decimal | None, int], int]) -> object:
    """`rule` gives the tokens to put in, from the others' mean and the endowment."""
    if ask.name == "contribution_table" and isinstance(ask.field, Form):
        return {mean: rule(Decimal(mean), ask.facts["endowment"]) for mean in ask.field.fields}
    if ask.name != "contribution":
        return _keep_the_peace(ask)
    tokens = rule(ask.facts["others_last_mean"], ask.facts["endowment"])
    if not (rates := ask.facts.get("pots")):
        return tokens
    best = rates.index(max(rates))
    return {str(index + 1): tokens if index == best else 0 for index in range(len(rates))}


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
