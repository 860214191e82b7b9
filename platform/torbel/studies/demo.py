"""The study that `torbel demo` plays."""

from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from torbel.studies.design import Design
from torbel.studies.games import find_game
from torbel.studies.reader import design_from
from torbel.studies.schema import HUMAN

_CONSENT = Path(__file__).with_name("demo_consent.md")


def demo_design(reference: str, model: str | None, base_url: str | None, folder: Path) -> Design:
    game = find_game(reference, folder)
    settings = dict(game.demo)
    bots = settings.pop("bots", sorted(game.bots, key=lambda bot: bot == "random"))
    agents: dict[str, Any]
    others = Counter(islice(cycle(["model"] if model else bots), game.players - 1))
    if model:
        agents = {"model": {"model": model, "base_url": base_url}}
        if base_url:
            agents["model"]["max_tokens"] = 200  # A laptop serves all the other seats.
    else:
        agents = {bot: {"bot": bot} for bot in bots}
    study = {
        "name": f"demo-{game.name}",
        "title": "Torbel demo",
        "max_cost": None if base_url else 5,
        "payment": {"currency": "GBP", "base": "3.00", "per_point": "0.02", "max_bonus": "6.00"},
        # Someone trying it out may well wander off to the console.
        "participants": {"consent": str(_CONSENT), "dropout_after": 100},
        "agents": agents,
        "treatments": [{"name": "demo", "players": {HUMAN: 1, **others}}],
        "parts": [{"game": reference, "seconds": 120, **settings}],
    }
    return design_from(study, folder, "The demo")
