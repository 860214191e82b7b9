"""Generations through `torbel run`: the export, the report, and a real model."""

import json

from tests.support.people import study
from torbel.analysis.reports.evolution import likest
from torbel.engine.ancestors import read_ancestors
from torbel.engine.simulation import Simulation, plan_for
from torbel_experiments.donor import donor

INVADED = """game = "public_goods"
rounds = 1
generations = 3
schedule = [{ generation = 2, until = 2, invaders = { defector = 1 } }]"""


def test_the_export_starts_a_later_study_and_the_report_draws_it(torbel):
    tables = torbel.run(study("cooperator = 4", INVADED, "societies = 4"))
    [file] = torbel.folder.glob("out-*/lineage.csv")
    assert [len(society) for society in read_ancestors(file.read_bytes())] == [2] * 4
    torbel.json("report", tables["lineage"][0]["session"], "--out", torbel.folder / "r.html")
    page = (torbel.folder / "r.html").read_text(encoding="utf-8")
    assert "drawn for 3 of the 4 societies" in page and page.count("Chart: Family tree") == 3
    shares = page.partition("Chart: Each kind")[2].partition("Chart: Family tree")[0]
    assert all(f">{share}<" in shares for share in ("100.0%", "75.0%", "25.0%", "0.0%"))


def test_a_newcomer_is_joined_to_the_parent_with_the_most_words_in_common():
    parents = [{"strategy": words} for words in ("I keep it all", "I give half", "我给一半")]
    assert likest({"strategy": "Give half, I say"}, parents) is parents[1]
    assert likest({"strategy": "给一半"}, parents) is parents[2]
    assert likest({"strategy": ""}, parents) is None


def test_a_real_models_strategies_reach_the_newcomers(torbel, local_model):
    parts = """game = "donor"
generations = 2
rounds = 1
plays = 1
[[parts]]
game = "public_goods"
generations = 2
rounds = 1
group_size = 2
return_per_token = 0.8"""
    # Many attempts, so that a strategy is written whatever the model does.
    agent = f"""[agents.smollm2]
model = "openai-chat:smollm2"
base_url = "{local_model}"
max_tokens = 40
attempts = 10
reasoning = false
memory = "none"
"""
    # The games' own rules are most of a prompt, and the model reads slowly.
    (torbel.folder / "rules.md").write_text("Give or keep.")
    brief = 'name = "only"\nopening = ""\ninstructions = { 1 = "rules.md", 2 = "rules.md" }'
    toml = study("smollm2 = 2", parts, more=agent).replace('name = "only"', brief)
    tables = torbel.run(toml, timeout=900)
    calls = {call["decision"]: json.dumps(call["prompt"]) for call in tables["model_calls"]}
    chosen = {row["decision"]: row["chosen"] for row in tables["decisions"]}
    for part in ("1", "2"):
        rows = [row for row in tables["strategies"] if row["part"] == part]
        written = {int(row["player"]): chosen[row["decision"]] for row in rows}
        [newcomer] = [row for row in rows if row["generation"] == "2"]
        [inherited] = [written[parent] for parent in json.loads(newcomer["parents"])]
        # Quoted once in the prompt, and once more in its JSON.
        quoted = json.dumps(inherited.removeprefix("'"), ensure_ascii=False)
        assert inherited and json.dumps(quoted)[1:-1] in calls[newcomer["decision"]]


def test_a_long_run_of_bots_holds_no_more_than_play_needs():
    plan = plan_for(donor, ["random"] * 6, {"generations": 5, "rounds": 2})
    whole, lean = Simulation(plan), Simulation(plan, keeps_past=False)
    for society in (whole, lean):
        society.finish(society.by_bot)
    assert lean.state.payouts == whole.state.payouts
    assert {(len(seat.history), len(seat.asks)) for seat in lean.state.seats.values()} == {(0, 1)}
