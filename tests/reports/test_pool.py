"""Who and what counts, on rows that are hard to bring about in play."""

import tomllib
from decimal import Decimal

import pytest

from tests.support.people import study
from torbel.engine.findings import Observation, Outcome
from torbel.reports import evolution, games
from torbel.reports.pool import PEOPLE, Actor, Part, Pool
from torbel.reports.samples import samples, treatment_of
from torbel.studies.reader import design_from

HERE = {"session": "s", "treatment": "only", "society": 1, "part": 1}


def score(generation, player, agent, points):
    who = {"player": player, "agent": agent, "points": points}
    return "scores", HERE | who | {"generation": generation, "finished": generation == 1}


def gift(generation, round, source, given, agent="human"):
    where = HERE | {"generation": generation, "round": round, "source": source}
    yield "decisions", where | {"player": 1, "agent": agent, "failure": ""}
    yield "donor", where | {"donor": 1, "held": Decimal(10), "given": Decimal(given)}


@pytest.fixture
def pool(tmp_path):
    """A person gives 8, times out, is stood in for, and gives 6 in an unfinished generation."""
    (tmp_path / "consent.md").write_text("Consent")
    toml = study("human = 1, random = 1", 'game = "donor"\ngenerations = 2\nrounds = 1')
    rows = [score(1, 1, "human", 30), score(1, 2, "random", 10), score(2, 1, "human", 0)]
    rows += [*gift(1, 1, "human", 8), *gift(1, 2, "timeout", 0)]
    rows += [*gift(1, 3, "substitute", 1, "cooperator"), *gift(2, 1, "human", 6)]
    pool = Pool()
    pool.add("s", design_from(tomllib.loads(toml), tmp_path, "study.toml"), rows, [])
    return pool


def outcomes(pool):
    found = games.findings_of(pool, Part(1, "donor"), {})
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


def test_an_unfinished_generation_gives_no_score_and_no_point(pool):
    found = outcomes(pool)
    assert samples(found["Resources"].observations, treatment_of) == {"only": {("s", 1): 20}}
    assert "Resources in the last generation" not in found
    topics = games.topics(pool, list(found.values()))
    drawn = [chart.numbers.title for topic in topics for chart in topic.charts]
    assert "Share given by round" in drawn and "Share given by generation" not in drawn


def test_no_strategy_is_shown_where_a_model_could_have_copied_a_persons(pool):
    def life(player, agent, born, parents):
        when = {"born": born, "generation": born, "parents": parents}
        who = {"player": player, "seat": 1, "agent": agent, "participant": born == 1 or None}
        return "lineage", HERE | when | who | {"strategy": "I am Ada Secret"}

    pool.add("s", pool.designs["s"], [life(1, "human", 1, []), life(3, "random", 2, [1])], [])
    tree = evolution.topic(pool, Part(1, "donor")).charts[-1]
    assert [row[3] for row in tree.numbers.rows] == [None, 1] and "Ada" not in str(tree)
