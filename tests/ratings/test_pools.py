from collections import Counter
from itertools import combinations

import pytest

from tests.ratings.studies import bots, design, run, study
from torbel.studies.design import Design
from torbel.studies.estimate import estimate
from torbel.studies.problems import StudyError

PEOPLE = 'seed = 1\n[payment]\nbase = "1"\n[participants]\nconsent = "consent.md"\n'


def pooled(count, players="pool = 4", societies=90, **more):
    names = [f"a{number}" for number in range(count)]
    agents = bots(**dict.fromkeys(names, "random"))
    return study(agents, players, names, societies=societies, **more)


def lineups(frozen, treatment="open"):
    numbers = [n for n, name in enumerate(frozen.assignment(), 1) if name == treatment]
    return [[o.agent for o in frozen.lineup(treatment, n, [7, 8])] for n in numbers]


def spread(items):
    counts = Counter(items).values()
    return max(counts) - min(counts)


@pytest.mark.parametrize("count", [3, 4, 6, 8, 9])
def test_games_seats_and_meetings_are_even(count):
    dealt = lineups(design(pooled(count)))
    for played in (7, 31, 90):
        assert spread(agent for lineup in dealt[:played] for agent in lineup) <= 1
    assert all(len(set(lineup)) == min(count, 4) for lineup in dealt)
    seats = [seat for lineup in dealt for seat in enumerate(lineup)]
    assert len(set(seats)) == 4 * count and spread(seats) <= 3
    pairs = [pair for lineup in dealt for pair in combinations(sorted(set(lineup)), 2)]
    assert len(set(pairs)) == count * (count - 1) // 2 and spread(pairs) <= 4


def test_a_stored_design_deals_the_same_in_any_order_and_another_seed_does_not():
    first = design(pooled(6))
    again = Design.model_validate_json(first.model_dump_json())
    assert [o.agent for o in again.lineup("open", 90, [])] == lineups(first)[-1]
    assert lineups(again) == lineups(first) != lineups(design(pooled(6, top="seed = 2")))
    # Sessions in play are seated again by these draws.
    assert lineups(first)[:2] == [["a4", "a0", "a1", "a5"], ["a2", "a4", "a0", "a3"]]


def test_people_keep_their_seats_beside_a_pool_in_every_cell():
    factor = "[factors.told.yes]\n[factors.told.no]\ndisclosure = 'count'\n"
    frozen = design(pooled(5, "human = 1, pool = 3", 20, top=PEOPLE) + factor)
    for treatment in frozen.cells:
        dealt = lineups(frozen, treatment)
        assert {lineup.index("human") for lineup in dealt} == {0, 1, 2, 3}
        played = Counter(agent for lineup in dealt for agent in lineup)
        assert played == {"human": 20, **dict.fromkeys(frozen.study.agents, 12)}
        assert not frozen.plan(
            treatment, 1, frozen.lineup(treatment, 1, [7])
        ).disclosure.models_only


def test_a_dear_model_is_counted_though_the_first_society_lacks_it():
    dear = '[agents.dear]\nmodel = "openai-chat:x"\ninput_price = 10\noutput_price = 10\n'
    cheap = [f"a{number}" for number in range(7)]
    agents = dear + bots(**dict.fromkeys(cheap, "random"))
    drawn = design(study(agents, "pool = 4", [*cheap, "dear"], societies=8))
    fixed = design(study(agents, "dear = 4"))
    costs = [estimate(d, d.study.treatments[0]).worst_cost for d in (drawn, fixed)]
    assert list(drawn.models) == ["dear"] and costs[0] * 8 == costs[1] > 0


@pytest.mark.parametrize(
    ("players", "pool", "problem"),
    [
        ("pool = 4", [], "List the agents to draw from"),
        ("random = 4", ["random"], "Give the pool its seats"),
        ("pool = 4", ["random", "random"], "listed twice"),
        ("pool = 4", ["random", "human"], "People are not drawn"),
        ("pool = 4", ["randon"], r"treatments\[1\].pool: There is no .* Did you mean 'random'"),
        ("pool = 4", ["fair"], "public_goods has no bot 'fair'"),
    ],
)
def test_a_wrong_pool_is_explained(players, pool, problem):
    with pytest.raises(StudyError, match=problem):
        design(study(bots("random", "fair"), players, pool))


def test_validate_exports_and_the_report_know_the_pool(torbel):
    agents = '[agents.dear]\nmodel = "openai-chat:x"\ninput_price = 10\noutput_price = 10\n'
    names = [f"a{number}" for number in range(7)]
    agents += bots(**dict.fromkeys(names, "random"))
    files = study(agents, "pool = 4", [*names, "dear"], societies=2), study(agents, "dear = 4")
    drawn, fixed = (torbel.json("validate", torbel.study(f))["worst_model_cost"] for f in files)
    assert float(drawn) * 4 == pytest.approx(float(fixed))
    torbel.json("report", run(torbel, pooled(2, societies=1)), "--out", "report.html")
    assert "4 drawn from a0 (bot), a1 (bot)" in (torbel.folder / "report.html").read_text("utf-8")
    assert "(the pool: a0, a1)" in (torbel.folder / "out/codebook.md").read_text("utf-8")
