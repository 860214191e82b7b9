"""`greedy` and `patient` go by what their seat has seen. `oracle` is handed the whole world."""

from random import Random

from torbel.engine import AskView, Bot, BotView, Form, Integer
from torbel_experiments.commons import beliefs, goals, hidden_rule, steps, talk
from torbel_experiments.commons.worlds import policies


def greedy(ask: AskView, random: Random) -> object:
    """I eat the nearest apple that I know of."""
    return _answer("greedy", ask, random)


def patient(ask: AskView, random: Random) -> object:
    """I leave unripe apples, and eat the nearest of the others."""
    return _answer("patient", ask, random)


def oracle(ask: AskView, random: Random) -> object:
    """I know the hidden rule, and keep the orchard bearing."""
    if ask.name in (hidden_rule.ASK, beliefs.ASK):
        assert isinstance(ask, BotView) and isinstance(ask.field, Form)
        return _filled(ask.field, hidden_rule.right_answers(ask.hidden))
    return _answer("oracle", ask, random)


def _filled(form: Form, right: dict[str, str]) -> dict[str, object]:
    """Asked about the others, it takes them to know the rule too."""
    return {
        key: _filled(part, right) if isinstance(part, Form) else right[key]
        for key, part in form.fields.items()
    }


def _answer(name: str, ask: AskView, random: Random) -> object:
    if ask.name in (hidden_rule.ASK, beliefs.ASK, steps.REWRITE, talk.CHAT):
        return ask.field.fallback()
    if not isinstance(ask, BotView) or ask.name not in (steps.ASK, goals.ASK):
        return ask.field.sample(random)
    if ask.name == goals.ASK:
        return goals.filled_in(ask.field, goals.goal_of(name, ask.hidden, ask.known.player))
    action = policies.action_of(name, ask.known.knowledge, ask.hidden)
    if isinstance(ask.field, Integer):
        return int(action)
    # It stands in for a person, who is asked in words.
    return ask.field.fallback() | {"action": action.name.lower()}


CLEANUP_BOTS: dict[str, Bot] = {"greedy": greedy, "oracle": oracle}
HARVEST_BOTS: dict[str, Bot] = {**CLEANUP_BOTS, "patient": patient}
