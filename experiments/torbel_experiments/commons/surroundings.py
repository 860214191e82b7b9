"""Where a player stands, what they remember of the map, and what they can do from here."""

from collections import Counter
from collections.abc import Mapping

from torbel.engine import Grid, Message, Note, Phrase, Rows
from torbel.engine.values import Verbatim
from torbel_experiments.commons import words
from torbel_experiments.commons.evidence import HarvestEvidence
from torbel_experiments.commons.experience import Experience
from torbel_experiments.commons.worlds import Knowledge, View
from torbel_experiments.commons.worlds.codes import APPLE, STATIONS, TINTED, TREE, UNSEEN, WATER
from torbel_experiments.commons.worlds.geometry import MOVES, beam, destination

_PLACES = {**dict.fromkeys(TINTED, WATER), APPLE: TREE}


def now(experience: Experience) -> list[Message]:
    view = experience.view
    standing = "You are at {cell} on {thing}, facing {facing}."
    under = words.thing(view.cells[view.cell], view.world)
    shown: list[Message] = [
        Note(standing, cell=words.at(view.cell), thing=under, facing=view.facing)
    ]
    if view.world == "cleanup":
        shown.append(Note("Your last two pick-ups: {pair}.", pair=words.pair(view.pair)))
    if counts := Counter(code for code in view.cells.values() if code in _PLACES):
        things = [
            Phrase("{n} × {thing}", n=count, thing=words.thing(code, view.world))
            for code, count in sorted(counts.items())
        ]
        shown.append(Note("In view: {things}.", things=things))
    shown.append(_remembered(experience.knowledge))
    if isinstance(experience.evidence, HarvestEvidence):
        clocks = [
            f"{words.at(tree)} {code}: {step}"
            for tree, (code, step) in sorted(experience.evidence.clocks.items())
            if experience.knowledge.at(tree) == code
        ]
        if clocks:
            since = "The step in which you saw an apple reach its stage: {clocks}."
            shown.append(Note(since, clocks="; ".join(clocks)))
    legend: dict[str, str] = {Verbatim(view.figure.code): "you"}
    return [*shown, Grid("Your view, with north at the top", _lines(view.rows()), legend)]


def prospects(view: View) -> list[Message]:
    def what(cell: tuple[int, int]) -> Phrase:
        player = next((Verbatim(other.code) for other in view.others if other.cell == cell), None)
        thing = player or words.thing(view.cells[cell], view.world)
        return Phrase("{cell} {thing}", cell=words.at(cell), thing=thing)

    covered = [what(cell) for cell in beam(view.cell, view.facing, view.size)]
    shown: list[Message] = [Note("Your beam would cover: {cells}.", cells=covered or None)]
    if (station := STATIONS.get(view.cells[view.cell])) is not None:
        pair = words.pair((*view.pair[-1:], station))
        shown.append(Note("A pick-up here would give you: {pair}.", pair=pair))
    if view.world == "harvest":
        ends = {words.ACTIONS[move]: destination(view.cell, move, view.size) for move in MOVES}
        rows = [[move, "the edge" if to == view.cell else what(to)] for move, to in ends.items()]
        shown.append(Rows("What each move would meet", rows))
        shown.append(Note("Steps until your beam is ready: {n}.", n=view.cooldown))
    return shown


def _remembered(known: Knowledge) -> Message:
    height, width = known.view.size
    places = _PLACES if known.view.world == "cleanup" else {}
    rows = {
        row: {column: places.get(code := known.at((row, column)), code) for column in range(width)}
        for row in range(height)
    }
    title = "The places that you know" if places else "The map as you last saw it"
    return Grid(title, _lines(rows), {UNSEEN: "never seen"})


def _lines(rows: Mapping[int, Mapping[int, str]]) -> list[str]:
    columns = " ".join(f"{column:2}" for column in next(iter(rows.values())))
    return [f"   {columns}", *(f"{n:2} {' '.join(row.values())}" for n, row in rows.items())]
