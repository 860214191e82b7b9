"""The example questionnaire, taken by people and a stand-in model, and its export."""

import asyncio
import json

import pandas as pd
import pyreadstat
import pytest

from tests.reports.reading import Report
from tests.support.crowd import pay_by_hand
from tests.support.manual import ROOT
from tests.support.people import finish, reach, study, take_part
from tests.support.providers import Say, StandIn
from tests.support.server import eventually, read_tables
from torbel.client import join

EXAMPLE = (ROOT / "examples" / "questionnaire.toml").read_text(encoding="utf-8")
MODELS = """
[agents.m]
model = "anthropic:m"
base_url = "{url}"
[[treatments]]
name = "models"
players = {{ m = 1 }}
"""
BUDGET = {"1": 50, "2": 30, "3": 20}
ANN = {
    "age": 34,
    "home": "other",
    "home_other": "A boat called Quince",
    "trust": dict(zip("12345678", "51442415", strict=True)),
    "attention": "2",
    "lent": ["other", "Money"],
    "lent_other": "My Medlar press",
    "sum_lent": "12.50",
    "moved": "2019-03-14",
    "close": 71,
    "virtues": ["Tidy", "Quiet", "Friendly", "Helpful"],
    "budget": BUDGET,
    "request": "3",
    "street_1": "2",
    "street_2": "1",
    "why": "A shared Damson tree",
}
BOB = ANN | {"home": "In a flat", "attention": "4", "lent": []}
BOB |= dict.fromkeys(("street_1", "street_2"), "declined")
BOB |= {"trust": ANN["trust"] | {"3": "declined"}, "home_other": "", "lent_other": "", "why": ""}
CAT = BOB | {"age": 16}


def saying(answers, seen):
    def choose(ask):
        if ask.name != "survey":
            return ask.sample()
        seen.append(ask.field.fields)
        return {key: answers[key] for key in ask.field.fields}

    return choose


def sharing_out(request):
    reply = json.loads(request.valid().text)
    if "budget" in str(request.schema):
        reply["answer"]["budget"] = BUDGET
    return Say(json.dumps(reply))


def all_ended(server):
    return not server.sql("SELECT 1 FROM live_log WHERE outcome = '' AND length > 0")


class Taken:
    def __init__(self, server):
        self.pages = {"ann": [], "bob": [], "cat": []}
        with StandIn(handler=sharing_out) as provider:
            toml = EXAMPLE.replace("societies = 100", "societies = 2")
            toml += MODELS.format(url=provider.url("anthropic"))
            self.session, url = server.open(toml)
            for id, answers in (("cat", CAT), ("ann", ANN), ("bob", BOB)):
                asyncio.run(take_part(url, id, saying(answers, self.pages[id])))
            eventually(lambda: all_ended(server))
        self.prompts = ["\n".join(request.texts) for request in provider.requests]
        self.csv, self.stata = server.folder / "csv", server.folder / "stata"
        server.json("export", self.session, "--out", self.csv, "--identified")
        server.json("export", self.session, "--out", self.stata, "--format", "stata")
        self.tables = read_tables(self.csv)
        self.ids = {row["external_id"]: row["participant"] for row in self.tables["payments"]}

    def rows(self, table, id):
        return [row for row in self.tables[table] if row["participant"] == self.ids[id]]


@pytest.fixture(scope="module")
def taken(server):
    return Taken(server)


@pytest.mark.parametrize("reader", ["csv", "stata", "readstat"])
def test_every_item_is_a_column_that_is_ready_for_analysis(taken, reader):
    file = taken.stata / "questionnaire.dta"
    frame = {
        "csv": lambda: pd.read_csv(taken.csv / "questionnaire.csv"),
        "stata": lambda: pd.read_stata(file),
        "readstat": lambda: pyreadstat.read_dta(file)[0],
    }[reader]()
    assert len(frame) == 5 and len(frame.columns[6:]) == 34
    texts = {"home", "home_other", "lent_other", "moved", "street_1", "street_2", "why"}
    numeric = frame.select_dtypes("number").columns
    assert {*frame.columns[6:]} - {*numeric} == texts
    ann, bob = (frame[frame.participant == int(taken.ids[id])].iloc[0] for id in ("ann", "bob"))
    assert list(ann["trust_1":"trust_8"]) == [5, 1, 4, 4, 2, 4, 1, 5]
    assert ann.trust_total == 5 + 5 + 4 + 4 + 4 + 4 + 5 + 5
    assert pd.isna(bob.trust_3) and pd.isna(bob.trust_total)
    assert (ann.attention_passed, bob.attention_passed) == (1, 0)
    assert list(ann["lent_1":"lent_5"]) == [0, 0, 1, 0, 1]
    assert list(ann["virtues_1":"budget_3"]) == [2, 4, 3, 1, 50, 30, 20]
    assert (ann.age, ann.sum_lent, ann.close, ann.moved) == (34, 12.5, 71, "2019-03-14")
    assert pd.isna(bob.sum_lent)
    model = frame[frame.agent == "m"].iloc[0]
    assert (model.trust_total, model.close, model.budget_1) == (5 * 1 + 3 * 5, 50, 50)


def test_every_column_is_labelled(taken):
    labels = pyreadstat.read_dta(taken.stata / "questionnaire.dta")[1].column_names_to_labels
    assert all(labels.values()) and len({*labels.values()}) == len(labels)
    assert labels["trust_2"].startswith("A parcel left at my door would soon be gone. (1 = Str")
    profiles = pyreadstat.read_dta(taken.stata / "survey_profiles.dta")[1].column_names_to_labels
    assert all(label != name for name, label in profiles.items())
    assert "| 1 | close | How close do you" in (taken.csv / "codebook.md").read_text("utf-8")


def test_the_order_that_was_shown_is_recorded(taken):
    orders = set()
    for id in ("ann", "bob"):
        shown = next(page["trust"].fields for page in taken.pages[id] if "trust" in page)
        [order] = {r["order"] for r in taken.rows("surveys", id) if r["question"][:5] == "trust"}
        assert order.split() == list(shown)
        orders.add(order)
    assert len(orders) == 2


def test_people_and_models_get_the_same_branches_and_wording(taken):
    assert [len(taken.pages[id]) for id in ("ann", "bob")] == [9, 8]
    assert "neighbours at 71 of 100" in taken.pages["ann"][-1]["why"].prompt
    assert "neighbours at 50 of 100" in taken.prompts[-1]
    assert any("the most that you have lent" in prompt for prompt in taken.prompts)
    assert any("0 (Strangers) to 100 (Like family)" in prompt for prompt in taken.prompts)


def test_each_drawn_profile_is_a_row(taken):
    vignette, *profiles = taken.rows("survey_profiles", "ann")
    shown = next(page["request"].prompt for page in taken.pages["ann"] if "request" in page)
    assert shown.startswith(f"{vignette['who']} asks to borrow your {vignette['thing']} for")
    assert [(row["task"], row["profile"], row["chosen"]) for row in profiles] == [
        ("1", "1", "false"),
        ("1", "2", "true"),
        ("2", "1", "true"),
        ("2", "2", "false"),
    ]
    assert all(row["rent"].startswith("£") for row in profiles)
    assert [row["chosen"] for row in taken.rows("survey_profiles", "bob")[-2:]] == ["", ""]


def test_whoever_is_screened_out_is_paid_and_takes_no_seat(taken):
    [cat], [pay] = taken.rows("participants", "cat"), taken.rows("payments", "cat")
    assert (cat["outcome"], cat["society"], pay["total"]) == ("screened_out", "", "0.20")
    assert taken.rows("questionnaire", "cat")[0]["age"] == "16"
    assert taken.rows("payments", "ann")[0]["total"] == "1.50"


def test_the_report_shows_models_beside_people(taken, server):
    report = Report(server, taken.session)
    assert report.means("close") == {"people, people": "71.00", "models, m (model)": "50.00"}
    assert report.means("attention_passed")["people, people"] == "50.0%"


def test_erasure_reaches_the_screening_and_the_other_answers(taken, server):
    def traces():
        stored = b"".join(file.read_bytes() for file in server.home.glob("torbel.sqlite3*"))
        seen = json.dumps(server.export(taken.session)).encode() + stored
        return [word for word in (b"Quince", b"Medlar", b"Damson") if word in seen]

    assert len(traces()) == 3
    pay_by_hand(server, taken.session)
    server.json("erase", "--id", "ann", "--yes")
    assert traces() == []


BRANCHING = """game = "survey"
shuffle = true
questions = [
  { name = "a", text = "A?", low = 1, high = 3 },
  { name = "b", text = "B?", low = 1, high = 3 },
  { name = "c", text = "{{ pet }}?", low = 1, high = 3, new_page = true, show_if = "pet != 'No'" },
]
[screening]
require = "true"
questions = [{ name = "pet", text = "Any pet?", options = ["Cat", "No"] }]
"""


async def test_a_page_is_saved_as_it_is_answered(server):
    session, url = server.open(study("human = 1", BRANCHING))
    async with join(f"{url}?id=dee") as me:
        await me.answer(await reach(me, "survey"), {"pet": "Cat"})
        await me.answer(first := await reach(me, "survey"), {"a": 1, "b": 2})
        await reach(me, "survey")
    saved = {row["question"]: row for row in server.export(session)["surveys"]}
    assert {name: row["answer"] for name, row in saved.items()} == {
        "pet": "Cat",
        "a": "1",
        "b": "2",
    }
    assert [saved[name]["position"] for name in first.field.fields] == ["1", "2"]
    async with join(me.url) as me:
        last = await reach(me, "survey")
        assert [(key, part.prompt) for key, part in last.field.fields.items()] == [("c", "Cat?")]
        await me.answer(last, {"c": 3})
        assert (await finish(me)).outcome == "completed"
