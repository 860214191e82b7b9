"""The editor's sections, and each of the reader's problems beside the field that it is about."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from urllib.parse import quote

from torbel.engine.media import type_of
from torbel.studies.recruitment import RECRUITMENT
from torbel.studies.timing import TIMING
from torbel.web.console.editor.form import Form, Node
from torbel.web.console.editor.grid import grid
from torbel.web.console.editor.outline import steps_in
from torbel.web.console.editor.paths import value_at

# The reader's words for those who write the file, and the editor's.
_PLAINER = {
    "This key is required.": "Fill this in.",
    "A study with people needs a [payment] table.": "Say what people are paid, even if it is 0.",
    "String should have at least 1 character, not ''.": "Fill this in.",
    "List should have at least 1 item after validation, not 0, not [].": "Add at least one.",
    "A study needs at least one [[parts]] table, in double brackets.": "Add at least one part.",
    "A study needs at least one [[treatments]] table, in double brackets.": "Add a treatment.",
} | {
    f'This table needs participants.recruiter = "{key}".': "Remove this, which is not in use."
    for key in RECRUITMENT
}


@dataclass
class Section:
    name: str
    title: str
    cards: list[Node]
    # Each with its field's id, and the labels that lead there.
    problems: list[tuple[str, str, str]] = field(default_factory=list)


def sections(form: Form, rows: Collection[str] = ()) -> list[Section]:
    """`rows` are those of the grids that are to be shown though they are empty."""
    later = [
        Section("parts", "Parts", _parts(form)),
        Section("players", "Players", _players(form)),
        Section("treatments", "Treatments", _treatments(form, rows)),
        Section("consent", "Consent", _consent(form)),
        Section("recruiting", "Recruiting", _recruiting(form)),
        Section("pay", "Pay", [form.at("payment")]),
        Section("analysis", "Analysis", [form.at("analysis")]),
        Section("files", "Files", _files(form)),
    ]
    # Whatever has no section of its own is among the basics, so a new key needs no work here.
    placed = {n.path[0] for s in later for c in s.cards for _, n in c.walk() if n.path}
    basics = form.group((), form.outline.at(()), without=placed | RECRUITMENT.keys())
    return [Section("basics", "Basics", [replace(basics, label="The study")]), *later]


def as_text(form: Form) -> list[Section]:
    about = "This study is too large or too odd for the form, so it is shown as text."
    return [Section("files", "Files", [_card("The study", about), *_files(form)])]


def place_problems(among: Sequence[Section], problems: Sequence[tuple[str, str]]) -> None:
    found = [(s, trail, node) for s in among for card in s.cards for trail, node in card.walk()]
    # The seats are in two sections. Their fields are the first's, and their columns the second's.
    found.sort(key=lambda each: each[0].name == "players" and each[2].draw in ("grid", "item"))
    places = {node.key: (section, trail, node) for section, trail, node in reversed(found)}
    for key, text in problems:
        while key not in places:
            key = re.sub(r"(^|[.[ ])[^.[ ]*$", "", key, count=1)
        section, trail, node = places[key]
        node.problems.append(said := _PLAINER.get(text, text))
        section.problems.append((node.id, " / ".join(trail[-3:]), said))


def _parts(form: Form) -> list[Node]:
    about = "Games and questionnaires, in the order in which they are played."
    order = form.at("shuffle_parts")
    several = len(form.outline.parts) > 1 or order.text
    return [form.at("parts", help=about), _card("Order", "", order, shown=bool(several))]


def _players(form: Form) -> list[Node]:
    about = "Language models and bots that can take a seat, or assist a player."
    data = form.draft.data
    tables = [("treatments",), *(("factors", name) for name in steps_in(data.get("factors")))]
    seating = [
        path
        for path in tables
        for steps in [steps_in(value_at(data, path))]
        if any(value_at(data, (*path, step, "players")) is not None for step in steps)
    ]
    seats = [grid(form, path, (), only_seats=True) for path in seating or tables[:1]]
    return [
        _card("Who sits in the seats", "How many of each are in one society.", *seats),
        form.at("agents", help=about),
        _card("Spending", "", form.at("max_cost")),
    ]


def _treatments(form: Form, rows: Collection[str]) -> list[Node]:
    about = "Each society gets one treatment. An empty cell has the study's own value."
    treatments = grid(form, ("treatments",), rows)
    factors = form.at("factors")
    if factors.draw == "list":
        factors.help = (
            "Every level of a factor is crossed with every level of the others, and with the "
            "treatments above. Two factors of two levels make a 2 × 2 design."
        )
        factors.children = [
            replace(grid(form, each.path, rows), label=each.label, can=each.can)
            for each in factors.children
        ]
    sizes = [len(each.children) for each in (treatments, *factors.children) if each.children]
    crossed = " × ".join(str(size) for size in sizes if size > 1)
    cells = f"{crossed} = " * ("×" in crossed) + f"{prod(sizes)} treatment" + "s" * bool(crossed)
    return [
        _card("Treatments", about, treatments),
        factors,
        _card("Size", f"The study has {cells}." if sizes else "", form.at("societies")),
    ]


def _consent(form: Form) -> list[Node]:
    shape = form.outline.at(path := ("participants",))
    people = form.node(path, shape) if shape.is_scalar else form.group(path, shape, ["recruiter"])
    return [
        replace(people, label="Consent and debriefing"),
        form.at("ethics"),
        form.at("screening"),
    ]


def _recruiting(form: Form) -> list[Node]:
    recruiter, data = form.at("participants", "recruiter"), form.draft.data
    cards = [_card("Recruiter", "", recruiter)]
    for key in RECRUITMENT:
        if key in ("listing", recruiter.shown):
            cards.append(form.at(key))
        elif key in data:
            cards.append(form.at(key, can=["remove"]))
    return cards + [form.at(key) for key in TIMING]


def _files(form: Form) -> list[Node]:
    files = Node("files", label="Pictures, tables and texts")
    files.extra["files"] = [
        (name, len(data), _line_showing(name)) for name, data in sorted(form.draft.files.items())
    ]
    text = form.draft.toml
    return [files, Node("source", label="The study file", text=text, shown=text)]


def _line_showing(name: str) -> str:
    """The Markdown for a picture, in which a bare name could have no space or bracket."""
    if not type_of(name).startswith("image"):
        return ""
    return f"![what it shows]({name if quote(name) == name else f'<{name}>'})"


def _card(label: str, help: str, *children: Node, shown: bool = True) -> Node:
    return Node("group", (), label, help, children=list(children), extra={"hidden": not shown})
