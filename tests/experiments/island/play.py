"""Games played through the engine, with chosen answers where a test wants them."""

from torbel.engine import answers
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.view import view_of
from torbel_experiments.island import island

EVERYTHING = ["challenge", "pitches", "sidebars", "confessionals", "votes", "memory"]
MISS = object()


def start(players=5, seed=1, files=None, **settings):
    return Simulation(plan_for(island, ["random"] * players, settings, seed, files))


def play(choose=lambda ask: None, players=5, seed=1, files=None, **settings):
    """`choose` gives an answer to the logged ask, MISS for a time-out, or None for a random one."""

    def answer(ask):
        if (raw := choose(ask.event)) is MISS:
            return answers.defaulted(ask, "timeout")
        if raw is None:
            return answers.by_bot(ask, island.bot("random"), str(seed))
        return answers.chosen(ask, raw, "human")

    return start(players, seed, files, **settings).finish(answer)


def ballot(target, reasons=""):
    return {"target": str(target), "reasons": reasons}


def rows(society, table, **where):
    return [row for row in society.rows(f"island_{table}") if where.items() <= row.items()]


def heard(society, seat):
    return [as_text(entry.message) for entry in view_of(society.state, seat).history]
