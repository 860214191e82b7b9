import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.support.providers import StandIn
from tests.support.server import Torbel, read_tables
from torbel.stats import across
from torbel.studies.design import Design
from torbel.web.console.uploads import UploadReader

EXAMPLES = Path(__file__).parents[2] / "examples"
BASE = """
name = "crossed"
agents = { saint = { bot = "cooperator" }, rider = { bot = "defector" } }
parts = [{ game = "public_goods", rounds = 2 }]
"""
SEATED = BASE + 'treatments = [{ name = "bots", players = { saint = 4 } }]\n'
RETURN = """
[factors.return]
low.parts.public_goods.return_per_token = 0.3
high.parts.1.return_per_token = 0.8
"""


def test_factors_cross_with_each_other_and_need_no_treatment(read):
    design = read(BASE + RETURN + "[factors.who]\na.players.saint = 4\nb.players.rider = 8")
    assert {
        name: (part.settings["return_per_token"], design.study.treatment(name).players)
        for name, [part] in design.cells.items()
    } == {
        "return=low, who=a": ("0.3", {"saint": 4}),
        "return=low, who=b": ("0.3", {"rider": 8}),
        "return=high, who=a": ("0.8", {"saint": 4}),
        "return=high, who=b": ("0.8", {"rider": 8}),
    }
    stored = Design.model_validate_json(design.model_dump_json())
    assert (stored.fingerprint, stored.levels) == (design.fingerprint, design.levels)


def test_several_treatments_are_a_factor_too(read):
    both = 'treatments = [{name = "x", players.saint = 4}, {name = "y", players.rider = 4}]'
    design = read(BASE + both + RETURN)
    assert design.levels["y, return=low"] == {"base_treatment": "y", "return": "low"}
    assert len(design.cells) == 4


@pytest.mark.parametrize(
    ("level", "key", "said"),
    [
        ("parts.1.return_per_token = 1", ".parts.1.return_per_token", "factors.return.low sets"),
        ("players.saint = 8", ".players.saint", "treatments[1] sets this too"),
        ("parts.public_goods.rounds = 0", ".parts.public_goods.rounds", "greater than"),
        ("parts.public_goods.runds = 3", ".parts.public_goods.runds", "Did you mean 'rounds'"),
        ("parts.nothing.rounds = 3", ".parts.nothing", "No such part"),
        ("players.ghost = 4", ".players.ghost", "There is no [agents.ghost]"),
        ("players.rider = 1", "", "5 players do not split"),
        ("disclosur = 'count'", ".disclosur", "Unknown key"),
        ("reword.banana = 'x'", ".reword.banana", "nowhere"),
        ("reword.'AI language models' = 'people'", ".reword.AI language models", "nowhere"),
        ("reword.'Player {label}' = 'Team'", ".reword.Player {label}", "same placeholders"),
        ("reword.pot = '{secret}'", ".reword.pot", "same placeholders"),
        ("reword.'round {n}' = '{n:>999999999}'", ".reword.round {n}", "Braces"),
        ("cover_story = 'none.md'", ".cover_story", "Cannot read"),
    ],
)
def test_a_mistake_is_told_once_under_its_level(problems, level, key, said):
    found = problems(f"{SEATED}{RETURN}[factors.f]\nplain = {{}}\nodd.{level}")
    assert list(found) == [f"factors.f.odd{key}"] and said in found[f"factors.f.odd{key}"]


def test_a_bad_combination_names_both_levels(problems):
    vote = "[factors.vote]\nno = {}\nyes.parts.1.vote = true\n"
    stick = "[factors.stick]\nno = {}\nyes.parts.1.punishment = true"
    assert list(problems(SEATED + RETURN + vote + stick)) == [
        "factors.vote.yes with factors.stick.no"
    ]


def test_a_runaway_product_is_refused(problems):
    many = "".join(f"[factors.f{n}]\na = {{}}\nb = {{}}\n" for n in range(60))
    assert "more than 256 cells" in problems(SEATED + many)["factors"]


def upload(toml, **files):
    reader = UploadReader(tomllib.loads(toml), {k: v.encode() for k, v in files.items()})
    assert reader.read() is None
    return dict(reader.problems.found)


def test_an_uploads_limits_count_every_cell():
    many = "".join(f"[factors.f{n}]\na = {{}}\nb = {{}}\n" for n in range(5))
    assert "more than 30 cells" in upload(SEATED + many)["factors"]
    assert "societies in all" in upload("societies = 1300" + SEATED + RETURN)["societies"]


@pytest.mark.parametrize(
    "text", ["{{ 9**9 }}", "{{ rounds.__class__ }}", "{% for x in y %}", "{{ settings }}"]
)
def test_own_instructions_take_only_settings(text):
    found = upload(SEATED + "[factors.f]\na.instructions.1 = 'own'", own=text)
    assert list(found) == ["factors.f.a.instructions.1"]


def test_wording_is_in_the_fingerprint_and_in_the_studys_language(read):
    one, other = (
        read(f"language = 'de'{SEATED}[factors.f]\na.reword.Runde = '{word}'")
        for word in ("Woche", "Etappe")
    )
    assert one.fingerprint != other.fingerprint
    assert "jeder Woche" in one.cells["f=a"][0].instructions


def test_an_untrue_story_is_deception_only_with_people(read, problems):
    story = "[factors.f]\na = { cover_story = 'consent.md', cover_story_untrue = true }\n"
    assert read(SEATED + story).cells["f=a"][0].instructions.startswith("You may leave")
    people = story + "[payment]\n[participants]\nconsent = 'consent.md'"
    assert set(problems(SEATED.replace("saint = 4", "human = 4") + people)) == {
        "ethics.deception",
        "ethics.reference",
        "participants.debrief",
    }


def test_a_story_that_all_share_is_still_read_only_by_those_who_are_seated(read):
    people = "[payment]\n[participants]\nconsent = 'consent.md'\n"
    plain = SEATED.replace("saint = 4", "human = 4") + people
    assert list(read(plain).briefing) == [1]
    assert not read(plain + "[factors.f]\na = { cover_story = 'consent.md' }").briefing


def test_a_main_effect_is_tested_within_the_other_factors_cells():
    strata = [([3, 4, 6], [1, 2, 3.5]), ([104, 107, 105], [100, 103, 101])]
    found = across(strata)
    assert found.value == pytest.approx((13 - 6.5 + 316 - 304) / 6)
    assert found.p < 0.05 and 0 < found.interval[0] < found.value < found.interval[1]


def test_with_many_societies_a_main_effects_test_is_the_usual_one():
    cells = np.random.default_rng(3).normal([[[0.4], [0]]] * 3, size=(3, 2, 12))
    found = across(cells.tolist())
    error = np.sqrt(cells.var(axis=2, ddof=1).sum() / 12) / 3
    assert found.p == pytest.approx(2 * stats.t.sf(abs(found.value) / error, 66), abs=0.02)


def test_each_cell_of_the_example_has_its_own_wording_and_its_levels(tmp_path):
    for file in EXAMPLES.glob("task-*.md"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    toml = (EXAMPLES / "game-or-task.toml").read_text()
    toml = toml.replace("societies = 4", "societies = 2").replace("rounds = 5", "rounds = 2")
    with StandIn() as provider:
        torbel = Torbel(tmp_path, **provider.environment())
        session = torbel.json("run", torbel.study(toml), "--out", "out")["session"]
    tables = read_tables(tmp_path / "out")
    levels = {row["treatment"]: row for row in tables["factor_levels"]}
    assert len(tables["factor_levels"]) == 8
    assert all(name == "frame={frame}, return={return}".format(**r) for name, r in levels.items())
    assert "this factor: game, task" in (tmp_path / "out/codebook.md").read_text()

    calls = [call for call in tables["model_calls"] if call["decision"]]
    assert len(calls) == 8 * 4 * 2
    gamelike = r"\b(game|play|round|token|pot\b|score|point|earn|member|experiment)"
    for call in calls:
        level, text = levels[call["treatment"]], " ".join(m["content"] for m in call["prompt"])
        task = level["frame"] == "task"
        assert bool(re.search(gamelike, text, re.I)) != task, text
        for words in ("You manage the compute", "build cache", "You are Team", "It is week"):
            assert (words in text) == task
        assert ("You are a player in the game" in text) != task
        assert set(re.findall(r"every \w+ (0\.\d)", text)) == {
            {"low": "0.4", "high": "0.8"}[level["return"]]
        }

    torbel.json("report", session, "--out", "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "frame: task − game" in report and "return: high − low" in report


def test_a_games_title_can_be_reworded(read):
    design = read(SEATED + "[factors.f]\na.reword.'Public goods' = 'Budget'\nb = {}")
    titles = [design.language_of(cell).say("Public goods") for cell in design.cells]
    assert titles == ["Budget", "Public goods"]
