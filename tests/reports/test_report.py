import asyncio
import json
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest

from tests.reports.reading import Report
from tests.support.people import reach, study, take_part
from tests.support.providers import Say, StandIn
from torbel.analysis.reports import charts, drawing
from torbel.client import join
from torbel.engine.findings import Chart, Listing, Outcome

GAMES = Path(__file__).parents[2] / "examples" / "games"
ODD = "<script>alert('x')</script> & \"{{ y }}\""
BOTS = f"""
name = "bots"
seed = 1
societies = 4
[agents]
saint = {{ bot = "cooperator" }}
rider = {{ bot = "defector" }}
[[treatments]]
name = "constructor"
players = {{ saint = 4 }}
[[treatments]]
name = {json.dumps(ODD)}
players = {{ saint = 3, rider = 1 }}
[[parts]]
game = "public_goods"
rounds = 2
[[parts]]
game = "donor"
generations = 2
rounds = 2
"""
MIXED = f"""game = "public_goods"
rounds = 1
shuffle_labels = false
[[parts]]
game = "bargaining"
[[parts]]
game = "{GAMES / "prisoners_dilemma.py"}:prisoners_dilemma"
rounds = 2
strategies = true
[[parts]]
game = "survey"
questions = [
    {{ name = "fun", text = "Fun?", low = 1, high = 7 }},
    {{ name = "again", text = "Again?", options = ["Yes", "No"] }},
    {{ name = "name", text = "Who are you?" }},
]"""


def run(server, toml):
    return server.json("run", server.study(toml), "--out", server.folder / "out")["session"]


def herrmann_file(folder, city, tokens):
    header = "subjectid,p,city,period,senderscontribution,otherscontribution,punishment\n"
    (file := folder / f"{city}.csv").write_text(
        header + f"1,P-experiment,{city},1,{tokens},9,1\n" * 3
    )
    return f"--baseline=herrmann2008={file}"


@pytest.fixture(scope="module")
def session(server):
    return run(server, BOTS)


@pytest.fixture(scope="module")
def bots(server, session):
    files = [herrmann_file(server.folder, *pool) for pool in (("Aville", 7), ("Beton", 12))]
    return Report(server, session, *files)


@pytest.fixture(scope="module")
def mixed(server):
    """Two people, a bot, and a model whose every reply to a contribution is unreadable."""

    def choose(ask):
        answers = {"contribution": 13, "survey": {"fun": 6, "again": "Yes", "name": "Ada Secret"}}
        answers["strategy"] = "I am Ada Secret"
        if ask.name == "guess":
            return dict.fromkeys(ask.sample(), True)
        return answers[ask.name] if ask.name in answers else ask.sample(Random(ask.id))

    async def play(url):
        await asyncio.gather(*(take_part(url, f"worker-884{n}", choose) for n in (1, 2)))

    def reply(request):
        return Say("???") if '"maximum": 20' in json.dumps(request.schema) else None

    with StandIn(handler=reply) as provider:
        agent = f'[agents.stand-in]\nmodel = "openai-chat:stand-in"\nbase_url = "{provider.url()}"'
        toml = study(
            "human = 2, random = 1, stand-in = 1", MIXED, people="pace_seconds = 0.01", more=agent
        )
        session, url = server.open(toml.replace('"only"', '"only"\ndisclosure = "count"'))
        asyncio.run(play(url))
    return Report(server, session)


def test_treatments_are_contrasted_by_society(bots):
    assert bots.means("Free riding")[ODD] == "25.0%"
    contribution = bots.table("Treatment contrasts")[0]
    assert contribution["Contrast"] == f"{ODD} − constructor"
    assert [contribution[key] for key in ("Difference", "Societies", "p")] == [
        "−5.00",
        "4 and 4",
        "0.029",
    ]
    assert [row["Mean"] for row in bots.table("Resources by generation")[:2]] == ["30.00"] * 2
    assert bots.warnings == []


def test_a_treatment_looks_the_same_in_a_figure_that_lacks_another():
    outcome = Outcome("Punishment", [])
    chart = charts.course(outcome, "round", {("b", n): {("s", 1): n} for n in (1, 2)}, ["a", "b"])
    first, second = charts.COLOURS[:2]
    assert second in (drawn := drawing.svg(chart)) and first not in drawn


def test_a_line_shows_around_those_that_cover_it():
    levels = {"under": 5, "apart": 9, "between": 5.01, "over": 5}
    points = {(arm, n): {("s", 1): level} for arm, level in levels.items() for n in (1, 2, 3)}
    chart = charts.course(Outcome("Level", []), "round", points, list(levels))
    paths = ElementTree.fromstring(drawing.svg(chart)).iterfind(".//{*}g[@class]/{*}path")
    lines = [(p.get("stroke"), p.get("stroke-width")) for p in paths if "L" in p.get("d", "")]
    assert lines[:4] == list(zip(charts.COLOURS, ["9", "2", "5.5", "2"], strict=False))
    assert "drawn wider" in chart.numbers.note


def test_any_name_can_be_drawn():
    name = "a\x01b " + "\N{GRINNING FACE}" * 90
    drawn = drawing.svg(charts.means(name, Outcome(name, []), {name: {("s", 1): 1}}))
    assert "a b \N{GRINNING FACE}" in "".join(ElementTree.fromstring(drawn).itertext())


def test_baselines_are_shown_with_credit_and_data_only_when_given(bots, mixed):
    means = bots.means("Contribution")
    assert means["Published, Aville, punishment"] == "7.00"
    assert means["Published, Beton, punishment"] == "12.00"
    curves = [[*row.values()][:3] for row in bots.table("Contribution by round")]
    assert ["Published, Beton, punishment", "1", "12.00"] in curves
    assert curves[-1] == ["Published, Fischbacher and Gächter 2010", "10", "2.24"]
    assert "Published, Beton, punishment" in "".join(bots.figures[0].itertext())
    assert "10.5061/dryad.87301" in bots.text and "Beton" not in mixed.text


def test_the_file_stands_alone_and_text_stays_text(bots):
    assert not bots.page.select("script, link, iframe, object") and "url(" not in bots.html
    [other] = bots.page.select('a:not([href^="#"], [href^="data:image/svg+xml"])')
    assert other["href"].startswith("data:application/x-tex;") and other["download"] == "report.tex"
    images = bots.page.select("img")
    assert len(images) == len(bots.figures) == len(bots.page.select("figure table")) > 5
    assert all(image["src"].startswith("data:") and image["alt"] for image in images)
    assert not any(e.tag.endswith("script") for figure in bots.figures for e in figure.iter())
    assert ODD in "".join(bots.figures[0].itertext())


def test_people_are_set_against_agents_and_a_failure_is_no_choice(mixed):
    players = mixed.means("Contribution, by who played")
    assert players.keys() == {"people", "random (bot)"} and players["people"] == "13.00"
    [ran] = mixed.table("Time-outs and model failures")
    assert ran["Models' defaults"].startswith("1 (") and ran["Causes"] == "parse 1"
    rows = mixed.table("Contrasts with people", part=3)
    assert {(row["Contrast"], row["Societies"]) for row in rows} == {
        ("people − stand-in (model)", "1, paired"),
        ("people − random (bot)", "1, paired"),
    }
    assert "p" not in rows[0] and "Too few societies" in mixed.text
    assert int(mixed.table("Cost of models")[0]["Calls"]) > 3
    assert len(mixed.table("“cooperate” for “move”, people only, by round")) == 2
    assert "Agreement" in mixed.html


def test_guesses_and_surveys_are_summed_up_and_nobody_is_named(mixed):
    assert {row["About"]: row["Right"] for row in mixed.table("Guesses")} == {
        "people": "0 (0.0%)",
        "random (bot)": "2 (100.0%)",
        "stand-in (model)": "2 (100.0%)",
    }
    assert mixed.means("fun")["only, people"] == "6.00"
    assert {row["Respondents"]: row["Yes"] for row in mixed.table("Again?")}[
        "people"
    ] == "2 (100.0%)"
    assert mixed.table("Attrition")[0]["Finished"] == "2"
    everything = mixed.html + "".join(text for f in mixed.figures for text in f.itertext())
    assert "worker-884" not in everything and "Ada Secret" not in everything


async def test_an_empty_and_a_half_played_session(server):
    part = f'game = "{GAMES / "prisoners_dilemma.py"}:prisoners_dilemma"\nseconds = 600'
    session, url = server.open(study("human = 1, random = 1", part))
    empty = Report(server, session)
    assert empty.warnings == ["No society has started, so there are no results yet."]
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "move"), "cooperate")
        await reach(me, "move")
        half = Report(server, session)
    assert half.means("“cooperate” for “move”, by who played")["people"] == "100.0%"
    assert "Points" not in half.text and "cut short: 1 of 1" in half.text


def test_pooling_other_designs_or_the_same_seed_is_warned_of(server):
    toml = study("cooperator = 4", 'game = "public_goods"\nrounds = 1')
    first = run(server, toml)
    another_seed = run(server, toml.replace("seed = 1", "seed = 2").replace("test-", "other-"))
    assert Report(server, first, another_seed).warnings == []
    run(server, toml + "endowment = 10")
    pooled = Report(server, first, "--study")
    repeats, differs = pooled.warnings
    assert "games or settings" in differs and "same seed" in repeats and repeats in pooled.text
    [row] = pooled.table("Contribution")
    assert (row["Mean"], row["Societies"]) == ("15.00", "2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline", "nobody"], "is not NAME=FILE"),
        (["--baseline", "nobody=x"], "neither a file nor a session"),
        (["--baseline", "lewis2017=missing.txt"], "missing.txt: No such file"),
        (["--baseline", "lewis2017=consent.md"], "consent.md: Line 1"),
        (["--out", "."], "is a folder"),
    ],
)
def test_bad_input_gets_a_plain_message(server, session, arguments, message):
    done = server.command("report", session, "--out", "bad.html", *arguments)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert not (server.folder / "bad.html").exists()


def test_a_figure_cannot_fetch_anything():
    with StandIn() as ours:
        spec = {"data": {"url": f"{ours.url()}/rows.json"}, "mark": "point"}
        with pytest.raises(ValueError, match="not allowed"):
            drawing.svg(Chart(spec, Listing("Fetched", (), ())))
