"""Who and what counts, on rows that are hard to bring about in play."""

import tomllib
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.people import study
from torbel.analysis.reports import agent_detection, evolution, games
from torbel.analysis.reports.dataset import PEOPLE, Actor, Dataset, Part
from torbel.analysis.reports.samples import samples, treatment_of
from torbel.engine import answers
from torbel.engine.findings import Observation, Outcome
from torbel.engine.game import random_bot
from torbel.engine.simulation import Simulation
from torbel.history.society import SocietyRows
from torbel.studies.reader import design_from

HERE = {"session": "s", "treatment": "only", "society": 1, "part": 1, "play": 1}
DILEMMA = f"{Path(__file__).parents[2]}/examples/games/prisoners_dilemma.py:prisoners_dilemma"


def score(generation, player, agent, points):
    who = {"seat": player, "player": player, "agent": agent, "points": points, "defaults": 0}
    return "scores", HERE | who | {"generation": generation, "finished": generation == 1}


def gift(generation, round, source, given, agent="human", play=1):
    where = HERE | {"generation": generation, "play": play, "round": round, "source": source}
    yield "decisions", where | {"seat": 1, "player": 1, "agent": agent, "failure": ""}
    yield "donor", where | {"donor": 1, "held": Decimal(10), "given": Decimal(given)}


@pytest.fixture
def pool(tmp_path):
    """A person gives 8, times out, is stood in for, and gives 6 in an unfinished generation."""
    (tmp_path / "consent.md").write_text("Consent")
    toml = study("human = 1, random = 1", 'game = "donor"\ngenerations = 2\nrounds = 1')
    rows = [score(1, 1, "human", 30), score(1, 2, "random", 10), score(2, 1, "human", 0)]
    rows += [*gift(1, 1, "human", 8), *gift(1, 2, "timeout", 0)]
    rows += [*gift(1, 3, "substitute", 1, "cooperator"), *gift(2, 1, "human", 6)]
    pool = Dataset()
    pool.add("s", design_from(tomllib.loads(toml), tmp_path, "study.toml"), rows, [])
    return pool


def played(folder, part, missed, **more):
    """A person and a bot play in memory. The person lets the asks that are `missed` time out."""
    (folder / "consent.md").write_text("Consent")
    toml = study("human = 1, random = 1", part, **more)
    design = design_from(tomllib.loads(toml), folder, "study.toml")
    society = Simulation(design.plan("only", 1, design.lineup("only", 1, [1])))

    def answer(ask):
        if ask.seated.occupant.kind != "person":
            return society.by_bot(ask)
        if missed(ask.event):
            return answers.defaulted(ask, "timeout")
        return answers.by_bot(ask, random_bot, "seed")

    rows = SocietyRows(1, society.finish(answer).log, society.state.texts).by_table()
    pool = Dataset()
    pool.add("s", design, ((table, HERE | row) for table, row in rows), [])
    return pool


def outcomes(pool, game="donor"):
    found = games.findings_of(pool, Part(1, game), {})
    return {finding.name: finding for finding in found if isinstance(finding, Outcome)}


def test_a_substitute_counts_for_the_society_and_never_as_a_person(pool):
    found = outcomes(pool)
    given = found["Share given"].observations
    assert samples(given, treatment_of) == {"only": {("s", 1): pytest.approx(0.5)}}
    assert samples(given, pool.actor) == {PEOPLE: {("s", 1): pytest.approx(0.7)}}
    assert samples(found["Resources"].observations, pool.actor).keys() == {Actor("bot", "random")}


def test_a_person_is_not_credited_where_their_substitute_failed(pool):
    [(_, failed), _] = gift(2, 2, "model_failure", 0, "cooperator")
    pool.add("s", pool.designs["s"], [("decisions", failed | {"participant": 1})], [])
    _, row = score(2, 1, "human", 0)
    assert pool.player(row, 1) == PEOPLE and pool.actor(Observation(row, 0, 1)) is None


def test_a_substitute_in_one_play_takes_nothing_from_the_person_in_another(pool):
    pool.add("s", pool.designs["s"], gift(1, 1, "substitute", 0, "cooperator", play=2), [])
    given = outcomes(pool)["Share given"].observations
    assert samples(given, pool.actor) == {PEOPLE: {("s", 1): pytest.approx(0.7)}}


def test_a_guess_about_a_seat_that_a_substitute_played_is_left_out(pool):
    guess = HERE | {"source": "human", "guessed_agent": True}
    rows = [("guesses", guess | {"about": player, "was_agent": player == 2}) for player in (1, 2)]
    pool.add("s", pool.designs["s"], rows, [])
    topic = agent_detection.topic(pool)
    assert [row[:2] for row in topic.charts[0].numbers.rows] == [("random (bot)", "100.0%")]
    assert topic.listings[-1].rows == [("only", "random (bot)", 1, "1 (100.0%)")]
    assert topic.notes[0].endswith("left out: 1.")


def test_keeping_quiet_in_a_chat_is_no_time_out(tmp_path):
    part = 'game = "public_goods"\nrounds = 2\ngroup_size = 2\nchat = true\nchat_messages = 1'
    pool = played(tmp_path, part, lambda ask: ask.race or ask.place.round == 2)
    assert [pool.asks["only"]["person", source] for source in ("timeout", "silence")] == [1, 2]


def test_empty_text_is_no_option_in_a_game_without_findings(tmp_path):
    part = f'game = "{DILEMMA}"\nrounds = 1\nstrategies = true\ndeliberation = 1'
    pool = played(tmp_path, part, lambda ask: False)
    assert [name for name in outcomes(pool, DILEMMA) if "“move”" not in name] == ["Points"]


def test_an_unfinished_generation_gives_no_score_and_no_point(pool):
    found = outcomes(pool)
    assert samples(found["Resources"].observations, treatment_of) == {"only": {("s", 1): 20}}
    assert "Resources in the last generation" not in found
    pool.add("s", pool.designs["s"], gift(1, 4, "human", 7), [])
    topics = games.topics(pool, list(outcomes(pool).values()))
    drawn = [chart.numbers.title for topic in topics for chart in topic.charts]
    assert "Share given, people only, by round" in drawn and "generation" not in str(drawn)


def test_no_strategy_is_shown_where_a_model_could_have_copied_a_persons(pool):
    def life(player, agent, born, parents):
        when = {"born": born, "generation": born, "parents": parents}
        who = {"player": player, "seat": 1, "agent": agent, "participant": born == 1 or None}
        return "lineage", HERE | when | who | {"strategy": "I am Ada Secret"}

    pool.add("s", pool.designs["s"], [life(1, "human", 1, []), life(3, "random", 2, [1])], [])
    tree = evolution.topic(pool, Part(1, "donor")).charts[-1]
    assert [row[3] for row in tree.numbers.rows] == [None, 1] and "Ada" not in str(tree)


def test_a_first_rounds_default_keeps_its_society_in_efficiency(tmp_path):
    part = 'game = "public_goods"\nrounds = 2\ngroup_size = 2\nreturn_per_token = "0.75"'
    pool = played(tmp_path, part, lambda ask: ask.place.round == 1, top="shuffle_seats = false")
    efficiency = outcomes(pool, "public_goods")["Efficiency"]
    assert list(samples(efficiency.observations, treatment_of)["only"]) == [("s", 1)]
