"""Nothing that a library game shows a seat, or sends a model, is left in English."""

import ast
import inspect
import re
from dataclasses import replace

import pytest

from tests.languages.playing import play
from tests.languages.sources import AGENTS, GAMES, has_words
from tests.languages.test_play import ENGLISH, NOT_WORDING
from torbel.engine.language import Language, catalogue, placeholders
from torbel.engine.simulation import plan_for
from torbel.engine.society import Briefing
from torbel.studies.games import library

pytestmark = pytest.mark.parametrize("code", ["de", "zh"])

# The JSON value with which a model waits in real time.
NULL = re.compile(r"\bnull\b")
BESIDE = GAMES / "library/common.py"
LIBRARY = {name: entry.load() for name, entry in library().items()}
# Beside the default form. A game that has `matching` is also played by partners and by strangers.
OPTIONS = {
    "auction": [{"price": "first"}],
    "bertrand": [{"messages": 1, "rounds": 2}],
    "dictator": [{"everyone": True, "belief_prize": 10}, {"belief_prize": 10}],
    "die_roll": [{"own_die": True, "rounds": 2}],
    "matrix_game": [{"preset": "battle_of_the_sexes"}, {"payoffs": [[(1, 2)] * 8] * 8}],
    "network_cooperation": [{"rewiring": False, "rounds": 2}],
    "prisoners_dilemma": [{"continue_with": "0.5"}, {"plays": 2, "rounds": 2}],
    "real_effort": [{"task": "counting"}, {"task": "sliders"}, {"tournament": 2}],
    "time_list": [{"sooner_weeks": 1}],
    "trust": [{"strategy_method": True}],
    "ultimatum": [{"strategy_method": True}],
}
# These shorten a game, and show no other wording.
SHORT = {
    "double_auction": {"rounds": 1, "trading_seconds": 12},
    "real_effort": {"task_seconds": 30},
    **{name: {"rounds": 2} for name in ("bertrand", "cournot", "minimum_effort")},
    "network_cooperation": {"rounds": 3},
}


def forms(game):
    """Each with its number of players."""
    for options in [{}, *OPTIONS.get(game.name, [])]:
        yield SHORT.get(game.name, {}) | options, options.get("tournament", game.players)
    if "matching" in game.settings.model_fields:
        yield {"rounds": 2}, game.players
        yield {"rounds": 2, "matching": "strangers"}, 2 * game.players


@pytest.mark.parametrize("name", LIBRARY)
def test_a_game_is_wholly_translated(code, name):
    game, missed = LIBRARY[name], set()

    class Watched(Language):
        def say(self, text, you=""):
            needed = f"{you}=you\x04{text}" if you in placeholders(text) else text
            if has_words(text) and needed not in self.entries:
                missed.add(needed)
            return super().say(text, you)

    language = Watched(code, Language.of(code, game.source, AGENTS).entries)
    for seed, (settings, players) in enumerate(forms(game)):
        plan = plan_for(game, ["random"] * players, settings, seed)
        plan = replace(plan, language=language, briefing=Briefing(quiz_agents=["random"]))
        checked = game.settings.model_validate(settings)
        rules = [game.instructions(checked, players, code, people) for people in (True, False)]
        for text in {*play(plan, seed), *rules}:
            assert not ENGLISH[code].search(NOT_WORDING.sub("", NULL.sub("", text))), text
    assert not missed


def sentences(node):
    """The wording in the source, for branches that no play reaches."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.FunctionDef(name="findings" | "problem"):
            return
        case ast.Constant(value=str(text)) if has_words(text):
            if " " in text.strip() or text.istitle():
                yield text
    for child in ast.iter_child_nodes(node):
        yield from sentences(child)


def test_every_sentence_title_and_bot_has_an_entry(code):
    files = {BESIDE, *(game.source for game in LIBRARY.values())}
    found = {text for file in files for text in sentences(ast.parse(file.read_text("utf-8")))}
    assert len(found) > 100
    for game in LIBRARY.values():
        found |= {game.title, *(bot.__doc__.partition("\n")[0] for bot in game.bots.values())}
    assert not found - Language.of(code, BESIDE).entries.keys()


def test_entries_keep_their_placeholders_and_are_marked(code):
    entries = catalogue(code, BESIDE)
    assert entries.keys() == catalogue("de", BESIDE).keys()
    for text, entry in entries.items():
        assert placeholders(entry) == placeholders(text)
        assert not ENGLISH[code].search(re.sub(r"\{\w+\}", "", entry)), entry
    assert "Model-translated" in (BESIDE.parent / f"locales/{code}.po").read_text("utf-8")


@pytest.mark.parametrize("name", LIBRARY)
def test_instructions_use_the_settings_and_conditions_that_the_english_does(code, name):
    game = LIBRARY[name]

    def uses(template):
        tags = " ".join(re.findall(r"{[{%].*?[%}]}", template, re.DOTALL))
        known = {*game.settings.model_fields, "players", "people", "course", "cells"}
        return set(re.findall(r"\w+", tags)) & known, re.findall(r"{%\s*(.*?)\s*%}", template)

    translated = game.source.with_name(f"{game.stem}.{code}.md").read_text("utf-8")
    assert uses(translated) == uses(inspect.getdoc(game.play))
    assert "Model-translated" in translated
