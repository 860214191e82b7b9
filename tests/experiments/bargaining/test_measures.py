from pathlib import Path

import pytest

from tests.experiments.bargaining.play import Pair
from tests.support.needs import needs
from torbel.engine import answers
from torbel.engine.findings import Evidence
from torbel.engine.text_files import UnreadableFile
from torbel_experiments.bargaining import measures
from torbel_experiments.bargaining.baseline import lewis2017
from torbel_experiments.bargaining.findings import findings
from torbel_experiments.bargaining.splits import is_pareto_optimal

ROOT = Path(__file__).parents[3]
CORPUS = ROOT.parent / "shared/data/lewis2017/data.txt"
LINE = "2 1 2 3 1 2 YOU: hats please <eos> THEM: <selection> {} <eos> reward={} {} 2 4 2 0 1 2\n"
DEAL = LINE.format("item0=0 item1=2 item2=1", 8, "agree")


def test_a_split_is_not_optimal_if_one_could_gain_at_no_cost_to_the_other():
    pool, mine, theirs = (1, 4, 1), (0, 2, 2), (4, 1, 2)
    assert is_pareto_optimal(pool, (0, 4, 0), mine, theirs)
    assert not is_pareto_optimal(pool, (1, 4, 0), mine, theirs)


def test_feigned_interest_and_stubbornness():
    pair = Pair(offers=True)
    pair.move(pair.a, "offer", (1, 4, 0))
    pair.move(pair.b, "offer", (1, 1, 1))
    pair.move(pair.a, "offer", (1, 4, 0))
    pair.move(pair.b, "offer", (1, 0, 1))
    pair.move(pair.a, "accept")
    tactics = [
        (pair.row(s)["feigned_interest"], pair.row(s)["stubbornness"]) for s in (pair.a, pair.b)
    ]
    assert tactics == [(1, 1), (0, 0)]


def test_repeating_a_demand_that_got_no_answer_is_not_stubborn():
    pair = Pair(offers=True)
    pair.move(pair.a, "offer", (1, 4, 0))
    pair.miss(pair.b)
    pair.move(pair.a, "offer", (1, 4, 0))
    pair.move(pair.b, "accept")
    assert (pair.row(pair.a)["stubbornness"], pair.row(pair.a)["feigned_interest"]) == (0, 0)


def test_a_summary_sets_unfinished_negotiations_apart():
    dealt, failed = Pair(offers=True), Pair()
    dealt.move(dealt.a, "offer", (0, 4, 0))
    dealt.move(dealt.b, "accept")
    failed.society.finish(lambda ask: answers.defaulted(ask, "timeout"))
    found = measures.summary(dealt.society.rows("bargaining") + failed.society.rows("bargaining"))
    assert (found["unfinished"], found["agreement"], found["score_all"]) == (2, 1, 7)


def reported(pair):
    tables = {
        name: [{"session": "s", "society": 1, **row} for row in pair.society.rows(name)]
        for name in ("bargaining", "bargaining_turns")
    }
    return list(findings(Evidence(tables, lambda row: {})))


@pytest.mark.parametrize("take", [(1, 0, 1), (1, 4, 1)])
def test_a_talk_that_fell_silent_is_left_out_whatever_came_of_it(take):
    pair = Pair()
    pair.miss(pair.a)
    pair.move(pair.b, "say")
    pair.miss(pair.a)
    pair.select(pair.a, (0, 4, 0))
    pair.select(pair.b, take)
    found = measures.summary(pair.society.rows("bargaining"))
    assert (found["unfinished"], found["agreement"]) == (2, None)
    note, agreement, *_ = reported(pair)
    assert note.endswith("left out: 1.") and not agreement.observations


@pytest.mark.parametrize(("source", "pairings"), [("human", 1), ("substitute", 0)])
def test_a_deal_that_a_substitute_accepted_is_not_one_between_people(source, pairings):
    pair = Pair(offers=True, kind="person")
    pair.move(pair.a, "offer", (0, 4, 0))
    pair.move(pair.b, "accept", source=source)
    assert len(reported(pair)[-1].rows) == pairings


def test_the_measures_work_on_the_examples_export(torbel):
    study = (ROOT / "examples/bargaining.toml").read_text()
    tables = torbel.run(study.replace("societies = 10", "societies = 1"))
    rows, turns = tables["bargaining"], tables["bargaining_turns"]
    assert len(rows) == 2 * 4 * 6 and {turn["source"] for turn in turns} == {"bot"}
    paid = sum(float(row["points"]) for row in tables["scores"])
    assert measures.by_pairing(rows)["bot", "bot"]["score_all"] == pytest.approx(paid / len(rows))
    for row in rows:
        own = [t for t in turns if all(t[key] == row[key] for key in ("society", "round", "pair"))]
        assert measures.stubbornness(own, row["player"]) == int(row["stubbornness"])
        assert measures.feigned_interest(own, row["player"]) == int(row["feigned_interest"])


def test_the_human_corpus_gives_the_known_figures():
    needs(CORPUS.exists(), "The corpus of Lewis and others is not beside the checkout")
    found = lewis2017(CORPUS.read_bytes())
    assert (found["records"], found["agreement"]) == (12234, pytest.approx(9531 / 12234))
    figures = [round(found[key], 3) for key in ("score_all", "score_agreed", "pareto")]
    assert figures == [5.820, 7.471, 0.770]
    read = ("splits_right", "feigned_interest", "stubbornness")
    assert [round(found[f"{key}_machine_read"], 3) for key in read] == [0.851, 0.120, 0.097]


def test_only_agreement_on_items_is_a_deal():
    corpus = (
        DEAL
        + LINE.format("item0=2 item1=2 item2=1", 10, "disagree")
        + LINE.format("no agreement", "no agreement", "agree")
        + LINE.format("disconnect", "disconnect", "agree")
    )
    expected = {"records": 4, "agreement": 0.25, "score_all": 2, "score_agreed": 8, "pareto": 1}
    found = lewis2017(corpus.replace("\n", "\r\n\r\n").encode("utf-16"))
    assert found == lewis2017(corpus.encode()) and found.items() >= expected.items()


@pytest.mark.parametrize(
    "bad", [DEAL[:40], DEAL.replace("item1=2", "item1=3"), DEAL.replace("2 4 2 0", "1 8 2 0")]
)
def test_a_bad_line_is_named(bad):
    with pytest.raises(UnreadableFile, match="Line 3"):
        lewis2017(f"{DEAL}\n{bad}".encode())
