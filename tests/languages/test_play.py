"""Nothing that a seat is shown, or a model is sent, is left in English."""

import re
from dataclasses import replace
from itertools import product

import pytest

from tests.languages.playing import PARTS, design_of, play
from tests.languages.sources import GAMES, SPEAKING, has_words, sentences
from torbel.engine import answers
from torbel.engine.language import Language, catalogue, placeholders, translate
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.society import Briefing
from torbel_experiments.bargaining import bargaining
from torbel_experiments.bargaining.phrases import agrees, read_demand, say_demand
from torbel_experiments.bargaining.splits import takes
from torbel_experiments.donor import donor
from torbel_experiments.public_goods import public_goods

pytestmark = pytest.mark.parametrize("code", ["de", "zh"])

# Players' words, the keys and values of JSON, and the mark of a player who faces south on a map.
NOT_WORDING = re.compile(r'"[^"\n]*"|JSON|true|false|\b[A-E]v\b')
ENGLISH = {
    "de": re.compile(r"\b(the|you|your|and|of|to|is|player|round|points?)\b", re.IGNORECASE),
    "zh": re.compile("[A-Za-z]{2,}"),
}


@pytest.mark.parametrize("part", PARTS)
def test_a_game_is_wholly_translated(code, part, tmp_path):
    missed = set()

    class Watched(Language):
        def say(self, text, you=""):
            needed = f"{you}=you\x04{text}" if you in placeholders(text) else text
            if has_words(text) and needed not in self.entries:
                missed.add(needed)
            return super().say(text, you)

    for seed, disclosure in enumerate(["labelled", "count", "maybe"]):
        design = design_of(tmp_path, code, PARTS[part], disclosure)
        plan = replace(
            design.plan("only", seed + 1, design.lineup("only", 1, [1, 2])),
            language=Watched(code, design.wording),
            briefing=Briefing(quiz_agents=["random"]),
        )
        for text in set(play(plan, seed)):
            assert not ENGLISH[code].search(NOT_WORDING.sub("", text)), text
    assert not missed


@pytest.mark.parametrize("beside", SPEAKING, ids=lambda file: file.parent.name)
def test_every_sentence_in_the_source_has_an_entry(code, beside):
    found = set(sentences(beside))
    assert len(found) > 20
    assert not found - Language.of(code, beside).entries.keys()


@pytest.mark.parametrize("beside", SPEAKING, ids=lambda file: file.parent.name)
def test_entries_keep_their_placeholders_and_are_marked(code, beside):
    entries = catalogue(code, beside)
    assert entries.keys() == catalogue("de", beside).keys()
    for key, entry in entries.items():
        context, _, text = key.rpartition("\x04")
        assert placeholders(entry) == placeholders(text) - {context.removesuffix("=you")}
    assert "Model-translated" in (beside.parent / f"locales/{code}.po").read_text("utf-8")


@pytest.mark.parametrize("game", [donor, public_goods, bargaining], ids=lambda game: game.name)
def test_instructions_use_every_setting_that_the_english_does(code, game):
    def settings_in(name):
        text = (GAMES / game.name / name).read_text("utf-8")
        words = re.findall(r"\w+", " ".join(re.findall(r"{[{%].*?[%}]}", text)))
        return set(words) & game.settings.model_fields.keys()

    assert settings_in(f"instructions.{code}.md") == settings_in("instructions.md")


@pytest.mark.parametrize("game", [donor, public_goods, bargaining], ids=lambda game: game.name)
def test_bots_write_in_the_language(code, game):
    bots = [*game.bots.keys() - {"random"}]
    bots = sorted(bots * 2)[: 8 if len(bots) == 4 else 6]
    short = {} if game is bargaining else {"rounds": 2}
    plan = plan_for(game, bots, {"generations": 1, "strategies": True, **short})
    plan = replace(plan, language=Language.of(code, game.source))
    society = Simulation(plan).finish(
        lambda ask: answers.by_bot(ask, game.bot(ask.seated.occupant.agent), plan.seed)
    )
    assert len(society.state.texts) >= len(bots)
    assert not [text for text in society.state.texts.values() if ENGLISH[code].search(text)]


def test_bargaining_bots_read_what_they_say_and_leave_doubt_unread(code):
    for pool in product([1, 2, 4], repeat=3):
        for take in takes(pool):
            assert read_demand(pool, say_demand(pool, take, code), code) == take
    yes, *doubtful = {
        "de": [
            "Einverstanden!",
            "Ich nehme den Hut, die Bücher bekommen Sie",
            "Ich will nicht 2 Bücher",
        ],
        "zh": ["好的", "我拿帽子。书归你", "我不要两本书"],
    }[code]
    assert agrees(yes, code)
    for words in doubtful:
        assert not agrees(words, code) and read_demand((2, 1, 1), words, code) is None


def test_the_reader_has_the_name_that_the_page_knows(code):
    assert translate("you", code) == {"de": "Sie", "zh": "你"}[code]
