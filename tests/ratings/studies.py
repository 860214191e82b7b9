"""Study files for the tournaments' tests."""

import json
import tomllib
from pathlib import Path

from torbel.studies.reader import design_from


def bots(*names, **renamed):
    pairs = {name: name for name in names} | renamed
    return "".join(f'[agents.{json.dumps(name)}]\nbot = "{bot}"\n' for name, bot in pairs.items())


def study(agents, players, pool=(), part='game = "public_goods"\nrounds = 1', societies=1, top=""):
    return f"""
name = "league"
societies = {societies}
{top or "seed = 1"}
{agents}
[[treatments]]
name = "open"
players = {{ {players} }}
pool = {json.dumps(list(pool))}
[[parts]]
{part}
"""


def design(toml):
    return design_from(tomllib.loads(toml), Path(__file__).parents[2] / "examples", "the study")


def run(torbel, toml):
    return torbel.json("run", torbel.study(toml), "--out", "out")["session"]


def model(provider, name="stand-in", more=""):
    return (
        f'[agents.model]\nmodel = "openai-chat:{name}"\nbase_url = "{provider.url()}"\n'
        f"attempts = 1\n{more}\n"
    )
