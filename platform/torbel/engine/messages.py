"""What a game tells its players. The browser draws each kind, and `as_text` writes it out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar

from torbel.engine import media
from torbel.engine.errors import GameError
from torbel.engine.lens import quoted
from torbel.engine.markdown import files_in
from torbel.engine.numbers import exact
from torbel.engine.rewording import capitalised
from torbel.engine.values import Json, Logged, Phrase, Seat, encode

Wording = str | Phrase
Shown = dict[str, Json]

_WRITERS: dict[str, Callable[[Shown], str]] = {}


def as_text(shown: Shown) -> str:
    """A message from a seat's view, for a prompt or a terminal."""
    return _WRITERS[shown["kind"]](shown)


class Message(Logged):
    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        _WRITERS[kind] = cls.text

    def __init__(self, **content: object) -> None:
        self.logged = {"kind": self.kind, **encode(content)}

    @classmethod
    def from_log(cls, logged: Shown) -> "Message":
        message = cls.__new__(cls)
        message.logged = logged
        return message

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
        self,
        speaker: Seat | Wording,
        words: str,
        aside: Wording = "",
        private: bool = False,
        assistant: str = "",
    ) -> None:
        """`private` only changes how a page draws the line. Say in `aside` who can see it.
        `assistant` names the assistant in whose talk it belongs."""
        marks = {
            key: mark for key, mark in (("private", private), ("assistant", assistant)) if mark
        }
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


class OrderBook(Message, kind="order_book"):
    """The prices of the standing orders, with the best first. It does not say whose they are."""

    def __init__(self, bids: Iterable[Decimal | int], asks: Iterable[Decimal | int]) -> None:
        sides = [sorted(bids, reverse=True), sorted(asks)]
        super().__init__(
            sides=list(zip(("Offers to buy", "Offers to sell"), sides, strict=True)),
            prices=[[exact(price) for price in side] for side in sides],
        )

    @staticmethod
    def text(shown: Shown) -> str:
        return "\n".join(f"{side}: {'; '.join(prices) or '–'}" for side, prices in shown["sides"])


class Network(Message, kind="network"):
    """Who is tied to whom. It shows the seats in `remarks`, each with its remark or "", and any
    other that has a tie."""

    def __init__(
        self, title: Wording, ties: Iterable[Iterable[Seat]], remarks: Mapping[Seat, Wording] = {}
    ) -> None:
        # By seat throughout, so that each viewer gets them in their own order.
        neighbours: dict[Seat, dict[Seat, str]] = {seat: {} for seat in remarks}
        for one, other in ties:
            neighbours.setdefault(one, {})[other] = neighbours.setdefault(other, {})[one] = ""
        nodes: dict[Seat, object] = {
            seat: [remarks.get(seat, ""), tied or []] for seat, tied in neighbours.items()
        }
        super().__init__(title=title, nodes=nodes or [])

    @staticmethod
    def text(shown: Shown) -> str:
        lines = [
            f"- {name}{remark and f' ({remark})'} ↔ {', '.join(other for other, _ in tied) or '–'}"
            for name, (remark, tied) in shown["nodes"]
        ]
        return "\n".join([f"{shown['title']}:", *lines])


class PayoffMatrix(Message, kind="payoff_matrix"):
    """By your choice and then by the other's, a pair of your points and theirs."""

    def __init__(self, payoffs: Mapping[str, Mapping[str, tuple[object, object]]]) -> None:
        columns = list(next(iter(payoffs.values()), ()))
        if not columns or any(row.keys() != set(columns) for row in payoffs.values()):
            raise GameError("Every row of a PayoffMatrix needs the same choices of the other.")
        super().__init__(
            title="Points for each pair of choices",
            sides=["You", "Other player"],
            columns=[capitalised(column) for column in columns],
            rows=[[capitalised(own), [row[c] for c in columns]] for own, row in payoffs.items()],
        )

    @staticmethod
    def text(shown: Shown) -> str:
        you, other = shown["sides"]
        lines = [
            f"- {you}: {own}, {other}: {theirs} → {you}: {mine}, {other}: {others}"
            for own, cells in shown["rows"]
            for theirs, (mine, others) in zip(shown["columns"], cells, strict=True)
        ]
        return "\n".join([f"{shown['title']}:", *lines])


class File(Message, kind="file"):
    """A file beside the game, to open. Whoever cannot take it in gets `alt` in its place."""

    media_type: ClassVar[str] = "application"

    def __init__(self, file: str, alt: Wording) -> None:
        if not media.type_of(file).startswith(self.media_type):
            endings = media.endings(self.media_type)
            raise GameError(f"{type(self).__name__} takes a file that ends in {endings}.")
        if not alt:
            raise GameError(f"Say in alt what {file} is, for those who cannot see or hear it.")
        super().__init__(file=file, alt=alt)

    @staticmethod
    def text(shown: Shown) -> str:
        return f"[{shown['alt']}]"


class Image(File, kind="image"):
    media_type = "image"


class Sound(File, kind="sound"):
    media_type = "audio"


def files_of(logged: Json) -> Iterator[str]:
    """The files that these messages show, however deep they lie."""
    match logged:
        case {"kind": "file" | "image" | "sound", "file": str(file)}:
            yield file
        case {"kind": "page", "markdown": str(markdown)}:
            yield from files_in(markdown)
        case dict() | list() | tuple():
            for item in logged.values() if isinstance(logged, dict) else logged:
                yield from files_of(item)
