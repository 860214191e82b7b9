"""One study with every kind of table and value, in each format."""

import asyncio
import csv
import hashlib
import json
from pathlib import Path

import pandas as pd
import pytest

from tests.support.needs import needs
from tests.support.people import study, take_part
from tests.support.server import Torbel, read_tables

OTREE = Path(__file__).parents[3] / "shared" / "data" / "otree-exports"
TEXTS = ["=1+1, é\r\n你好 " + "long " * 80 + ".", "007"]
PARTS = """game = "donor"
generations = 2
rounds = 4
[[parts]]
game = "public_goods"
rounds = 2
group_size = 2
punishment = true
[[parts]]
game = "bargaining"
[[parts]]
game = "survey"
questions = [{ name = "age", text = "Your | age?", low = 18, high = 99 }]"""


@pytest.fixture(scope="module")
def exported(server):
    session, url = server.open(study("human = 2, random = 4", PARTS))

    async def play():
        await asyncio.gather(*(take_part(url, f"00{n}", writes(t)) for n, t in enumerate(TEXTS)))

    def writes(text):
        return lambda ask: text if ask.name == "strategy" else ask.sample()

    asyncio.run(play())
    for format in ("csv", "stata", "parquet", "otree"):
        out = server.folder / format
        server.json("export", session, "--out", out, "--format", format, "--identified")
    return server.folder


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_helper_processes_write_the_same_files(exported, server):
    alone = manifest(exported / "csv")
    spread = Torbel(exported, **server.environment | {"TORBEL_PROCESSES": "2"})
    done = spread.command("export", alone["sessions"][0]["session"], "--out", "two", "--identified")
    assert (done.returncode, done.stderr) == (0, "")
    assert alone["files"]["questionnaire.csv"]["rows"] == len(TEXTS)
    assert manifest(exported / "two")["files"] == alone["files"]


@pytest.mark.parametrize(
    ("format", "ending", "read"),
    [("stata", "dta", pd.read_stata), ("parquet", "parquet", pd.read_parquet)],
)
def test_pandas_reads_the_same_as_the_csv(exported, format, ending, read):
    files = manifest(exported / "csv")["files"]
    tables = read_tables(exported / "csv")
    del tables["events"], tables["model_calls"]
    assert {file.stem for file in (exported / format).glob(f"*.{ending}")} == set(tables)
    for table, rows in tables.items():
        frame, columns = (
            read(exported / format / f"{table}.{ending}"),
            files[f"{table}.csv"]["columns"],
        )
        assert list(frame) == list(columns) and len(frame) == len(rows)
        for column, about in columns.items():
            found = [None if pd.isna(v) or v == "" else v for v in frame[column]]
            parse = {"text": lambda cell: cell.removeprefix("'"), "boolean": json.loads}
            cells = [row[column] for row in rows]
            assert found == [parse.get(about["kind"], float)(c) if c else None for c in cells]
    strategies = read(exported / format / f"strategies.{ending}")
    assert set(strategies[strategies.source == "human"].strategy) == set(TEXTS)
    assert set(read(exported / format / f"payments.{ending}").external_id) == {"000", "001"}
    assert read(exported / format / f"donor.{ending}").given.dtype == float


def test_every_column_is_explained_and_labelled(exported):
    codebook = (exported / "stata" / "codebook.md").read_text()
    assert "| 4 | age | Your \\| age? | 18 to 99 |" in codebook
    for name, file in manifest(exported / "stata")["files"].items():
        if name.endswith(".dta"):
            labels = {column: about["label"] for column, about in file["columns"].items()}
            assert all(labels.values()), (name, labels)
            with pd.read_stata(exported / "stata" / name, iterator=True) as reader:
                assert reader.variable_labels() == labels
            assert f"## {name}" in codebook
            assert all(text.replace("|", r"\|") in codebook for text in labels.values())


def test_the_manifest_counts_and_checksums_every_file(exported):
    folder = exported / "csv"
    files, tables = manifest(folder)["files"], read_tables(folder)
    assert {*files, "manifest.json"} == {file.name for file in folder.iterdir()}
    for name, file in files.items():
        assert file["sha256"] == hashlib.sha256((folder / name).read_bytes()).hexdigest()
        assert name == "codebook.md" or file["rows"] == len(tables[Path(name).stem])


def test_each_donation_has_the_trace_that_its_donor_was_shown(exported):
    tables = read_tables(exported / "csv")
    asked = {f"s1/{e['id']}": e for e in tables["events"] if e.get("name") == "donation"}
    gifts = {(r["generation"], r["play"], int(r["round"]), r["donor"]): r for r in tables["donor"]}
    for (generation, play, round, _), row in gifts.items():
        shown = asked[row["decision"]]["facts"]["trace"]
        assert len(shown) == min(round - 1, 3)
        giver = row["recipient"]
        for link, share in enumerate(shown, 1):
            assert row[f"trace_{link}_share"] == (share["$share"] if share else "")
            giver = gifts[generation, play, round - link, giver]["recipient"]
            assert row[f"trace_{link}_to"] == giver


def header(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file))


def test_the_otree_layouts_have_otrees_own_headers(exported):
    needs(OTREE.is_dir(), f"Put oTree's own wide.csv and app.csv in {OTREE}")
    theirs = [c for c in header(OTREE / "app.csv") if c not in ("player.give", "player.note")]
    ours = header(exported / "otree" / "public_goods.csv")
    assert [column for column in ours if column in theirs] == theirs
    assert ours[:16] == theirs[:16] and ours[-6:] == theirs[-6:]
    custom = ("finished", "config.treatment", "contribution", "individual_share")
    theirs = [
        column.replace("_simple", "")
        for column in header(OTREE / "wide.csv")
        if not column.endswith(custom) and not column.startswith("lv.")
    ]
    ours = header(exported / "otree" / "all_apps_wide.csv")
    assert [column for column in ours if column in theirs] == theirs and ours[:13] == theirs[:13]


def test_the_otree_layouts_hold_the_same_play(exported):
    ours, theirs = read_tables(exported / "csv"), read_tables(exported / "otree")
    wide = {row["participant.seat"]: row for row in theirs["all_apps_wide"]}
    assert sorted(row["participant.label"] for row in wide.values()) == [""] * 4 + ["'000", "'001"]
    assert [row["participant._is_bot"] for row in wide.values()].count("1") == 4
    for row in ours["public_goods"]:
        app = f"public_goods.{row['round']}"
        assert wide[row["seat"]][f"{app}.player.contribution"] == row["contribution"]
        assert wide[row["seat"]][f"{app}.group.id_in_subsession"] == row["group"]
        assert float(wide[row["seat"]][f"{app}.player.payoff"]) == float(row["earned"])
    for seat, row in wide.items():
        points = sum(float(score["points"]) for score in ours["scores"] if score["seat"] == seat)
        assert float(row["participant.payoff"]) == pytest.approx(points)
    assert len(theirs["donor"]) == 6 * 2 * 2 * 4
    assert {row["group.id_in_subsession"] for row in theirs["donor"]} == {"1"}
