"""Numbers, grammar, what stays as written, and an author's own catalogue."""

import re
from decimal import Decimal
from random import Random

import pytest

from tests.languages.playing import PARTS, design_of, play
from tests.languages.sources import GAMES, ROOT
from torbel.engine import Amount, AskView, Form, Items, Note, Rejected, Said, Seat, Share, Text
from torbel.engine.events import Place
from torbel.engine.fields import Reading
from torbel.engine.game import random_bot
from torbel.engine.language import Language
from torbel.engine.lens import Lens
from torbel.engine.numbers import read_number, tidy
from torbel.engine.values import Words
from torbel.play.page_assets import in_own_words, wording
from torbel.studies.design import Design
from torbel.studies.problems import StudyError

GERMAN = Language.of("de", GAMES / "bargaining/rules.py")
LENS = Lens(1, {1: "1", 2: "3"}, {}, {"t": "Continue"}, GERMAN)


def shown_in(design):
    return "\n".join(play(design.plan("only", 1, design.lineup("only", 1, [1, 2])), 0))


def test_numbers_are_shown_as_is_usual_there(tmp_path):
    number = Decimal("-1234.5")
    assert [tidy(number, 2, code) for code in ("en", "de", "zh")] == [
        "−1,234.5",
        "−1.234,5",
        "−1,234.5",
    ]
    assert LENS.show(Note("{x}", x=Share("0.125")).logged)["text"] == "12,5\u00a0%"
    shown = shown_in(design_of(tmp_path, "de", PARTS["donor"]))
    assert "**1.234,5 Einheiten**" in shown and "Sie haben: 1.234,5" in shown


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("2,5", "2.5"), ("2.5", "2.5"), ("1.234,5", "1234.5"), ("1.234.567", "1234567")],
)
def test_german_numbers_are_read_as_meant(typed, meant):
    assert read_number(typed, "de") == Decimal(meant)


@pytest.mark.parametrize("code", ["en", "de", "zh"])
@pytest.mark.parametrize("typed", ["1.250", "1,250", "12.34,5", "1,2,3"])
def test_a_doubtful_number_is_asked_again(typed, code):
    with pytest.raises(Rejected):
        read_number(typed, code)


def test_a_rejection_names_its_field_and_has_local_numbers():
    form = Form("", {"gift": Amount("", Decimal(0), Decimal("1234.5"))})
    with pytest.raises(Rejected) as caught:
        form.parse({"gift": 2000}, Reading(language="de"))
    assert caught.value.worded("de") == "gift: Geben Sie eine Zahl von 0 bis 1.234,5 ein."


def test_german_has_other_forms_for_the_reader():
    def told(template, seat):
        return LENS.show(Note(template, who=Seat(seat)).logged)["text"]

    assert told("No answer came from {who}.", 1) == "Von Ihnen kam keine Antwort."
    assert told("No answer came from {who}.", 2) == "Von Spieler 3 kam keine Antwort."
    assert told("{who} ended the talk.", 1) == "Sie haben das Gespräch beendet."


def test_a_players_words_and_a_pictures_name_are_not_translated():
    words = Words("Continue", "t")
    said = LENS.show(Said(Seat(1), words).logged)
    assert (said["speaker"], said["words"]) == ("Sie", "Continue")
    assert LENS.show(Note(words).logged)["text"] == '"Continue"'
    rows = LENS.show(Items("", [("books", "books", 1, "")]).logged)["rows"]
    assert rows == [["books", "Bücher", "1", ""]]


def test_a_researchers_text_is_not_translated(tmp_path):
    survey = """game = "survey"
heading = "Survey"
questions = [{ name = "q", text = "Your strategy", options = ["Yes", "A person"] }]"""
    ethics = '[ethics]\nagent_earnings = "Continue"'
    shown = shown_in(design_of(tmp_path, "de", survey, more=ethics))
    assert "\nContinue\n" in shown and "\nSurvey\n" in shown and "(Your strategy)" in shown
    assert '"Yes", "A person", "Keine Angabe"' in shown


def test_only_the_default_title_is_translated(tmp_path):
    study = design_of(tmp_path, "de", 'game = "public_goods"').study
    assert study.shown_title == "Eine Studie zu Entscheidungen"
    assert study.model_copy(update={"title": "Continue"}).shown_title == "Continue"


@pytest.fixture
def own_game(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from torbel.engine import Integer, game\n"
        "@game()\n"
        "async def guess(table, settings):\n"
        '    "Pick well."\n'
        '    await table.ask_all("n", Integer("Your number?", 0, 9, default=0))\n'
    )
    (tmp_path / "guess.de.md").write_text("Wählen Sie gut, alle {{ players }}.", "utf-8")
    (tmp_path / "locales").mkdir()
    return tmp_path / "locales/de.po"


def test_an_authors_catalogue_lies_beside_the_game_and_is_frozen(tmp_path, own_game):
    own_game.write_text('msgid "Your number?"\nmsgstr "Ihre Zahl?"\n')
    frozen = design_of(tmp_path, "de", 'game = "mine.py:guess"').model_dump_json()
    own_game.unlink()
    shown = shown_in(Design.model_validate_json(frozen))
    assert "Wählen Sie gut, alle 4." in shown and "Ihre Zahl?" in shown


@pytest.mark.parametrize("entry", ['"Ihre {Zahl}?"', '"Ihre {"', '"a"\nnonsense'])
def test_a_broken_catalogue_is_refused_with_the_study(tmp_path, own_game, entry):
    own_game.write_text(f'msgid "Your number?"\nmsgstr {entry}\n')
    with pytest.raises(StudyError, match=r"de\.po"):
        design_of(tmp_path, "de", 'game = "mine.py:guess"')


@pytest.mark.parametrize(("code", "said"), [("en", "1 point"), ("de", "1 Punkt")])
def test_one_of_something_is_singular(code, said):
    lens = Lens(1, {}, {}, {}, Language.of(code))
    assert lens.show(Note("{points} points", points=Decimal("1.0")).logged)["text"] == said


def test_the_random_bot_writes_in_the_studys_language():
    ask = AskView("", "", Form("", {"line": Text("", 50)}), Place(), [], {}, "", "de")
    assert random_bot(ask, Random(1))["line"].startswith("Zufallstext ")


def test_chinese_has_one_word_for_you():
    files = [
        file
        for top in ("platform", "experiments", "agents", "static")
        for file in (ROOT / top).rglob("*zh*")
    ]
    assert files and not [file for file in files if "您" in file.read_text("utf-8")]


@pytest.mark.parametrize("code", ["de", "zh"])
def test_the_pages_catalogue_has_just_what_its_scripts_say(code):
    scripts = [*(ROOT / "static/play").rglob("*.js"), *GAMES.glob("*/static/*.js")]
    code_of_all = "".join(file.read_text("utf-8") for file in scripts)
    assert set(re.findall(r'\bsay\(\s*"([^"]+)"', code_of_all)) == wording(code).keys()
    assert in_own_words("en", {}).keys() <= wording(code).keys()
