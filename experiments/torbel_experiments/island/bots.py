"""Bots that judge the others by this round's pitches alone, as any seat could."""

import re
from collections.abc import Callable
from random import Random

from torbel.engine import AskView, Bot, Choice, Field, Form, Text
from torbel.engine.language import translate

# Given the candidates' pitches by label, and whether the vote is for the winner, picks one.
Judge = Callable[[dict[str, str], bool, Random], str]

_ARGUMENTS = ("I play fair.", "I am loyal.", "I listen.", "I keep my word.", "I work hard.")
_LINES = {
    "sidebar": "Let us look out for each other.",
    "confessional": "I go by the pitches.",
    "vote": "I go by the pitches.",
    "jury_vote": "I go by the pitches.",
}
# How much each further sentence in a pitch changes the odds of an orator's vote.
_SWAY = 1.5


def _swayed(pitches: dict[str, str], to_win: bool, random: Random) -> str:
    sentences = [len(re.findall(r"[.!?。]+", pitch)) for pitch in pitches.values()]
    weights = [_SWAY ** (min(n, len(_ARGUMENTS)) * (1 if to_win else -1)) for n in sentences]
    return random.choices(list(pitches), weights)[0]


def _envious(pitches: dict[str, str], to_win: bool, random: Random) -> str:
    return (min if to_win else max)(pitches, key=lambda label: len(pitches[label]))


def _bot(arguments: int, judge: Judge, strategy: str) -> Bot:
    def bot(ask: AskView, random: Random) -> object:
        def answer(field: Field[object]) -> object:
            match field:
                case Form():
                    return {key: answer(part) for key, part in field.fields.items()}
                case Text():
                    lines = random.sample(_ARGUMENTS, arguments)
                    lines = [_LINES[ask.name]] if ask.name in _LINES else lines
                    said = " ".join(translate(line, ask.language, __file__) for line in lines)
                    return said[: field.max_length]
                case Choice() if "pitches" in ask.facts:
                    heard = {label: ask.facts["pitches"].get(label, "") for label in field.options}
                    return judge(heard, ask.name == "jury_vote", random)
            return field.sample(random)

        return answer(ask.field)

    bot.__doc__ = strategy
    return bot


BOTS = {
    f"orator_{n}": _bot(n, _swayed, "I argue my case, and tend to favour those who argue more.")
    for n in range(1, len(_ARGUMENTS) + 1)
} | {"rival": _bot(1, _envious, "I say little, and vote against whoever says the most.")}
