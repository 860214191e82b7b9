import json
import os
import socket
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import httpx2
import pytest

from tests.support.people import finish, study
from tests.support.providers import StandIn
from torbel.client import join

ROOT = Path(__file__).parents[2]
COMMANDS = sorted(
    p.stem for p in (ROOT / "platform/torbel/commands/management/commands").glob("[a-z]*.py")
)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_leaves_no_data_behind(torbel, command):
    assert "--json" in torbel.command(command, "--help").stdout
    assert not torbel.home.exists()


def test_manage_py_is_the_same_program_and_lists_every_command(torbel):
    usage = subprocess.check_output([sys.executable, ROOT / "manage.py"], text=True)
    assert usage == torbel.command().stdout
    assert all(f"\n  {command} " in usage for command in COMMANDS)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["validate", "nowhere.toml"], "Cannot read it"),
        (["export", "nothing", "--out", "out"], "There is no session 'nothing'"),
        (["run", "study-1.toml", "--out", "out"], "has seats for people"),
        (["run", "study-2.toml", "--out", "consent.md"], "consent.md: File exists"),
        (["demo", "--game", "doner"], "Did you mean 'donor'?"),
        (["demo", "--model", "claude"], "provider:model"),
        (["baseline", "lewis2017", "nowhere.txt"], "nowhere.txt: No such file"),
    ],
)
def test_bad_input_gets_a_plain_message(torbel, arguments, words):
    torbel.study(study("human = 6"))
    torbel.study(study("random = 6"))
    done = torbel.command(*arguments, "--json")
    assert done.returncode and words in done.stderr and "Traceback" not in done.stderr
    assert words in json.loads(done.stdout)["error"]


def test_a_command_finishes_though_nobody_reads_its_output(torbel):
    reading, writing = os.pipe()
    os.close(reading)
    run = [*torbel.program, "run", torbel.study(study("random = 6")), "--out", "out"]
    where = {"cwd": torbel.folder, "env": torbel.environment}
    with os.fdopen(writing, "wb") as pipe:
        assert subprocess.run(run, stdout=pipe, stderr=pipe, **where).returncode == 0
    assert (torbel.folder / "out" / "manifest.json").exists()


def test_a_busy_port_gets_a_plain_message(torbel):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = torbel.command("serve", "--port", taken.getsockname()[1])
    assert done.returncode and "Try --port" in done.stderr and "Traceback" not in done.stderr


def test_validate_gives_cells_length_and_cost_with_no_key(torbel):
    model = '[agents.m]\nmodel = "anthropic:claude-sonnet-4-6"'
    result = torbel.json(
        "validate", torbel.study(study("human = 2, m = 4", top="societies = 3", more=model))
    )
    [cell] = result["cells"]
    assert (cell["decisions"], cell["model_asks"], cell["longest_seconds"]) == (
        18,
        12,
        180 + 4 * 60,
    )
    assert Decimal(result["worst_pay"]) == 6 * 9
    assert Decimal(result["worst_model_cost"]) == 3 * Decimal(cell["worst_cost"]) > 0
    assert any("max_cost" in warning for warning in result["warnings"])


@pytest.mark.parametrize(("bot", "points"), [("cooperator", "30720"), ("defector", "10")])
def test_run_stores_and_exports_a_society_of_bots(torbel, bot, points):
    tables = torbel.run(study(f"{bot} = 12", 'game = "donor"\ngenerations = 1'))
    assert [row["points"] for row in tables["scores"]] == [points] * 12
    assert len(tables["donor"]) == 144
    assert {row["source"] for row in tables["decisions"]} == {"bot"}
    assert "payments" not in tables


def test_the_same_seed_gives_the_same_tables(torbel):
    toml = study("random = 6", 'game = "donor"\ngenerations = 2\nrounds = 4', top="societies = 3")

    def decisions(toml):
        return [row | {"session": ""} for row in torbel.run(toml)["decisions"]]

    assert decisions(toml) == decisions(toml) != decisions(toml.replace("seed = 1", "seed = 2"))


@pytest.mark.parametrize("game", ["donor", "bargaining", "public_goods"])
async def test_the_demo_seats_you_among_bots_and_says_so(torbel, game):
    links = torbel.start("demo", "--game", game)
    assert httpx2.get(links["player_url"]).status_code == 200
    async with join(links["player_url"]) as me:
        await finish(me)
    assert me.outcome == "completed"
    assert "Bots that follow a fixed rule" in json.dumps(me.view["pins"])
    assert {row["source"] for row in torbel.export(links["session"])["decisions"]} == {
        "human",
        "bot",
    }


async def test_the_demo_puts_a_model_in_the_other_seats(torbel):
    with StandIn() as provider:
        torbel.environment |= provider.environment()
        links = torbel.start("demo", "--model", "anthropic:claude-sonnet-4-6")
        async with join(links["player_url"]) as me:
            await finish(me)
    tables = torbel.export(links["session"])
    assert {row["source"] for row in tables["decisions"]} == {"human", "model"}
    assert all(call["cost"] > 0 for call in tables["model_calls"])


def test_a_name_that_the_terminal_cannot_show_is_no_crash(torbel):
    study_file = torbel.study(study("random = 6").replace('"only"', '"größe"'))
    for flags, name in ((["--json"], "größe"), ([], "gr??e")):
        command = [*torbel.program, "validate", study_file, *flags]
        environment = torbel.environment | {"PYTHONIOENCODING": "ascii"}
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0 and name in done.stdout, done.stderr
