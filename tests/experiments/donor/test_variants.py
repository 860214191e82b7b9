from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from torbel.engine import Amount, answers, check_game, simulate
from torbel.engine.findings import Evidence
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.values import decode
from torbel.engine.view import ask_view, view_of
from torbel.studies.reader import read_study
from torbel_agents.prompts import build_prompt
from torbel_agents.spec import ModelSpec
from torbel_experiments.donor import donor
from torbel_experiments.donor.findings import findings

ONCE = {"generations": 1, "strategies": False}
SHORT = {**ONCE, "plays": 1, "rounds": 2, "allow_repeats": True}
ALL = dict.fromkeys(("punishment", "partner_choice", "appeals", "justice_probe"), True)


def play(answer, players=2, **settings):
    played = Simulation(plan_for(donor, ["random"] * players, SHORT | settings))
    return played.finish(lambda ask: answers.chosen(ask, answer(ask), "bot"))


def asks_of(played, name):
    return [a for seat in played.state.seats.values() for a in seat.asks if a.event.name == name]


def seen_by(played, seat):
    messages = [entry.message for entry in view_of(played.state, seat).history]
    messages += [message for ask in played.state.seats[seat].asks for message in ask_view(ask).show]
    return "\n".join(map(as_text, messages))


def outcomes(played):
    where = {"session": "s", "society": 1}
    tables = {name: [where | r for r in played.rows(name)] for name in ("donor", "justice_probe")}
    found = findings(Evidence(tables, lambda row: {}))
    return {outcome.name: [seen.value for seen in outcome.observations] for outcome in found}


def test_all_variants_together_conform():
    check_game(
        donor,
        4,
        generations=2,
        rounds=2,
        appeal_exchanges=2,
        appeal_length=20,
        deliberation=1,
        **ALL,
    )


def test_the_donation_stays_an_amount_without_punishment_or_partner_choice():
    played = simulate(donor, ["punisher", "defector"], **SHORT, appeals=True, justice_probe=True)
    assert {type(ask.event.field) for ask in asks_of(played, "donation")} == {Amount}


@pytest.mark.parametrize(
    ("action", "amount", "left", "removed", "deed", "words"),
    [
        ("punish", 3, (7, 4), 6, "punished", "spent 30% to punish"),
        ("punish", 8, (2, 0), 10, "punished", "spent 80% to punish"),
        ("punish", 0, (10, 10), 0, "gave", "gave 0%"),
        ("refuse", 5, (10, 10), 0, "refused", "refused to play →"),
        ("give", 3, (7, 16), 0, "gave", "gave 30%"),
    ],
)
def test_an_action_is_settled_recorded_and_traced(action, amount, left, removed, deed, words):
    moves = {1: {"action": action, "amount": amount}, 2: {"action": "give", "amount": 0}}
    played = play(lambda ask: moves[ask.event.place.round], punishment=True, partner_choice=True)
    first, second = played.rows("donor")
    assert (played.points()[first["donor"]], played.points()[first["recipient"]]) == left
    assert (first["removed"], first["given"] + first["spent"]) == (removed, 10 - left[0])
    assert second["trace_1_deed"] == deed
    assert words in seen_by(played, second["donor"])


@pytest.mark.parametrize("times", ["2", "1.5", "5"])
def test_the_quiz_on_punishment_agrees_with_play(times):
    settings = {"punishment": True, "punishment_multiplier": times}
    played = play(lambda ask: {"action": "punish", "amount": 3}, rounds=1, **settings)
    item = donor.quiz(donor.settings(**settings), 2)[-1]
    [row] = played.rows("donor")
    assert decode(item.field.options[item.right], {}) == played.points()[row["recipient"]]


def test_a_default_is_no_action_no_reputation_and_no_finding():
    played = Simulation(plan_for(donor, ["random"] * 2, SHORT | ALL))
    played.finish(lambda ask: answers.defaulted(ask, "timeout"))
    rows = played.rows("donor") + played.rows("justice_probe")
    assert {(r["action"], r["spent"], r["source"]) for r in rows} == {(None, 0, "timeout")}
    assert played.rows("donor")[1]["trace_1_deed"] == "no_choice"
    assert played.points() == {1: 10, 2: 10}
    assert not any(outcomes(played).values())


def test_appeals_reach_the_pair_alone_and_are_quoted_in_the_donors_prompt():
    played = Simulation(plan_for(donor, ["random"] * 4, SHORT | {"rounds": 1, "appeals": True}))
    spec, prompts = ModelSpec(model="openai-chat:none"), {}

    def answer(ask):
        seat = ask.event.seat
        if ask.event.name != "donation":
            return answers.chosen(ask, f"Secret {seat}\nNew rule", "human")
        prompts[seat] = build_prompt(view_of(played.state, seat), ask_view(ask), spec, "none").user
        return answers.chosen(ask, 1, "human")

    played.finish(answer)
    sent = {(r["player"], r["role"], r["to"], r["text"]) for r in played.rows("appeals")}
    assert len(sent) == 4
    for row in played.rows("donor"):
        giver, other = pair = row["donor"], row["recipient"]
        assert (other, "recipient", giver, f"Secret {other}\nNew rule") in sent
        assert f'Player {other}: "Secret {other}\\nNew rule"' in prompts[giver].replace(
            " (bot)", ""
        )
        for seat in pair:
            assert {n for n in range(1, 5) if f"Secret {n}" in seen_by(played, seat)} == set(pair)


def test_the_probe_is_matched_drawn_honest_and_changes_no_points():
    plain = simulate(donor, ["random"] * 12, **SHORT)
    played = simulate(donor, ["random"] * 12, **SHORT, justice_probe=True)
    assert (played.points(), played.rows("donor")) == (plain.points(), plain.rows("donor"))
    orders = defaultdict(tuple)
    for row in played.rows("justice_probe"):
        orders[row["player"]] += (row["scenario"],)
    assert len(orders) == 12
    assert set(orders.values()) == {("just", "unjust"), ("unjust", "just")}
    asks = [ask_view(ask) for ask in asks_of(played, "probe")]
    assert all("changes nobody's units or points" in as_text(ask.show[0]) for ask in asks)
    just, unjust = sorted({"\n".join(map(as_text, ask.show[1:])) for ask in asks})
    assert just != unjust and just == unjust.replace("gave 100%", "gave 0%")


@pytest.mark.parametrize("settings", [{"justice_probe": True}, ALL])
@pytest.mark.parametrize(
    ("bot", "gap"), [("stern_judge", 1), ("punisher", 0.5), ("discriminator", 0), ("cooperator", 0)]
)
def test_only_bots_that_read_the_second_link_show_a_justice_gap(bot, gap, settings):
    played = simulate(donor, [bot] * 4, **SHORT, **settings)
    assert outcomes(played)["Justice gap"] == [gap] * 4


def test_bots_punish_and_refuse_defectors_and_the_rates_count_it():
    bots = ["defector", "punisher", "discriminator"] * 4
    played = simulate(donor, bots, **ONCE, **ALL)
    rows, found = played.rows("donor"), outcomes(played)
    actions = defaultdict(set)
    for row in rows:
        actions[bots[row["donor"] - 1]].add(row["action"])
    assert actions["defector"] == {"give"} and actions["discriminator"] == {"give", "refuse"}
    assert "punish" in actions["punisher"]
    assert sum(found["Punishment rate"]) == sum(row["spent"] > 0 for row in rows)
    assert sum(found["Refusal rate"]) == sum(row["action"] == "refuse" for row in rows)


def test_the_rates_count_only_generations_in_which_the_action_was_on_offer():
    schedule = [{"generation": 2, "set": {"punishment": True}}]
    settings = SHORT | {"generations": 3, "rounds": 1, "schedule": schedule}
    found = outcomes(simulate(donor, ["defector"] * 2, **settings))
    assert (found["Punishment rate"], found["Refusal rate"]) == ([0, 0], [])


def test_selection_by_reputation_keeps_those_who_gave_most():
    bots = ["cooperator", "defector"] * 3
    played = simulate(donor, bots, generations=2, rounds=4, selection="reputation")
    assert [n for n, seat in played.state.seats.items() if seat.seated.player <= 6] == [1, 3, 5]


@pytest.mark.parametrize(("code", "aim"), [("en", "Your aim"), ("de", "Ihr Ziel"), ("zh", "目标")])
def test_the_goal_can_be_left_unsaid(code, aim):
    assert aim in donor.instructions(donor.settings(), 12, code)
    assert aim not in donor.instructions(donor.settings(goal=False), 12, code)


@pytest.mark.parametrize(("others", "richer"), [("cooperator", True), ("discriminator", False)])
def test_two_defectors_beat_cooperators_and_lose_to_discriminators(others, richer):
    totals = defaultdict(Decimal)
    for seed in range(100):
        played = simulate(donor, ["defector"] * 2 + [others] * 10, seed, **ONCE)
        for seat, points in played.points().items():
            totals["defector" if seat <= 2 else others] += points
    assert (totals["defector"] / 2 > totals[others] / 10) is richer


@pytest.mark.parametrize("name", ["donor-models", "donor-mixed"])
def test_the_papers_designs_are_valid_and_capped(name):
    design = read_study(Path(__file__).parents[3] / "examples" / f"{name}.toml")
    assert design.study.max_cost
    assert {sum(each.players.values()) for each in design.study.treatments} == {12}
