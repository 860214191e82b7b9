"""Against the human data of Herrmann, Thöni and Gächter 2008, where it lies beside the checkout."""

import csv
import json
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from tests.experiments.public_goods.playing import study
from tests.support.needs import needs
from torbel.engine.csv_files import read_table
from torbel.engine.text_files import UnreadableFile
from torbel_experiments.public_goods import measures
from torbel_experiments.public_goods.baseline import herrmann2008

DATA = Path(__file__).parents[4] / "shared" / "data" / "herrmann2008"
PUBLISHED = {
    "boston": (24, 17.808, 0.195),
    "chengdu": (20, 15.540, 0.273),
    "samara": (16, 10.138, 0.414),
}
HEADER = "subjectid,p,city,period,senderscontribution,otherscontribution,punishment\n"


def data_of(city):
    needs(DATA.is_dir(), "The data of Herrmann, Thöni and Gächter 2008 is not here")
    return DATA / f"{city}.csv"


def headline(figures):
    return figures["subjects"], figures["mean_contribution"], figures["antisocial_share"]


@pytest.mark.parametrize("city", PUBLISHED)
def test_the_baseline_of_each_city(city, torbel):
    figures = torbel.json("baseline", "herrmann2008", data_of(city))
    assert headline(figures) == pytest.approx(PUBLISHED[city], abs=0.000501)


@pytest.mark.parametrize("city", PUBLISHED)
def test_every_group_replays_to_the_recorded_punishment_and_earnings(city, torbel):
    groups = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for row in read_table(data_of(city).read_bytes(), ["sessionid"]):
        groups[row.integer("groupid")][row.integer("period")][row.integer("subjectid")].append(row)
    decisions, expected = [("society", "round", "seat", "name", "chosen")], {}
    for society, periods in enumerate(groups.values(), 1):
        for round, subjects in periods.items():
            pot = sum(rows[0].integer("senderscontribution") for rows in subjects.values())
            for seat, (_, rows) in enumerate(sorted(subjects.items()), 1):
                own, received = rows[0].integer("senderscontribution"), rows[0].integer("recpun")
                others = [other for other in range(1, 5) if other != seat]
                given = {o: row.integer("punishment") for o, row in zip(others, rows, strict=True)}
                decisions.append((society, round, seat, "contribution", own))
                decisions.append((society, round, seat, "punishment", json.dumps(given)))
                earned = max(0, 20 - own + Decimal("0.4") * pot - 3 * received)
                expected[society, round, seat] = received, earned - sum(given.values())
    with (torbel.folder / "people.csv").open("w", newline="") as file:
        csv.writer(file).writerows(decisions)

    agents = 'agents.people.recorded = "people.csv"'
    tables = torbel.run(study("people = 4", agents, "punishment = true", len(groups)))

    subjects, mean, antisocial = PUBLISHED[city]
    assert len(expected) == len(tables["public_goods"]) == subjects * 10
    assert expected == {
        (int(row["society"]), int(row["round"]), int(row["seat"])): (
            int(row["points_received"]),
            Decimal(row["earned"]),
        )
        for row in tables["public_goods"]
    }
    assert measures.mean_contribution(tables["public_goods"]) == pytest.approx(mean, abs=0.000501)
    assert measures.antisocial_share(tables["punishments"]) == pytest.approx(antisocial, abs=0.0005)


def test_the_headline_is_the_punishment_condition_where_there_is_one():
    without = "1,N-experiment,Bonn,1,0,5,\n" * 3
    bonn = "1,P-experiment,Bonn,1,10,5,1\n" * 3
    minsk = "1,p-EXPERIMENT,Minsk,1,20,20,3\n" * 3
    figures = herrmann2008((HEADER + without + bonn + minsk).encode())
    assert headline(figures) == (2, 15, 0.75)
    assert [(pool["city"], pool["condition"], *headline(pool)) for pool in figures["by_city"]] == [
        ("Bonn", "N-experiment", 1, 0, None),
        ("Bonn", "P-experiment", 1, 10, 0),
        ("Minsk", "P-experiment", 1, 20, 1),
    ]
    assert headline(herrmann2008((HEADER + without).encode())) == (1, 0, None)


def test_the_mean_of_each_round_is_given_in_order():
    rows = ("1,P-experiment,Bonn,2,4,5,1\n", "1,P-experiment,Bonn,1,10,5,1\n")
    rounds = herrmann2008((HEADER + "".join(rows) * 3).encode())["by_round"]
    assert [(row["round"], row["mean_contribution"]) for row in rounds] == [(1, 10), (2, 4)]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("", "Line 3: subject 1 of 'Bonn' needs 3 rows"),
        ("1,P-experiment,Bonn,1,11,5,1", "Line 4: senderscontribution is '11'. Line 2 has 10"),
        ("1,P-experiment,Bonn,1,10,5,11", "Line 4: punishment is '11'. It must be from 0 to 10"),
        ("1,Q,Bonn,1,10,5,1", "Line 4: p is 'Q'"),
    ],
)
def test_faulty_data_is_refused_with_its_line(last, message):
    with pytest.raises(UnreadableFile, match=message):
        herrmann2008((HEADER + "1,P-experiment,Bonn,1,10,5,1\n" * 2 + last).encode())
