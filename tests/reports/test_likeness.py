import asyncio
from random import Random

import numpy as np
import pytest
from scipy.stats import wasserstein_distance

from tests.calibration.likeness import LIKENESS, likeness_rates, sample
from tests.support.people import study, take_part
from torbel.analysis.reports.baselines import shipped
from torbel.stats import likeness
from torbel.stats.samples import Sample


def singles(values):
    return Sample.of((object(), value, 1, 0) for value in values)


def test_peoples_own_draws_are_like_them_and_no_constant_is():
    [result] = shipped("dictator")
    counts = dict(result.counts["Share given"])
    people = Sample.counted(counts, result.units)
    for seed in range(20):
        drawn = Random(seed).choices([*counts], [*counts.values()], k=200)
        found = likeness.distributions(singles(drawn), people)
        assert found.verdict == "like" and found.floor == pytest.approx(0.08, abs=0.01)
    theirs = wasserstein_distance(drawn, [*counts], None, [*counts.values()])
    assert found.distance == pytest.approx(theirs / 0.2186, rel=1e-3)
    for constant in (0.5, 0.26):
        assert likeness.distributions(singles([constant] * 200), people).verdict == "unlike"
    for few in (1, 3, 4, 10):
        assert likeness.distributions(singles(drawn[:few]), people).verdict != "like"


@pytest.mark.parametrize("scenario", LIKENESS)
def test_few_verdicts_are_false(scenario):
    covered, like, unlike = likeness_rates(scenario, 40)
    assert covered >= 0.8 and max(like, unlike) <= 0.1


def test_a_society_counts_once_and_one_that_is_on_both_sides_is_paired():
    random = np.random.default_rng(1)
    levels = random.normal(size=30)
    one, other = (Sample.of((n, x + gap, 1, 0) for n, x in enumerate(levels)) for gap in (0.1, 0))
    assert likeness.effect(one, other).interval == pytest.approx((0.1, 0.1))
    repeated = Sample.of((n, x, 1, 0) for n, x in enumerate(levels) for _ in range(1 + 9 * (n < 5)))
    apart = singles(levels + 1)
    assert likeness.effect(repeated, apart).interval == pytest.approx(
        likeness.effect(other, apart).interval
    )


def test_an_effect_is_judged_apart_from_the_level_and_a_missing_one_is_never_like():
    random = np.random.default_rng(2)

    def verdict(own, theirs):
        agent = [sample(random, 2000, 5 + mean) for mean in (own, 0)]
        return likeness.effects(agent, [sample(random, 2000, m) for m in (theirs, 0)]).verdict

    assert [verdict(1, 1), verdict(0, 1), verdict(0, 0.2)] == ["like", "unlike", "undecided"]


def test_a_curve_is_not_like_peoples_on_a_part_of_their_situations():
    random = np.random.default_rng(3)
    people = sample(random, 500, decisions=6)
    assert likeness.curves(sample(random, 500, decisions=6), people).verdict == "like"
    assert likeness.curves(sample(random, 500, decisions=6, slope=2), people).verdict == "unlike"
    assert "only 50%" in likeness.curves(sample(random, 500, decisions=3), people).reason


def design(name, players, societies, agents=""):
    cells = "".join(
        f'[[treatments]]\nname = "{name} {pie}"\nplayers = {{ {players} }}\n'
        f"parts.ultimatum.pie = {pie}\n"
        for pie in (10, 20)
    )
    part = '[[parts]]\ngame = "ultimatum"\nrounds = 4\n'
    people = '[participants]\nconsent = "consent.md"\n[payment]\nbase = "1"\nper_point = "0"\n' * (
        "human" in players
    )
    return f'name = "{name}"\nseed = 1\nsocieties = {societies}\n{people}{agents}\n{cells}{part}'


async def test_agents_are_set_against_people_of_another_session_under_the_same_conditions(server):
    random = Random(1)
    people, url = server.open(design("people", "human = 2", 4), "--test")
    await asyncio.gather(
        *(take_part(url, f"p{n}", lambda ask: ask.sample(random)) for n in range(16))
    )
    runs = [
        server.json("run", server.study(design("bots", "a = 2", 6, agent)), "--out", "out")[
            "session"
        ]
        for agent in ('[agents.a]\nbot = "selfish"', '[agents.a]\nbot = "random"')
    ]
    rows = server.json("likeness", people, *runs, "--out", "page.html")
    assert {row["agent"] for row in rows} == {f"a in {session}" for session in runs}
    own = [row for row in rows if runs[0] in row["agent"]]
    assert {row["aspect"] for row in own} == {"distribution", "path", "response", "effect"}
    offers = [
        row for row in own if row["measure"] in ("Share offered", "Effect on “Share offered”")
    ]
    assert [
        (row["against"], row["n"], row["people_n"], round(row["mean"], 2)) for row in offers
    ] == [
        ("people in people 10", 6, 4, 0.1),
        ("people in people 20", 6, 4, 0.05),
        ("people in people 20 − people in people 10", 12, 8, -0.05),
    ]
    assert "like" not in {row["verdict"] for row in offers}
    assert "Acceptance by offer" in (server.folder / "page.html").read_text(encoding="utf-8")
    assert {row["against"] for row in server.json("likeness", runs[0])} == {"Mei et al. 2024"}
    other = design("bots", "a = 2", 1, '[agents.a]\nbot = "fair"').replace("s = 4", "s = 2")
    shorter = server.json("run", server.study(other), "--out", "out")["session"]
    assert (
        "people 10. They differ in: rounds." in server.command("likeness", people, shorter).stderr
    )
    assert "No agent played" in server.command("likeness", people).stderr
    assert "margin must be" in server.command("likeness", runs[0], "--margin", "0").stderr
    trust = server.json("run", server.study(study("random = 2", 'game = "trust"')), "--out", "t")
    assert "no people to compare with" in server.command("likeness", trust["session"]).stderr
