"""The options of `torbel otree`, and what they ask for."""

import json
import math
import re
import secrets
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from pydantic import ValidationError

from torbel.engine.language import ENGLISH, LANGUAGES
from torbel.otree.errors import BridgeError
from torbel.otree.records import Records, Setup
from torbel.otree.seating import Wanted
from torbel.studies.arguments import dollars
from torbel_agents.spec import ModelSpec

_MODEL = ("model", "base_url", "api_key_env", "persona", "max_tokens", "temperature")
_FIXED = ("config", "session", "room", "seats", "humans", "human_seats", "param", "seed")


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("url", help="the oTree server, such as http://localhost:8000")
    add("--out", type=Path, required=True, metavar="DIR", help="a folder for the run's records")
    add("--config", metavar="NAME", help="open a session of this session config")
    add("--seats", type=int, metavar="N", help="the session's whole size")
    add("--humans", type=int, metavar="K", help="how many of the seats are for people")
    add("--human-seats", type=_seats, metavar="1,4", help="which seats are for people")
    add("--param", type=_pair, action="append", metavar="KEY=VALUE", help="change the config")
    add("--room", metavar="NAME", help="open the session in this room, or join the one there")
    add("--session", metavar="CODE", help="join a session that is open")
    add("--resume", action="store_true", help="go on with the run in --out")
    add("--adapter", type=Path, metavar="FILE", help="a Python file that plays live pages")
    add("--seed", help="for random answers")
    add("--patience", type=_seconds, metavar="SECONDS", help="stop once no agent moves for so long")
    add("--reconnect", type=_seconds, default=120, metavar="SECONDS", help="wait for a lost server")
    add = parser.add_argument_group("a model, in place of random answers").add_argument
    add("--model", help="such as anthropic:claude-sonnet-4-6")
    add("--base-url", metavar="URL", help="another server that speaks the provider's protocol")
    add("--api-key-env", metavar="NAME", help="the variable that holds the model's key")
    add("--persona", metavar="TEXT", help="added to the system prompt")
    add("--max-tokens", type=int, metavar="N", help="the most tokens in one reply")
    add("--temperature", type=float, metavar="T", help="how much its replies vary")
    add("--set", type=_pair, action="append", metavar="KEY=VALUE", help="any other model setting")
    add("--language", choices=LANGUAGES, help="of the prompt around the pages")
    add("--max-cost", type=dollars, metavar="DOLLARS", help="the spending cap")


def wanted_by(options: Namespace) -> Wanted:
    human_seats = options.human_seats or []
    humans = len(human_seats) if options.humans is None else options.humans
    if options.resume:
        if given := _given(options, *_FIXED, *_MODEL, "set", "language"):
            flag = next(iter(given)).replace("_", "-")
            raise BridgeError(f"--resume keeps the run's own settings. Leave out --{flag}.")
    elif options.session and (options.config or options.room):
        raise BridgeError("--session names the session. Leave out --config and --room.")
    elif not (options.config or options.session or options.room):
        raise BridgeError("Give --config and --seats, or join with --session or --room.")
    elif options.session and not re.fullmatch(r"[a-z0-9]+", options.session):
        raise BridgeError("--session takes oTree's code for the session, such as k3x9a2mq.")
    elif options.config and options.seats is None:
        raise BridgeError("Give --seats, the session's whole size.")
    elif options.param and not options.config:
        raise BridgeError("--param changes a new session, so it needs --config.")
    elif human_seats and (options.room or options.session):
        raise BridgeError("There, oTree hands out the seats. Give --humans, not --human-seats.")
    elif options.seats is not None and options.seats < max([1, *human_seats]):
        raise BridgeError(f"--seats must be at least {max([1, *human_seats])}.")
    elif not 0 <= humans < (options.seats or math.inf):
        raise BridgeError("--humans must be 0 or more, and leave one of the --seats for an agent.")
    elif human_seats and humans != len(human_seats):
        raise BridgeError(f"--human-seats must name {humans} seats, as --humans says.")
    params = dict(options.param or [])
    return Wanted(
        options.config, options.session, options.room, options.seats, humans, human_seats, params
    )


def setup_of(options: Namespace, records: Records) -> Setup:
    if options.resume:
        setup = records.setup()
    else:
        seed = secrets.token_hex(4) if options.seed is None else options.seed
        setup = Setup(model=_model(options), seed=seed, language=options.language or ENGLISH)
    if options.max_cost is not None:
        setup.max_cost = options.max_cost
    return setup


def _model(options: Namespace) -> ModelSpec | None:
    settings = dict(options.set or []) | _given(options, *_MODEL)
    if settings and "model" not in settings:
        raise BridgeError(f"{next(iter(settings))} is a model's setting. Give --model too.")
    try:
        spec = ModelSpec.model_validate(settings) if settings else None
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        raise BridgeError(": ".join([*map(str, first["loc"][:1]), problem])) from None
    if spec and (spec.summaries or spec.window_rounds):
        raise BridgeError(
            "On oTree's pages, bound a memory with memory=window and window_messages."
        )
    if spec and (spec.prompt or spec.memory == "conversation"):
        raise BridgeError("On oTree's pages, a model gets Torbel's own prompt, in one message.")
    return spec


def _given(options: Namespace, *names: str) -> dict[str, object]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _pair(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ArgumentTypeError("write KEY=VALUE")
    try:
        # Python's own spelling must not arrive as text, which would count as true.
        return key, json.loads(
            value.lower() if value in ("True", "False") else value, parse_constant=str
        )
    except ValueError:
        return key, value


def _seats(text: str) -> list[int]:
    if not re.fullmatch(r"[1-9][0-9]*(, ?[1-9][0-9]*)*", text):
        raise ArgumentTypeError(f"{text!r} is not a list of seats, such as 1,4")
    return sorted(set(map(int, text.split(","))))


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)
