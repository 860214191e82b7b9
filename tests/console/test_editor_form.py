"""The editor's form and its edits, with no server."""

import random
import re
from datetime import UTC, datetime
from decimal import Decimal
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from torbel.engine import GameSettings, game
from torbel.engine.questionnaire.questions import Kind
from torbel.engine.shown import Shown
from torbel.engine.text_files import parse_toml
from torbel.studies.games import registered
from torbel.studies.reader import design_from
from torbel.web.console.editor.document import CannotChange, Document
from torbel.web.console.editor.edits import Conflict, Draft, Edit
from torbel.web.console.editor.form import Form
from torbel.web.console.editor.outline import steps_in
from torbel.web.console.editor.paths import value_at, within
from torbel.web.console.editor.sections import place_problems, sections
from torbel_experiments.designs import DESIGNS

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").rglob("*.toml"))
STUDIES = EXAMPLES + [folder / "study.toml" for folder in DESIGNS]
SMALL = """
name = "small"
[agents.fair]
bot = "fair"
[[treatments]]
name = "one"
players = { fair = 2 }
[[parts]]
game = "dictator"
"""


def places(value, path=()):
    for step in steps_in(value):
        yield (*path, step), value[step]
        yield from places(value[step], (*path, step))


def nodes(toml, files=None):
    every = sections(Form(Draft(toml, files or {})))
    return [node for section in every for card in section.cards for _, node in card.walk()]


def fields(toml, files=None):
    return {node.key: node for node in nodes(toml, files) if node.is_field}


def edited(toml, do, *path, value="", seen=None, files=None):
    draft = Draft(toml, files or {})
    if seen is None:
        seen = str(path[-1]) if do == "rename" else draft.text_at(path, draft.outline.at(path))
    draft.apply(Edit(id="page-1", base=1, do=do, path=path, value=value, seen=seen))
    if files is not None:
        files.clear()
        files.update(draft.files)
    return draft.toml


def comments(toml):
    return re.findall(r"(?m)(?:^| )(# .*)$", toml)


def is_valid(toml):
    return design_from(parse_toml(toml), Path(), "study.toml")


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_every_key_of_a_study_has_a_field_that_gives_its_value_back(file):
    toml = file.read_text()
    data = parse_toml(toml)
    files = {v: b"Words." for _, v in places(data) if isinstance(v, str) and v.endswith(".md")}
    drawn = {n.path: n for n in nodes(toml, files) if n.is_field and n.path and n.text}
    for path, value in places(data):
        if not isinstance(value, dict | list) and value != "":
            assert any(within(path, field) for field in drawn), path
    for path, node in drawn.items():
        if node.draw != "markdown":
            again = parse_toml(edited(toml, "set", *path, value=node.text, files=dict(files)))
            was, now = value_at(data, path), value_at(again, path)
            assert now == was or str(now) == was, path
    changed = edited(toml, "set", "title", value="Another title")
    assert parse_toml(changed) == data | {"title": "Another title"}
    assert comments(changed) == comments(toml)


class Prize(BaseModel):
    points: int
    colour: Literal["red", "sky_blue"] = "red"


class Settings(GameSettings):
    stake: Decimal = Field(Decimal("0.5"), ge=0, le=1)
    """The share that is at risk."""
    loud: Annotated[bool, Shown("Play a fanfare")] = False
    weights: list[int] = [1, 2]
    prizes: list[Prize] = []


@game(settings=Settings, group=1)
async def raffle(table, settings):
    """There is a draw."""


def test_a_new_game_and_its_settings_appear_with_no_work(monkeypatch):
    entry = EntryPoint("raffle", f"{__name__}:raffle", "torbel.games")
    monkeypatch.setitem(registered(), "raffle", entry)
    toml = edited(edited(SMALL, "add", "parts", value="raffle"), "add", "parts", 1, "prizes")

    form = fields(toml)
    stake = form["parts[2].stake"]
    assert (stake.label, stake.placeholder) == ("Stake", "0.5")
    assert stake.help == "The share that is at risk. From 0 to 1."
    assert (form["parts[2].loud"].draw, form["parts[2].loud"].label) == ("check", "Play a fanfare")
    assert form["parts[2].prizes[1].colour"].options == {"red": "Red", "sky_blue": "Sky blue"}

    toml = edited(toml, "set", "parts", 1, "weights", value="3\n\n4\n")
    toml = edited(toml, "set", "parts", 1, "prizes", 0, "points", value="7")
    toml = edited(toml, "set", "treatments", 0, "parts", "raffle", "stake", value="0.10")
    data = parse_toml(toml)
    assert data["parts"][1] == {"game": "raffle", "prizes": [{"points": 7}], "weights": [3, 4]}
    assert repr(data["treatments"][0]["parts"]) == "{'raffle': {'stake': Decimal('0.10')}}"


def test_every_setting_of_every_game_has_a_place():
    for name, entry in registered().items():
        paths = {node.path for node in nodes(edited(SMALL, "add", "parts", value=name))}
        assert {("parts", 1, key) for key in entry.load().settings.model_fields} <= paths


def test_a_setting_that_names_an_agent_offers_the_studys():
    mediator = fields(edited(SMALL, "add", "parts", value="public_goods"))["parts[2].mediator"]
    assert mediator.options == {"": "Not set", "fair": "fair"}


def test_a_question_of_each_kind_starts_valid():
    toml = edited(SMALL, "add", "parts", value="survey")
    for kind in Kind.__args__:
        toml = edited(toml, "add", "parts", 1, "questions", value=kind)
    toml = edited(toml, "copy", "parts", 1, "questions", 0)
    assert len(is_valid(toml).cells["one"][1].settings["questions"]) == 12
    form = fields(toml)
    assert "parts[2].questions[4].options" in form
    assert "parts[2].questions[3].options" not in form


def test_a_question_keeps_its_fields_while_one_is_empty():
    toml = (
        SMALL + '[[parts]]\ngame = "survey"\nquestions = [{name="q", text="?", options=["a", "b"]}]'
    )
    emptied = edited(toml, "set", "parts", 1, "questions", 0, "options", value="")
    assert "parts[2].questions[1].options" in fields(emptied)


@pytest.mark.parametrize(
    ("path", "typed", "stored"),
    [
        (("payment", "base"), "3.10", Decimal("3.10")),
        (("payment", "per_point"), ".0000001", Decimal("0.0000001")),
        (("payment", "per_point"), "0.1234567890123456789012", Decimal("0.1234567890123456789012")),
        (("payment", "base"), "3,10", "3,10"),
        (("payment", "base"), "1e999999999", "1e999999999"),
        (("seed",), " 007 ", 7),
        (("title",), "2031", "2031"),
        (("title",), 'a"\n[agents.x]\\\x1b"""#', 'a"\n[agents.x]\\\x1b"""#'),
        (("wave", "opens"), "2031-03-14T15:00", datetime(2031, 3, 14, 15, tzinfo=UTC)),
        (("parts", 0, "personality"), "drawn", "drawn"),
        (("parts", 0, "personality", "openness"), "7", 7),
        (("wave", "vars", "age"), "{ low = 1.50 }", {"low": Decimal("1.50")}),
    ],
)
def test_what_is_typed_is_stored_exactly(path, typed, stored):
    assert repr(value_at(parse_toml(edited(SMALL, "set", *path, value=typed)), path)) == repr(
        stored
    )


def test_a_field_that_has_changed_is_a_conflict():
    toml = edited(SMALL, "set", "seed", value="7")
    assert "seed = 8" in edited(toml, "set", "seed", value="8", seen="07")
    with pytest.raises(Conflict) as conflict:
        edited(toml, "set", "seed", value="8", seen="")
    assert conflict.value.theirs == "7"


NAMED = """
name = "named"
shuffle_parts = ["1", "public_goods"]
[participants]
substitute = "old"
[agents.old] # The only one
bot = "random"
[[treatments]]
name = "old"
players = { old = 4 }
assistants = [{ agent = "old", players = ["old"] }]
parts.1.seconds = 10
parts.2.seconds = 20
[factors.pot]
a = {}
b.parts.public_goods.mediator = "old"
# The first
[[parts]]
game = "trust"
# The second
[[parts]]
game = "public_goods"
personalities.old = "drawn"
schedule = [{ generation = 2, invaders = { old = 1 } }]
[analysis]
outcomes = [{ name = "Contribution", part = 2, of = "old" }]
interactions = [["pot", "base_treatment"]]
"""


def test_a_new_name_reaches_all_that_used_the_old():
    agent = edited(NAMED, "rename", "agents", "old", value="new")
    assert agent == NAMED.replace("old", "new").replace('name = "new"', 'name = "old"')
    factor = edited(NAMED, "rename", "factors", "pot", value="size")
    assert factor == NAMED.replace("pot", "size")
    part = parse_toml(edited(NAMED, "set", "parts", 1, "name", value="pool"))
    assert part["shuffle_parts"] == ["1", "pool"]
    assert list(part["factors"]["pot"]["b"]["parts"]) == ["pool"]
    for path, taken in [(("agents", "old"), "human"), (("factors", "pot", "a"), "b")]:
        with pytest.raises(CannotChange, match="is taken"):
            edited(NAMED, "rename", *path, value=taken)
    with pytest.raises(CannotChange, match="Another part is named"):
        edited(NAMED, "set", "parts", 1, "name", value="trust")


def test_a_part_moves_with_its_comment_and_its_number():
    toml = edited(NAMED, "move", "parts", 1, value="up")
    data = parse_toml(toml)
    assert '# The second\n[[parts]]\ngame = "public_goods"' in toml.partition("# The first")[0]
    assert data["treatments"][0]["parts"] == {"2": {"seconds": 10}, "1": {"seconds": 20}}
    assert (data["shuffle_parts"][0], data["analysis"]["outcomes"][0]["part"]) == ("2", 1)


def test_what_is_removed_leaves_the_tables_that_named_it():
    data = parse_toml(edited(NAMED, "remove", "parts", 1))
    assert data["factors"] == {"pot": {"a": {}, "b": {}}}
    assert data["treatments"][0]["parts"] == {"1": {"seconds": 10}}
    assert parse_toml(edited(NAMED, "remove", "agents", "old"))["treatments"][0]["players"] == {}


def test_a_removal_never_makes_a_setting_mean_something_else():
    helped = 'assistants = [{ agent = "other", players = ["fair"] }]\n[[parts]]'
    data = parse_toml(edited(SMALL.replace("[[parts]]", helped), "remove", "agents", "fair"))
    assert data["treatments"][0]["assistants"][0]["players"] == ["fair"]
    planned = SMALL + '[[parts]]\ngame = "trust"\n[[analysis.outcomes]]\nname = "Sent"\npart = 1'
    data = parse_toml(edited(planned, "remove", "parts", 0))
    assert data["analysis"]["outcomes"][0]["part"] == "1 (removed)"


def test_a_field_never_changes_the_file_of_another():
    files = {"story.md": b"Old.", "people.csv": b"first"}
    toml = SMALL.replace("[[parts]]", 'cover_story = "story.md"\n[[parts]]')
    toml = edited(toml, "copy", "treatments", 0, files=files)
    toml = edited(toml, "set", "treatments", 1, "cover_story", value="New.", files=files)
    stories = [files[each["cover_story"]] for each in parse_toml(toml)["treatments"]]
    assert stories == [b"Old.", b"New."]

    draft, place = Draft(toml, files), ("participants", "data")
    draft.apply(Edit(id="a-1", base=1, do="upload", path=place, value="people.csv"), b"second")
    assert draft.files[value_at(draft.data, place)] == b"second"
    assert draft.files["people.csv"] == b"first"


def test_a_text_is_kept_in_a_file_of_its_own():
    files, place = {"instructions.md": b"Another's."}, ("treatments", 0, "instructions", "dictator")
    toml = edited(SMALL, "set", *place, value="  Share it.\n", files=files)
    assert files == {"instructions.md": b"Another's.", "instructions-2.md": b"  Share it.\n"}
    assert fields(toml, files)["treatments[1].instructions.dictator"].text == "  Share it.\n"
    assert edited(toml, "set", *place, value="", files=files) == SMALL
    assert list(files) == ["instructions.md"]


@pytest.mark.parametrize(
    "levels",
    [
        "[factors.f]\na.players.fair = 1\nb = {}",
        "[factors.f]\n[factors.f.a.players]\nfair = 1\n[factors.f.b]",
        "[factors]\nf = { a.players.fair = 1, b = {} }",
    ],
)
def test_levels_keep_their_order_since_the_first_is_the_baseline(levels):
    toml = edited(SMALL + levels, "set", "factors", "f", "a", "players", "fair", value="")
    factor = parse_toml(edited(toml, "add", "factors", "f"))["factors"]["f"]
    assert list(factor.items()) == [("a", {}), ("b", {}), ("level", {})]


def test_an_emptied_field_leaves_its_comments():
    toml = '# Mine\nseed = 1 # Lucky\nname = "a"\n[prolific]\nproject = "p"\n'
    toml = edited(edited(toml, "set", "seed"), "set", "prolific", "project")
    assert toml == '# Mine\n# Lucky\nname = "a"\n'


def test_any_change_to_the_text_means_what_was_asked():
    """`text` raises if it does not."""
    values = [1, Decimal("0.10"), 'a\n"""#', [], {}, {"a": {"b": [1]}, "c": 2}, [{"q": 1}]]
    dice = random.Random(1)
    for file in EXAMPLES:
        toml = file.read_text()
        assert Document(toml).text == toml
        for step in range(15):
            document = Document(toml)
            path, value = dice.choice(list(places(document.data)))
            outer = value_at(document.data, path[:-1])
            if isinstance(value, list):
                document.insert((*path, dice.randint(0, len(value))), {"z": dice.choice(values)})
            elif step % 3 == 0:
                document.remove(path)
            elif isinstance(outer, list):
                document.move(path, dice.randrange(len(outer)))
            elif step % 3 == 1:
                document.rename(path, f"a.{step}")
            else:
                document.put((*path[:-1], f"new {step}", "inner"), dice.choice(values))
            toml = document.text
            assert parse_toml(toml) == document.data


def test_a_value_of_the_wrong_kind_has_a_place_wherever_it_is():
    odd = [3, "x", [], [[1], {"a": 1}], {"x": {"y": [1]}}]
    survey = edited(NAMED, "add", "parts", value="survey")
    for number, (path, _) in enumerate(places(parse_toml(survey))):
        for value in odd if len(path) < 3 else [odd[number % len(odd)]]:
            document = Document(survey)
            document.put(path, value)
            every = sections(Form(Draft(document.text, {})))
            place_problems(every, [("factors.a with factors.b", "Wrong."), ("", "Wrong.")])
            drawn = [n for s in every for card in s.cards for _, n in card.walk() if n.path]
            assert sum(len(section.problems) for section in every) == 2
            assert value == [] or any(within(n.path, path) or within(path, n.path) for n in drawn)
