"""What the report concludes from whole studies, played in memory."""

import tomllib
from decimal import Decimal

import pytest

from tests.support.people import study
from torbel.analysis.reports import games
from torbel.analysis.reports.dataset import Dataset
from torbel.engine import answers
from torbel.engine.simulation import Simulation
from torbel.history.society import SocietyRows
from torbel.studies.reader import design_from
from torbel.studies.warnings import warnings


@pytest.fixture
def design_of(tmp_path):
    def read(part, societies, treatments, /, **more):
        (tmp_path / "consent.md").write_text("Consent")
        raw = tomllib.loads(study("", part, f"societies = {societies}"), parse_float=Decimal)
        bots = {bot for players in treatments.values() for bot in players} - {"human"}
        raw["agents"] = {bot: {"bot": bot} for bot in bots}
        raw["treatments"] = [{"name": n, "players": p} for n, p in treatments.items()]
        return design_from(raw | more, tmp_path, "study.toml")

    return read


def report_of(design, bot_for_people=None):
    """Its topics. In each society, people play as the bot that is given for it, or never answer."""
    pool = Dataset()
    for number, treatment in enumerate(design.assignment(), 1):
        people = range(100 * number, 100 * (number + 1))
        plan = design.plan(treatment, number, design.lineup(treatment, number, people))
        society = Simulation(plan)

        def answer(ask, society=society, number=number):
            if ask.seated.occupant.kind != "person":
                return society.by_bot(ask)
            if ask.event.aside or not (bot := bot_for_people(number)):
                return answers.defaulted(ask, "timeout")
            bot = bot if callable(bot) else society.plan.game_of(ask).bot(bot)
            return answers.by_bot(ask, bot, society.plan.seed)

        rows = SocietyRows(number, society.finish(answer).log, society.state.texts).by_table()
        where = {"session": "s", "treatment": treatment, "society": number}
        pool.add("s", design, ((table, where | row) for table, row in rows), [])
    [part] = pool.parts
    return games.topics(pool, games.findings_of(pool, part, {}))


def contrasts(topics, title=""):
    listings = [each for topic in topics for each in topic.listings if "Contrast" in each.columns]
    listings = [each for each in listings if each.title.startswith(title)]
    return [dict(zip(each.columns, row, strict=True)) for each in listings for row in each.rows]


def test_people_lead_and_are_never_averaged_with_agents(design_of):
    company = {name: {"human": 1, name: 3} for name in ("cooperator", "defector")}
    levels = {"low": "0.4", "high": "0.8"}
    returns = {k: {"parts": {"public_goods": {"return_per_token": v}}} for k, v in levels.items()}
    design = design_of('game = "public_goods"\nrounds = 2', 4, company, factors={"return": returns})
    topics = report_of(design, lambda _: "cooperator")
    rows = contrasts(topics)
    assert rows[0]["Outcome"] == "Contribution, people only"
    given = [row for row in rows if row["Outcome"].startswith("Contribution, ")]
    assert {row["Difference"] for row in given} == {"0.00"}
    curve = next(chart for topic in topics for chart in topic.charts).numbers
    assert "people only" in curve.title and {row[2] for row in curve.rows} == {"20.00"}
    [efficiency] = [r for r in rows if "Efficiency" in r["Outcome"] and "return:" in r["Contrast"]]
    assert efficiency["Difference"] == "0.0 pp" and "together" in efficiency["Outcome"]


def test_a_dropouts_points_are_not_peoples_results(design_of):
    part = 'game = "donor"\ngenerations = 1\nstrategies = false\nrounds = 6'
    design = design_of(part, 8, {"t": {"human": 1, "cooperator": 5}})
    topics = report_of(design, lambda society: society % 2 and "cooperator")
    [row] = [row for row in contrasts(topics) if row["Outcome"] == "Resources"]
    assert (row["Difference"], row["Societies"]) == ("0.00", "4, paired")
    charts = {chart.numbers.title: chart.numbers for topic in topics for chart in topic.charts}
    people, bots = charts["Resources, by who played"].rows
    assert people[1:] == bots[1:] and "went into: 4" in str(topics[0].notes)


def test_a_plain_effect_passes_holm_among_six_treatments(design_of):
    bots = ("cooperator", "defector", "discriminator")
    treatments = {f"{bot} {n}": {bot: 10, "random": 2} for n in (1, 2) for bot in bots}
    design = design_of('game = "donor"\ngenerations = 2', 5, treatments)
    rows = contrasts(report_of(design), "Treatment contrasts")
    plain = [r for r in rows if r["Outcome"] == "Share given" and "defector" in r["Contrast"]]
    assert [row["Holm's p"] for row in plain] == ["< 0.001"] * 2


def test_what_both_sides_of_a_deal_share_is_not_contrasted(design_of):
    design = design_of('game = "bargaining"\noffers = true', 6, {"t": {"human": 1, "hardliner": 1}})
    rows = contrasts(report_of(design, lambda _: "random"))
    own = {"Score", "Score in deals", "Walking away", "Feigned interest", "Stubbornness"}
    assert {row["Outcome"] for row in rows} == own


@pytest.mark.parametrize(("societies", "warned"), [(3, True), (4, False)])
def test_a_design_that_can_find_nothing_is_told_so_beforehand(design_of, societies, warned):
    treatments = {bot: {bot: 4} for bot in ("cooperator", "defector")}
    said = " ".join(warnings(design_of('game = "public_goods"', societies, treatments)))
    assert ("can find no difference" in said) == warned


@pytest.mark.parametrize(("societies", "warned"), [(4, True), (5, False)])
def test_so_is_one_that_cannot_pass_holm_without_spread(design_of, societies, warned):
    treatments = {bot: {bot: 4} for bot in ("cooperator", "defector", "random")}
    said = " ".join(warnings(design_of('game = "public_goods"', societies, treatments)))
    assert ("cannot pass Holm" in said) == warned


def test_treatments_of_agents_alone_are_compared_beside_a_mixed_one(design_of):
    treatments = {
        "mixed": {"human": 1, "cooperator": 3},
        "saints": {"cooperator": 4},
        "riders": {"defector": 4},
    }
    design = design_of('game = "public_goods"\nrounds = 1', 4, treatments)
    rows = contrasts(report_of(design, lambda _: "random"))
    [row] = [r for r in rows if r["Outcome"] == "Contribution, societies of agents alone"]
    assert (row["Contrast"], row["Difference"]) == ("riders − saints", "−20.00")
