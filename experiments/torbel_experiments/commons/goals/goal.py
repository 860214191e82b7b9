"""The goals that people, models and bots all choose from, and the form that asks for one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torbel.engine import Choice, Form, Integer, Phrase
from torbel_experiments.commons.notebook import EDIT
from torbel_experiments.commons.words import PAIR_OPTIONS
from torbel_experiments.commons.worlds import Cell, Pair, View
from torbel_experiments.commons.worlds.codes import HUES, STAGES, letter

# What a page sends for someone who is only watching. Unlike carrying on, it is nobody's choice.
NONE = "none"
CARRY_ON = "carry_on"
ANY = "any"
MOST_NEIGHBOURS = 4
STAGE_SETS = {
    ANY: (0, 1, 2),
    **{name: (stage,) for stage, name in enumerate(STAGES)},
    "not-unripe": (1, 2),
}

_STAGE_NAMES = {ANY: "any stage", **{name: name for name in STAGES}}
_STAGE_NAMES["not-unripe"] = "ripe or over-ripe"
_HUE_NAMES = {ANY: "any colour", **{name: name for name in HUES}}
_KINDS = {
    CARRY_ON: "Carry on",
    "go": "Go to a cell",
    "craft": "Craft a pair, then clean",
    "clean": "Clean",
    "eat": "Eat",
    "zap": "Zap",
    "wait": "Wait",
    NONE: "No choice",
}
_NOT_IN = {"cleanup": ("zap",), "harvest": ("craft", "clean")}


@dataclass(frozen=True)
class Goal:
    kind: str = "wait"
    cell: Cell | None = None
    pair: Pair | None = None
    hue: str = ANY
    stage: str = ANY
    neighbours: int = 0
    player: str = ANY

    @classmethod
    def read(cls, answer: Mapping[str, Any]) -> "Goal | None":
        """The new goal in an answer to `form`, with only the details that its kind uses."""
        kind = answer["goal"]
        match kind:
            case "go":
                return cls(kind, cell=(answer["row"], answer["column"]))
            case "craft":
                first, second = map(int, answer["pair"].split("-"))
                return cls(kind, pair=(first, second))
            case "eat" if "hue" in answer:
                return cls(kind, **{key: answer[key] for key in ("hue", "stage", "neighbours")})
            case "zap":
                return cls(kind, player=answer["player"])
        return None if kind in (NONE, CARRY_ON) else cls(kind)

    def __str__(self) -> str:
        """As in the export: "go 3 4", "craft 0 2", "eat red ripe 3" or "zap B"."""
        picky = (self.hue, self.stage, self.neighbours)
        details = self.cell or self.pair or (picky if picky != (ANY, ANY, 0) else ())
        return " ".join(map(str, (self.kind, *([self.player] if self.kind == "zap" else details))))

    def phrase(self) -> Phrase:
        if self.cell:
            return Phrase("Go to row {row}, column {column}", row=self.cell[0], column=self.cell[1])
        if self.pair:
            first, second = self.pair
            return Phrase("Craft {first} then {second}, and clean", first=first, second=second)
        if self.player != ANY:
            return Phrase("Zap player {player}", player=self.player)
        if self.kind == "eat" and self != Goal("eat"):
            limits: list[object] = [_HUE_NAMES[self.hue], _STAGE_NAMES[self.stage]]
            if self.neighbours:
                limits.append(Phrase("at least {n} nearby", n=self.neighbours))
            return Phrase("Eat: {limits}", limits=limits)
        return Phrase(_KINDS[self.kind])


def form(view: View, players: int, more: Mapping[str, Any] = {}) -> Form:
    kinds = {kind: label for kind, label in _KINDS.items() if kind not in _NOT_IN[view.world]}
    fields: dict[str, Any] = {
        "goal": Choice("Your next goal", kinds, default=NONE),
        "row": Integer("To go: the row", 0, view.size[0] - 1, default=0),
        "column": Integer("To go: the column", 0, view.size[1] - 1, default=0),
    }
    if view.world == "cleanup":
        fields["pair"] = Choice("To craft: the two stations, in order", PAIR_OPTIONS, default="0-0")
    else:
        others = {letter(each): letter(each) for each in range(players) if each != view.player}
        fields |= {
            "hue": Choice("To eat: the colour", _HUE_NAMES, default=ANY),
            "stage": Choice("To eat: the stage", _STAGE_NAMES, default=ANY),
            "neighbours": Integer("To eat: fewest apples nearby", 0, MOST_NEIGHBOURS, default=0),
            "player": Choice("To zap: whom", {ANY: "the nearest", **others}, default=ANY),
        }
    prompt = "Choose your next goal. Details that belong to other goals are ignored."
    return Form(prompt, {**fields, "note": EDIT, **more})
