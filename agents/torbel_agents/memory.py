"""Which of a seat's history a model remembers."""

from torbel.engine.events import Place
from torbel.engine.view import Entry
from torbel_agents.spec import ModelSpec


def this_rounds_talk(history: list[Entry], now: Place) -> list[Entry]:
    return [entry for entry in history if entry.message["kind"] == "said" and entry.place == now]


def window(history: list[Entry], now: Place, spec: ModelSpec) -> list[Entry]:
    """The present round does not count among the `window_rounds`."""
    if spec.window_rounds:
        starts: dict[Place, int] = {}
        for index, entry in enumerate(history):
            if entry.place.round and entry.place != now:
                starts.setdefault(entry.place, index)
        if len(starts) > spec.window_rounds:
            history = history[list(starts.values())[-spec.window_rounds] :]
    return history[-spec.window_messages :] if spec.window_messages else history
