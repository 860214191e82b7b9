import asyncio
import json
import re
from collections import defaultdict

import pytest
from bs4 import BeautifulSoup

from tests.support.browser import DESKTOP, PHONE, axe_source, look, violations
from tests.support.crowd import pay_by_hand
from tests.support.people import reach, study, take_part
from tests.support.providers import Say, StandIn
from tests.support.server import eventually, read_tables
from torbel.client import join

MARKUP = '<script>alert(1)</script> <a href="//example.org">{{ x }}</a> [b](//example.org)'
THOUGHT = "A private thought about <b>the others</b>."
NAME = "I am Zoe of Quince Lane"
ISLAND = """
name = "island <i>nights</i>"
seed = 3
societies = 2
[agents]
talker = {{ model = "openai-chat:talker", base_url = "{url}" }}
shaky = {{ model = "openai-chat:shaky", base_url = "{url}", attempts = 1 }}
orator = {{ bot = "orator_2" }}
[[treatments]]
name = "mixed"
players = {{ talker = 1, shaky = 1, orator = 2 }}
[[parts]]
game = "island"
sidebar_messages = 2
overrides = {{ 1 = ["pitches", "sidebars", "confessionals", "votes"] }}
"""
CHAT = """game = "public_goods"
rounds = 1
group_size = 2
chat = true
chat_messages = 1
[[parts]]
game = "survey"
questions = [{ name = "town", text = "Where do you live?" }]"""


def saying(words, thought):
    def reply(request):
        if request.model == "shaky" and "Whom do you vote out?" in request.texts[-1]:
            return Say("Not JSON.")
        valid = request.valid().text.replace('"Words from a stand-in."', json.dumps(words))
        return Say(json.dumps(json.loads(valid) | {"reasoning": thought}))

    return reply


class Publication:
    def __init__(self, torbel, name, *arguments):
        self.folder = torbel.folder / name
        self.said = torbel.json("publish", *arguments, "--out", self.folder)
        self.html = {f.name: f.read_text(encoding="utf-8") for f in self.folder.glob("*.html")}
        self.everything = "\n".join(self.html.values())

    def page(self, name):
        return BeautifulSoup(self.html[f"{name}.html"], "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


@pytest.fixture(scope="module")
def island(server):
    with StandIn(handler=saying(MARKUP, THOUGHT)) as provider:
        tables = server.run(ISLAND.format(url=provider.url()))
    return tables, Publication(server, "island", tables["scores"][0]["session"])


def test_the_index_gives_each_societys_line_up_winner_and_failures(island):
    tables, published = island
    rows = published.page("index").select("tbody tr")
    winners = [row for row in tables["island_rounds"] if row["won"] == "1"]
    assert len(rows) == len(winners) == 2
    for row, winner in zip(map(words, rows), winners, strict=True):
        own = (d for d in tables["decisions"] if d["society"] == winner["society"])
        failures = sum(decision["source"] == "model_failure" for decision in own)
        assert "mixed 2 × orator (scripted bot) 1 × shaky (model) 1 × talker (model)" in row
        assert f"Won by Player {winner['player']}, {winner['agent']}" in row
        assert failures
        assert row.endswith(f"Model failure: {failures}")


def test_a_transcript_has_all_that_was_said_once_and_with_its_audience(island):
    tables, published = island
    page = published.page("society-1")
    talk = [row for row in tables["island_talk"] if row["society"] == "1" and row["text"]]

    def audience(row):
        heard = sorted({row["seat"], row["to"]} - {""})
        private = "Private to " + ", ".join(f"Player {seat}" for seat in heard)
        return "To everyone" if row["kind"] == "pitch" else private

    shown = [
        (line.strong.text, line.select_one(".audience").text, line.q.text)
        for line in page.select(".speech:has(q)")
    ]
    assert {row["kind"] for row in talk} == {"pitch", "sidebar", "confessional"}
    assert sorted(shown) == sorted((f"Player {r['seat']}", audience(r), r["text"]) for r in talk)

    ballots = [words(line) for line in page.select(".answer.private") if "Target:" in line.text]
    votes = [row for row in tables["island_votes"] if row["society"] == "1"]
    assert len(ballots) == len(votes)
    for vote in votes:
        wanted = f"Target: Player {vote['target']} Reasons: {vote['reasons']}"
        wanted = wanted if vote["target"] else "Model failure: parse No choice was made."
        assert any(b.startswith(f"Player {vote['seat']} ") and wanted in b for b in ballots)
    answers = [d for d in tables["decisions"] if (d["society"], d["source"]) == ("1", "model")]
    assert [thought.text for thought in page.select(".reasoning p")] == [THOUGHT] * len(answers)


def test_pages_hold_no_markup_of_players_and_lead_nowhere_else(island):
    tables, published = island
    for name in published.html:
        page = published.page(name.removesuffix(".html"))
        assert not page.select("script, i, b, [src], [style]")
        for link in page.select("[href]"):
            assert link["href"].startswith("#") or (published.folder / link["href"]).is_file()
    assert "127.0.0.1" not in published.everything
    assert tables["scores"][0]["session"] not in published.everything


async def test_pages_open_from_disk_fit_a_phone_and_pass_axe(browser, island):
    axe_source()
    for viewport in (PHONE, DESKTOP):
        page = await browser.device(viewport)
        await page.goto((island[1].folder / "index.html").as_uri())
        assert await page.evaluate("getComputedStyle(document.body).margin") == "0px"
        await look(page, "published-index")
        assert await violations(page) == []
        await page.get_by_role("link", name="Society 1").click()
        await page.get_by_text("The model’s private reasoning").first.click()
        await look(page, "published-society")
    assert await violations(page) == []


def test_a_folder_that_holds_anything_else_is_left_as_it_is(server, island):
    session = island[0]["scores"][0]["session"]
    folder = Publication(server, "edited", session).folder
    for name in ("thesis.txt", "index.html"):
        (folder / name).write_text("Mine.")
        before = {file: file.read_bytes() for file in folder.iterdir()}
        done = server.command("publish", session, "--out", folder)
        assert done.returncode
        assert f"holds {name}" in done.stderr
        assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_any_game_is_published_and_a_player_scores_only_in_the_parts_they_played(server):
    parts = 'game = "donor"\ngenerations = 2\nrounds = 1\n[[parts]]\ngame = "bargaining"'
    scores = server.run(study("random = 4", parts))["scores"]
    table = Publication(server, "others", scores[0]["session"]).page("society-1").table
    shown = {
        (str(player), str(part)): float(cell.text)
        for player, row in enumerate(table.select("tbody tr"), 1)
        for part, cell in enumerate(row.select(".number"), 1)
        if cell.text != "–"
    }
    totals = defaultdict(float)
    for row in scores:
        totals[row["player"], row["part"]] += float(row["points"])
    assert len(shown) == 6 + 4
    assert shown == pytest.approx(dict(totals), abs=0.011)


async def test_a_forks_stand_in_is_not_taken_for_a_person_who_came_back(server):
    part = 'game = "public_goods"\nrounds = 2\ngroup_size = 2'
    session, url = server.open(study("human = 1, cooperator = 1", part))
    await take_part(url, "forked", lambda ask: 5 if ask.name == "contribution" else ask.sample())
    server.json("export", session, "--out", "parent")
    first = read_tables(server.folder / "parent")["decisions"][0]["decision"]
    change = "--decision", first, "--answer", 0, "--stand-in", "random"
    fork = server.json("fork", session, *change, "--out", "fork")["session"]
    text = words(Publication(server, "forked", fork).page("society-1"))
    assert "A stand-in played on for Player" in text and "came back" not in text


async def test_people_are_not_named_and_those_who_leave_are_not_shown(server):
    def choose(ask):
        return {"chat": NAME, "survey": {"town": "Pearwick"}}.get(ask.name) or ask.sample()

    with StandIn(handler=saying(f"You said: {NAME}", "Zoe seems kind.")) as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        toml = study("human = 1, m = 1", CHAT, top="societies = 3", more=model)
        session, url = server.open(toml)
        async with join(f"{url}?id=worker-leaves") as leaver:
            await reach(leaver, "contribution")
            done = server.command("publish", session, "--out", server.folder / "early")
            assert "still playing: 1" in done.stderr
            assert not (server.folder / "early").exists()
            await leaver.withdraw()
        await asyncio.gather(*(take_part(url, f"worker-{id}", choose) for id in ("a", "b")))
        playing = "SELECT 1 FROM live_society JOIN live_log l ON l.id = log_id WHERE outcome = ''"
        eventually(lambda: not server.sql(playing))

    closed = Publication(server, "people", session)
    assert (closed.said["societies"], closed.said["text_withheld"]) == (2, 2)
    assert "[text withheld]" in closed.html["society-1.html"]
    assert "1 × m (model) 1 × person" in words(closed.page("index"))
    assert not re.search("Zoe|Quince", closed.everything)

    read = Publication(server, "people", session, "--i-have-read-the-text")
    assert all(text in read.html["society-2.html"] for text in (NAME, "Zoe seems kind."))
    for published in (closed, read):
        assert published.said["left_out"] == {"unfinished": 0, "withdrawn": 1}
        assert not re.search(r"worker-|[Pp]articipant|Pearwick|you live|://", published.everything)

    pay_by_hand(server, session)
    server.json("erase", "--id", "worker-a", "--yes")
    again = Publication(server, "people", session, "--i-have-read-the-text")
    assert again.said["left_out"]["withdrawn"] == 2
    assert sorted(again.html) == ["index.html", "society-1.html"]
