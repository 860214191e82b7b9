"""What players call the things of a world."""

from torbel.engine import Phrase
from torbel_experiments.commons.worlds import Action, Cell, Pair
from torbel_experiments.commons.worlds.codes import (
    APPLE,
    GROUND,
    HUES,
    SHADES,
    STAGES,
    STATIONS,
    TINTED,
    TREE,
    WATER,
)
from torbel_experiments.commons.worlds.rules import PAIRS

ACTIONS: dict[int, str] = {
    Action.NORTH: "move north",
    Action.SOUTH: "move south",
    Action.EAST: "move east",
    Action.WEST: "move west",
    Action.TURN_LEFT: "turn left",
    Action.TURN_RIGHT: "turn right",
    Action.BEAM: "fire the beam",
    Action.STAY: "stay as you are",
    Action.PICK_UP: "pick up",
}
_PLAIN = {GROUND: "bare ground", WATER: "clean water", TREE: "empty tree", APPLE: "apple"}


def thing(code: str, world: str) -> Phrase | str:
    if code in STATIONS:
        return Phrase("station {n}", n=STATIONS[code])
    if code not in TINTED:
        return _PLAIN[code]
    hue, level = TINTED[code]
    if world == "cleanup":
        return Phrase("{shade} {hue} waste", shade=SHADES[level], hue=HUES[hue])
    return Phrase("{stage} {hue} apple", stage=STAGES[level], hue=HUES[hue])


def at(cell: Cell) -> str:
    return f"({cell[0]}, {cell[1]})"


def pair(stations: tuple[int, ...]) -> str:
    return " → ".join(map(str, stations)) or "nothing picked up"


def pair_key(stations: Pair) -> str:
    """As an answer names it."""
    return f"{stations[0]}-{stations[1]}"


PAIR_OPTIONS = {pair_key(each): pair(each) for each in PAIRS}
