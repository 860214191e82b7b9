"""The study file that an installed game starts with: people only, and pay to suit the game."""

import math
from decimal import ROUND_DOWN, Context, Decimal
from itertools import cycle, islice
from typing import Any

import tomlkit

from torbel.engine import Game
from torbel.engine.simulation import simulate
from torbel.studies.estimate import length
from torbel.web.console.opening import read_upload
from torbel.web.console.studies.store import STUDY_FILE

CONSENT = "consent.md"

_DOLLARS_AN_HOUR = 12
_LEAST_BASE = 2
_PLAYS = 12
_ENOUGH_EVENTS = 2000
_ONE_DIGIT = Context(prec=1, rounding=ROUND_DOWN)
_STUDY = """\
# Participants never see the name.
name = "Untitled study"
# For each treatment. A society is those who play together, and is one independent observation.
societies = 10

[payment]
currency = "USD"
# Chosen to pay at least ${hourly} an hour. Raise it if you make the study longer.
base = "{base:.2f}"
# Chosen so that the best score of the game's scripted bots stays within the largest bonus.
per_point = "{per_point:f}"
max_bonus = "{most:.2f}"

[participants]
# Fill in its passages in brackets before anyone takes part.
consent = "{consent}"

[[treatments]]
name = "main"
players = {{ human = {players} }}

{part}"""


def starter_study(name: str, game: Game[Any]) -> str:
    """With the settings of the game's demo, which are those that its card lets one play."""
    settings = {key: value for key, value in game.demo.items() if key != "bots"}
    part = tomlkit.dumps({"parts": [{"game": name, **settings}]})

    def written(base: Decimal, per_point: Decimal) -> str:
        pay = {"hourly": _DOLLARS_AN_HOUR, "base": base, "most": 2 * base, "per_point": per_point}
        return _STUDY.format(**pay, consent=CONSENT, players=game.players, part=part)

    unpaid = read_upload({STUDY_FILE: written(Decimal(0), Decimal(0)).encode(), CONSENT: b"-"})
    base = Decimal(max(_LEAST_BASE, math.ceil(length(unpaid).minutes * _DOLLARS_AN_HOUR / 60)))
    return written(base, _ONE_DIGIT.divide(2 * base, _best_score(game, settings)))


def _best_score(game: Game[Any], settings: dict[str, Any]) -> Decimal:
    """The most points that a bot gets in a few plays: among the others, and among its own kind."""
    mixed = game.demo.get("bots") or sorted(game.bots, key=lambda bot: bot == "random")
    lineups = cycle([mixed, *([bot] for bot in game.bots)])
    best, events = Decimal(1), 0
    for seed, bots in enumerate(islice(lineups, _PLAYS)):
        seated = list(islice(cycle(bots), game.players))
        played = simulate(game, seated, seed, **{**game.settings.with_people, **settings})
        best, events = max(best, *played.points().values()), events + len(played.log)
        if events > _ENOUGH_EVENTS:
            break
    return best
