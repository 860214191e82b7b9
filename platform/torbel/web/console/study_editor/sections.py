"""The sections of the form for one game."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from torbel.engine import Game, GameSettings
from torbel.studies.payment import Payment
from torbel.studies.schema import HUMAN, Heading, Part
from torbel.web.console.study_editor.entries import Entry, entry_for
from torbel_agents.spec import ModelSpec

PART, PLAYERS, PAYMENT = "parts[1]", "treatments[1].players", "payment"
# The names that the study file gives its two agents.
BOT, MODEL = "bot", "model"


@dataclass
class Section:
    title: str
    # Of the problems that are about the section as a whole.
    key: str | None
    entries: list[Entry] = field(default_factory=list)
    # The settings that the form cannot hold.
    left_out: list[str] = field(default_factory=list)
    folded: bool = False


def sections_for(game: Game[Any]) -> list[Section]:
    study = [
        _drawn(Heading, "name", initial=f"my-{game.name}", about="Participants never see it."),
        _drawn(Heading, "title"),
        _drawn(Heading, "language"),
        _drawn(Heading, "societies", about="Each plays by itself.", limits=""),
    ]
    starting = {"currency": "USD", "base": "2.00", "per_point": "0.05", "max_bonus": "2.00"}
    payment = [
        _drawn(Payment, f"{PAYMENT}.{name}", initial=initial, limits="")
        for name, initial in starting.items()
    ]
    return [
        Section("Study", None, study),
        Section("Players in each society", PLAYERS, _players(game)),
        Section("Payment", PAYMENT, payment),
        *_settings(game),
    ]


def _players(game: Game[Any]) -> list[Entry]:
    usual = next(iter(game.demo.get("bots", game.bots)))
    bots = [(name, name) for name in game.bots]
    example = "As in `anthropic:claude-sonnet-4-6`. A setting can name it as `model`."
    local = "For a local model, named `openai-chat:NAME`. `TORBEL_MODEL_ENDPOINTS` must list it."
    priced = "US dollars for a million tokens, if no price is published. For a local model, 0."
    return [
        Entry(f"{PLAYERS}.{HUMAN}", "People", int, 1),
        Entry(f"{PLAYERS}.{BOT}", "Bots", int, game.players - 1),
        Entry(f"agents.{BOT}.bot", "Which bot", str, usual, "A scripted rule.", options=bots),
        Entry(f"{PLAYERS}.{MODEL}", "Models", int, 0),
        Entry(f"agents.{MODEL}.model", "Which model", str, about=example),
        Entry(f"agents.{MODEL}.base_url", "Model’s address", str, about=local),
        _drawn(ModelSpec, f"agents.{MODEL}.input_price", label="Input price", about=priced),
        _drawn(ModelSpec, f"agents.{MODEL}.output_price", label="Output price", about=priced),
        _drawn(Heading, "max_cost", label="Spending cap", initial=5, limits=""),
    ]


def _settings(game: Game[Any]) -> list[Section]:
    own = Section("Settings", PART, [_drawn(Part, f"{PART}.seconds", limits="")])
    shared = Section("Generations and selection", None, folded=True)
    starting = _defaults_with_people(game.settings)
    for name, setting in game.settings.model_fields.items():
        usual = GameSettings.model_fields.get(name)
        section = shared if usual and usual.default == setting.default else own
        if entry := entry_for(f"{PART}.{name}", setting):
            about = entry.about or (usual and usual.description) or ""
            initial = starting.get(name, entry.initial)
            section.entries.append(replace(entry, about=about, initial=initial))
        else:
            section.left_out.append(name)
    return [own, shared]


def _defaults_with_people(settings: type[GameSettings]) -> Mapping[str, Any]:
    """One of them may move others, as goals shorten the trials of the commons."""
    try:
        return dict(settings.model_validate(settings.with_people))
    except ValidationError:  # A setting has no default.
        return settings.with_people


def _drawn(model: type[BaseModel], key: str, **changes: Any) -> Entry:
    entry = entry_for(key, model.model_fields[key.rpartition(".")[2]])
    assert entry
    return replace(entry, **changes)
