import pytest

from torbel.analysis.exports.cells import cell
from torbel.engine import answers
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.values import Words
from torbel.history.society import SocietyRows
from torbel_experiments.public_goods import public_goods


@pytest.mark.parametrize(("matching", "seats"), [("partners", {3, 4}), ("strangers", {1, 2, 3, 4})])
def test_rounds_that_a_default_could_have_affected_are_flagged(matching, seats):
    def answer(ask):
        place = ask.event.place
        if (place.generation, place.round, ask.event.seat) == (1, 2, 3):
            return answers.defaulted(ask, "timeout")
        return answers.by_bot(ask, public_goods.bot("random"), "1")

    settings = {"group_size": 2, "rounds": 4, "matching": matching, "generations": 2}
    played = Simulation(plan_for(public_goods, ["random"] * 4, settings)).finish(answer)
    rows = SocietyRows(1, played.log, played.state.texts)
    for table in (rows.decisions(), (row for _, row in rows.records())):
        flagged = {
            (r["generation"], r["round"], r["seat"]) for r in table if r.get("after_default")
        }
        assert flagged == {(1, round, seat) for round in (3, 4) for seat in seats}


def test_a_score_counts_the_decisions_that_its_player_did_not_make():
    def answer(ask):
        if (ask.event.place.round, ask.event.seat) == (1, 1):
            return answers.defaulted(ask, "timeout")
        given = answers.by_bot(ask, public_goods.bot("random"), "1")
        given.event.source = "substitute" if ask.event.seat == 1 else "bot"
        return given

    played = Simulation(plan_for(public_goods, ["random"] * 2, {"group_size": 2, "rounds": 3}))
    scores = SocietyRows(1, played.finish(answer).log, {}).scores()
    assert [(row["defaults"], row["substituted"]) for row in scores] == [(1, 2), (0, 0)]


@pytest.mark.parametrize("text", ["007", "3/4", "1e5", "Sept 2", "TRUE", "50%", "1" * 16, "1.50"])
def test_typed_text_that_a_spreadsheet_would_convert_is_guarded(text):
    assert cell(Words(text, "id")) == f"'{text}"


@pytest.mark.parametrize("text", ["12", "0", "give 3/4", "May", "5f3a9c", ""])
def test_other_text_is_left_alone(text):
    assert cell(Words(text, "id")) == text
