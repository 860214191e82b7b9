import asyncio
import json

import pytest

from tests.support.people import study, take_part
from tests.support.server import eventually, read_tables

TEXTS = [
    "=1+1",
    "@SUM(A1)",
    " -2",
    "'quoted",
    'a, "b"\r\nc',
    "<script>alert(1)</script>",
    "你好 {x}",
]


async def test_text_is_kept_whole_and_never_becomes_a_formula(server):
    session, url = server.open(study("human = 7, random = 1"))

    def writes(text):
        return lambda ask: text if ask.name == "strategy" else ask.sample()

    await asyncio.gather(*(take_part(url, f"=id{n}", writes(t)) for n, t in enumerate(TEXTS)))
    tables = server.export(session)
    cells = [row["strategy"] for row in tables["strategies"] if row["source"] == "human"]
    assert sorted(cell.removeprefix("'") for cell in cells) == sorted(TEXTS)
    cells += [row["external_id"] for row in tables["payments"]]
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
    assert {text for event in tables["events"] for text in event.get("texts", {}).values()} > set(
        TEXTS
    )


@pytest.fixture(scope="module")
def visit(server):
    session, url = server.open(study("human = 1, random = 5"))
    return session, asyncio.run(take_part(url, "worker-8842"))


@pytest.fixture(scope="module")
def played(server, visit):
    return server.export(visit[0])


def test_an_export_names_nobody_unless_asked(server, visit, played):
    session, me = visit
    out = server.folder / "plain"
    server.json("export", session, "--out", out)
    everything = "".join(file.read_text() for file in out.iterdir())
    assert "worker-8842" not in everything and me.url.split("/")[-2] not in everything
    assert "payments" not in read_tables(out)
    assert played["payments"][0]["external_id"] == "worker-8842"


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        (
            "decisions",
            "decision part game generation round seat player agent name source chosen "
            "applied seconds",
        ),
        ("scores", "part generation seat player agent points"),
        ("donor", "generation play round donor recipient held given source"),
        ("payments", "external_id outcome currency base bonus total state"),
        ("events", ""),
    ],
)
def test_the_tables_have_the_promised_columns(played, table, columns):
    assert all(
        row.keys() >= {"session", "treatment", "society", *columns.split()} for row in played[table]
    )
    assert played[table]


def test_an_export_during_play_is_of_one_moment(server):
    session, _ = server.open(
        study("random = 12", 'game = "donor"\ngenerations = 4', top="societies = 4")
    )
    eventually(
        lambda: server.sql("SELECT 1 FROM live_log WHERE session_id = ? AND length", session)
    )
    tables = server.export(session)
    answers = [event for event in tables["events"] if event["event"] == "answered"]
    assert len(answers) == len(tables["decisions"])
    for society in range(1, 5):
        sequence = [event["sequence"] for event in tables["events"] if event["society"] == society]
        assert sequence == list(range(1, len(sequence) + 1))


def test_a_study_exports_as_one_without_its_tests(server):
    toml = study("human = 1, random = 5")
    sessions = [server.open(toml, *flags)[0] for flags in ([], ["--test"], [])]
    other, _ = server.open(toml.replace("rounds = 2", "rounds = 1").replace('"test-', '"other-'))
    out = server.folder / "study"
    found = server.json("export", sessions[2], "--study", "--out", out)["sessions"]
    assert found == [sessions[0], sessions[2]]
    server.json("export", *sessions, other, "--out", out)
    listed = json.loads((out / "manifest.json").read_text())["sessions"]
    *same, different = (session["design_sha256"] for session in listed)
    assert len(same) == 3 and len(set(same)) == 1 and different not in same
    assert (out / "donor.csv").read_text().startswith("session,treatment,society,part,")
