"""What a game tells its players. The browser draws each kind, and `as_text` writes it out."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar

from torbel.engine.errors import GameError
from torbel.engine.lens import quoted
from torbel.engine.values import Json, Phrase, Seat, encode

Wording = str | Phrase
Shown = dict[str, Json]

_WRITERS: dict[str, Callable[[Shown], str]] = {}


def as_text(shown: Shown) -> str:
    """A message from a seat's view, for a prompt or a terminal."""
    return _WRITERS[shown["kind"]](shown)


class Message:
    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        _WRITERS[kind] = cls.text

    def __init__(self, **content: object) -> None:
        self.logged: Shown = {"kind": self.kind, **encode(content)}

    @staticmethod
    def text(shown: Shown) -> str:
        raise NotImplementedError


class Note(Message, kind="note"):
    """A sentence: `Note("{who} gave {amount}.", who=seat, amount=5)`."""

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(text=Phrase(template, **values))

    @staticmethod
    def text(shown: Shown) -> str:
        return str(shown["text"])


class Page(Message, kind="page"):
    """The researcher's own Markdown, such as instructions. Never a player's text."""

    def __init__(self, markdown: str) -> None:
        super().__init__(markdown=markdown)

    @staticmethod
    def text(shown: Shown) -> str:
        return str(shown["markdown"])


class Said(Message, kind="said"):
    """A player's words, always quoted and attributed, so that they cannot pose as the game's."""

    def __init__(
        self, speaker: Seat | Wording, words: str, aside: Wording = "", private: bool = False
    ) -> None:
        """`private` only changes how a page draws the line. Say in `aside` who can see it."""
        marks = {"private": True} if private else {}
        super().__init__(speaker=speaker, words={"$verbatim": words}, aside=aside, **marks)

    @staticmethod
    def text(shown: Shown) -> str:
        aside = f" ({shown['aside']})" if shown["aside"] else ""
        return f"{shown['speaker']}{aside}: {quoted(shown['words'])}"


class Figures(Message, kind="figures"):
    """A few headline numbers: `Figures(("You hold", 10), ("The pot", 32))`."""

    def __init__(self, *figures: tuple[Wording, object]) -> None:
        if not all(isinstance(figure, tuple | list) and len(figure) == 2 for figure in figures):
            raise GameError('Give each figure as a pair, as in Figures(("You hold", 10)).')
        super().__init__(figures=figures)

    @staticmethod
    def text(shown: Shown) -> str:
        return "\n".join(f"{label}: {value}" for label, value in shown["figures"])


class Rows(Message, kind="rows"):
    """A table, from a list of rows or a dict of one value or one row for each key.

    A dict by seat is put in each viewer's own order.
    """

    def __init__(
        self,
        title: Wording,
        rows: Mapping[Seat, object] | Mapping[str, object] | Sequence[Sequence[object]],
        columns: Sequence[Wording] = (),
    ) -> None:
        listed: object
        if isinstance(rows, Mapping):
            cells = {k: v if isinstance(v, list | tuple) else [v] for k, v in rows.items()}
            listed = cells if any(isinstance(k, Seat) for k in rows) else list(cells.items())
        else:
            listed = [[row[0], row[1:]] for row in rows]
        super().__init__(title=title, columns=columns, rows=listed)

    @staticmethod
    def text(shown: Shown) -> str:
        heading = f" ({', '.join(shown['columns'])})" if shown["columns"] else ""
        lines = [f"- {head}: {', '.join(map(str, cells))}" for head, cells in shown["rows"]]
        return "\n".join([f"{shown['title']}{heading}:", *lines])


class Roster(Message, kind="roster"):
    """Players under headings, each with a remark or "". Pinned, it heads the page."""

    def __init__(self, *groups: tuple[Wording, Mapping[Seat, Wording]]) -> None:
        super().__init__(groups=[group for group in groups if group[1]])

    @staticmethod
    def text(shown: Shown) -> str:
        return "\n".join(
            f"{heading}: " + ", ".join(f"{name} ({say})" if say else name for name, say in players)
            for heading, players in shown["groups"]
        )


class Series(Message, kind="series"):
    """Numbers in order, drawn as a small chart."""

    def __init__(self, title: Wording, values: Sequence[Decimal | int]) -> None:
        super().__init__(title=title, values=values, heights=[str(value) for value in values])

    @staticmethod
    def text(shown: Shown) -> str:
        return f"{shown['title']}: {'; '.join(shown['values'])}"


class Grid(Message, kind="grid"):
    """A board of one character a cell, with what each character means."""

    def __init__(self, title: Wording, lines: Sequence[str], legend: Mapping[str, Wording]) -> None:
        super().__init__(title=title, lines=lines, legend=list(legend.items()))

    @staticmethod
    def text(shown: Shown) -> str:
        legend = ", ".join(f"{mark} = {meaning}" for mark, meaning in shown["legend"])
        return "\n".join([f"{shown['title']} ({legend}):", *shown["lines"]])


class Items(Message, kind="items"):
    """Things, drawn one picture each. A row is (picture, name, count, remark)."""

    def __init__(self, title: Wording, rows: Sequence[tuple[str, Wording, int, Wording]]) -> None:
        super().__init__(title=title, rows=rows)

    @staticmethod
    def text(shown: Shown) -> str:
        lines = [
            f"- {name}: {count}" + (f" ({remark})" if remark else "")
            for _, name, count, remark in shown["rows"]
        ]
        return "\n".join([f"{shown['title']}:", *lines])


class Chain(Message, kind="chain"):
    """Who did what to whom. Each link is (when, who, what they did, to whom)."""

    def __init__(
        self, title: Wording, links: Sequence[tuple[Wording, Seat, Wording, Seat]]
    ) -> None:
        super().__init__(title=title, links=links)

    @staticmethod
    def text(shown: Shown) -> str:
        lines = [f"- {when}: {who} {what} → {whom}" for when, who, what, whom in shown["links"]]
        return "\n".join([f"{shown['title']}:", *lines])
