import json
import re

from tests.console.researcher import new_client, play_until, post, state_of, study, words
from torbel.client import join

COUNT_QUERIES = """
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.filter(is_superuser=True).first())
counts = []
for path in {paths!r}:
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    counts.append(len(queries))
print(counts)
"""


async def test_the_figures_match_the_export_and_no_token_is_shown(server, http):
    session, link = server.open(study())
    async with join(f"{link}?id=shy") as shy:
        await shy.answer(await anext(shy), False)
        await play_until(shy)
    async with join(f"{link}?id=keen") as keen:
        await play_until(keen)
    tables = server.export(session)
    page = f"/console/sessions/{session}/"
    shown, society = words(http.get(page)), words(http.get(f"{page}societies/1/"))

    sources = [row["source"] for row in tables["decisions"]]
    assert f"Person {sources.count('human')} Scripted bot {sources.count('bot')}" in shown
    assert "2 arrived" in shown and "Completed 1 Declined 1" in shown
    assert f"£{tables['payments'][1]['total']} to 1 person" in shown
    assert "1 of 1 completed" in shown

    last = tables["scores"][-1]
    points = sum(
        float(row["points"]) for row in tables["scores"] if row["player"] == last["player"]
    )
    assert f" {round(points, 2):g} " in society.partition("Progress")[0]
    assert "saint (scripted bot)" in society and "model" not in society.lower()
    for path in ("/console/", page, f"{page}live/", f"{page}societies/1/"):
        html = http.get(path).text
        assert not any(me.url.split("/")[-2] in html for me in (shy, keen))


async def test_a_larger_session_takes_no_more_queries(server):
    paths = []
    for size in (1, 6):
        session, link = server.open(study(top=f"societies = {size * size}"))
        paths.append(f"/console/sessions/{session}/")
        for person in range(size):
            async with join(f"{link}?id={person}") as me:
                await play_until(me, "donation")
    done = server.command("shell", "-v", "0", "-c", COUNT_QUERIES.format(paths=paths))
    assert done.returncode == 0, done.stderr
    small, large = json.loads(done.stdout)
    assert small == large


def test_societies_come_in_pages(server, http):
    session, _ = server.open(study(top="societies = 21"))
    for rest in ("", "live/"):
        first = words(http.get(f"/console/sessions/{session}/{rest}?page=nonsense"))
        second = words(http.get(f"/console/sessions/{session}/{rest}?page=2"))
        assert "Society 20 " in first and "Society 21 " not in first
        assert "Society 20 " not in second and "21–21 of 21" in second
    assert "has not started" in words(http.get(f"/console/sessions/{session}/societies/21/"))
    for number in (22, 10**30):
        assert http.get(f"/console/sessions/{session}/societies/{number}/").status_code == 404


def test_sessions_come_in_pages_with_the_newest_first(torbel):
    script = (
        "from pathlib import Path\n"
        "from torbel.sessions.lifecycle import open_session\n"
        "from torbel.studies.reader import read_study\n"
        f"design = read_study(Path({str(torbel.study(study('older')))!r}))\n"
        "for _ in range(25): open_session(design)"
    )
    assert torbel.command("shell", "-c", script).returncode == 0
    with new_client(base_url=torbel.url) as http:
        http.get(torbel.start("demo")["console_url"])
        first, second = (words(http.get(f"/console/?page={page}")) for page in (1, 2))
    assert first.count("older") == 24 and first.index("demo-donor") < first.index("older")
    assert second.count("older") == 1 and "26–26 of 26" in second


def test_an_action_from_a_stale_page_changes_nothing(server, http):
    session, _ = server.open(study())
    page = f"/console/sessions/{session}/"
    post(http, f"{page}end/")
    for action in ("resume", "pause"):
        post(http, page, action=action, max_cost="9")
        assert "Nothing changed. The session has ended" in words(http.get(page))
    assert server.sql("SELECT state, max_cost FROM live_session WHERE id = ?", session) == [
        ("ended", None)
    ]
    assert "Never started" in words(http.get(page))


def test_a_stopped_run_is_left_to_its_command(server, http):
    session, _ = server.open(study())
    server.sql("UPDATE live_session SET batch = 1 WHERE id = ?", session)
    page = f"/console/sessions/{session}/"
    post(http, page, action="pause")
    assert f"torbel run --resume {session}" in words(post(http, page, action="resume"))
    assert state_of(server, session) == "paused"


async def test_a_fork_shows_its_one_treatment_and_no_people(server, http):
    second = '[[treatments]]\nname = "second"\nplayers = { human = 1, saint = 3 }'
    parent, link = server.open(study("forked", more=second))
    async with join(f"{link}?id=ann") as ann:
        await ann.answer(await play_until(ann, "donation"), 1)
        await play_until(ann)
    decisions = server.export(parent)["decisions"]
    own = [row for row in decisions if (row["source"], row["name"]) == ("human", "donation")]
    change = ["--decision", own[0]["decision"], "--answer", "2", "--stand-in", "saint"]
    fork = server.json("fork", parent, *change, "--out", server.folder / "forked")["session"]
    page = http.get(f"/console/sessions/{fork}/")
    assert f"Fork of {parent}" in words(page) and "Changed by the fork 1" in words(page)
    assert "arrived" not in words(page) and "Still owed" not in words(page)
    assert f"{fork} Ended Fork" in words(http.get("/console/"))
    [changed] = re.findall(r'href="([^"]*\?decision=[^"]*)"', page.text)
    for path in (changed, changed.partition("replay/")[0]):
        shown = words(http.get(path))
        assert "Changed by the fork" in shown and "applied" not in shown

    # As a reproduction is until its first society is done.
    server.sql("UPDATE live_session SET forked_at = '' WHERE id = ?", fork)
    server.sql("DELETE FROM live_society WHERE session_id = ?", fork)
    assert f"{fork} Ended Reproduction" in words(http.get("/console/"))
    assert f"Reproduction of {parent}" in words(http.get(f"/console/sessions/{fork}/"))
