"""Edits as a page sends them."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from bs4 import BeautifulSoup

from tests.console.researcher import post, study
from torbel.engine.text_files import parse_toml

PARTS = study(game="trust") + '[[parts]]\ngame = "dictator"\n'


def stored(researcher, toml):
    files = [("files", ("study.toml", toml)), ("files", ("consent.md", "You may leave."))]
    made = researcher.api.post("/studies", files=files)
    assert made.status_code == 201, made.text
    return made.json()["id"]


def data_of(researcher, id):
    return parse_toml(researcher.get(f"/studies/{id}")["toml"])


class Page:
    """One that was drawn from the first version, and never since."""

    def __init__(self, researcher, id):
        self._http, self._url = researcher.http, f"/console/studies/{id}/edit/save/"
        self._ids = (f"{name}-{n}" for name in [secrets.token_hex(4)] for n in count())

    def edit(self, do, *path, **more):
        return {"id": next(self._ids), "base": 1, "do": do, "path": path, **more}

    def send(self, edit):
        answer = post(self._http, self._url, sent=json.dumps({"edits": [edit]}))
        assert answer.status_code == 200, answer.text
        return answer.json()["results"][0]

    def do(self, *what, **more):
        return self.send(self.edit(*what, **more))


def test_an_edit_that_is_sent_many_times_acts_once_and_others_all_act(owner):
    page = Page(owner, id := stored(owner, PARTS))
    edits = [page.edit("add", "parts", value="svo")] * 4
    edits += [page.edit("set", "listing", key, value="9") for key in ("minutes", "places")]
    with ThreadPoolExecutor(6) as pool:
        assert {result["state"] for result in pool.map(page.send, edits)} == {"saved"}
    data = data_of(owner, id)
    assert [part["game"] for part in data["parts"]] == ["trust", "dictator", "svo"]
    assert data["listing"] == {"minutes": 9, "places": 9}


def test_an_edit_from_an_older_page_finds_its_place_or_says_that_it_is_gone(owner):
    id = stored(owner, PARTS)
    first, second = Page(owner, id), Page(owner, id)
    first.do("move", "parts", 1, value="up")
    first.do("rename", "agents", "saint", value="angel", seen="saint")
    assert second.do("set", "parts", 1, "endowment", value="8")["state"] == "saved"
    assert (
        second.do("set", "treatments", 0, "players", "saint", value="5", seen="3")["version"] == 5
    )
    data = data_of(owner, id)
    assert data["parts"][0] == {"game": "dictator", "endowment": 8}
    assert data["treatments"][0]["players"] == {"human": 1, "angel": 5}

    assert "Someone else changed it" in first.do("remove", "parts", 1)["why"]
    assert first.do("remove", "parts", 0)["state"] == "saved"
    assert "removed" in second.do("set", "parts", 0, "endowment", value="9")["why"]
    assert data_of(owner, id)["parts"] == [{"game": "dictator", "endowment": 8}]


def test_an_edit_never_lands_in_another_part_after_the_text_was_replaced(owner):
    page = Page(owner, id := stored(owner, PARTS))
    swapped = PARTS.replace('"trust"\nseconds', '"svo"\nseconds')
    assert owner.api.put(f"/studies/{id}", json={"toml": swapped, "version": 1}).status_code == 200
    assert page.do("set", "parts", 0, "seconds", value="5", seen="600")["state"] == "refused"
    assert page.do("set", "parts", 1, "seconds", value="5")["state"] == "saved"
    assert page.do("set", value=PARTS, seen=PARTS)["state"] == "conflict"


@pytest.mark.parametrize(
    ("do", "path", "value", "why"),
    [
        ("set", (), "name = ", "not valid TOML"),
        ("set", ("title",), "x" * 200_000, "larger than 100 KB"),
        ("set", ("parts", 9, "rounds"), "1", "no such place"),
        ("set", ("name", "inner"), "1", "no such place"),
        ("add", ("parts",), "mine.py:game", "cannot be added"),
        ("move", ("name",), "up", "no such place"),
        ("upload", (), "../consent.md", "cannot be named"),
    ],
    ids=lambda given: str(given)[:20],
)
def test_an_edit_that_cannot_be_stored_is_refused(owner, do, path, value, why):
    page = Page(owner, id := stored(owner, PARTS))
    result = page.do(do, *path, value=value, seen="" if path else PARTS)
    assert result["state"] == "refused"
    assert why in result["why"]
    assert owner.get(f"/studies/{id}")["toml"] == PARTS


@pytest.mark.parametrize(
    "toml",
    [
        "a" + ".a" * 90 + " = 1",
        "seed = 0x" + "f" * 5000 + "\n[[parts]]\ngame = 0x" + "f" * 5000,
        "treatments = [" + "{}," * 5000 + "]",
    ],
    ids=["deep", "vast", "many"],
)
def test_a_study_past_the_limits_still_opens(owner, toml):
    page = owner.http.get(f"/console/studies/{stored(owner, toml)}/edit/?section=files")
    assert "to fix before it can run" in page.text
    assert toml in page.text


ODD = """
name = "<script>alert(1)</script>"
colour = "red"
payment = 3
[agents."<b>"]
modle = "x"
[[treatments]]
name = "one"
players = { human = "two", nobody = 1 }
parts.trust.roundz = 2
[[parts]]
game = "mine.py:game"
stake = [1, { a = 2 }]
[[parts]]
game = "trust"
multiplier = "{{ 7 * 7 }}"
"""


@pytest.mark.parametrize(
    ("section", "key", "value", "problem"),
    [
        ("basics", "colour", "red", "Unknown key"),
        ("pay", "payment", "3", "should be a table"),
        ("players", "agents.<b>", '{ modle = "x" }', "Give exactly one of"),
        ("players", "treatments[1].players.human", "two", "valid integer"),
        ("parts", "parts[1].game", None, "cannot run its own code"),
        ("parts", "parts[2].multiplier", "{{ 7 * 7 }}", "not '{{ 7 * 7 }}'"),
    ],
)
def test_an_odd_study_opens_with_each_problem_beside_its_field(owner, section, key, value, problem):
    response = owner.http.get(f"/console/studies/{stored(owner, ODD)}/edit/?section={section}")
    assert "<script>alert" not in response.text
    assert "<b>" not in response.text
    page = BeautifulSoup(response.text, "html.parser")
    field = page.find(attrs={"name": key})
    assert field.get("value") == value
    assert problem in page.find(id=field["aria-describedby"].split()[0]).text
    assert page.select(f'#problems a[data-to="{field.parent["id"]}"]')


ASKED = """
[[parts]]
game = "survey"
[[parts.questions]]
name = "age"
text = "How old are you?"
low = 18
high = 99
[[parts.questions]]
name = "why"
"""


@pytest.mark.parametrize(
    ("use", "key"),
    [
        ('text = "Why?"\nshow_if = "age > 30"', "parts[2].questions[2].show_if"),
        ('text = "Why {{ age }}?"', "parts[2].questions[2].text"),
        ('text = "Why?"\n[[parts]]\ngame = "svo"\nshow_if = "age > 30"', "parts[3].show_if"),
        (
            'text = "Why?"\n[analysis]\noutcomes = [{ name = "age", part = 2 }]',
            "analysis.outcomes[1].name",
        ),
    ],
)
def test_what_uses_a_renamed_question_shows_as_a_mistake(owner, use, key):
    other = '[[treatments]]\nname = "other"\nplayers = { human = 2 }'
    id = stored(owner, study("asked", "human = 2", "", game="trust", more=other) + ASKED + use)
    assert owner.get(f"/studies/{id}")["problems"] == []
    Page(owner, id).do("set", "parts", 1, "questions", 0, "name", value="years", seen="age")
    assert [each["key"] for each in owner.get(f"/studies/{id}")["problems"]] == [key]
