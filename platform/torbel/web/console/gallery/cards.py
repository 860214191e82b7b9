"""A card is one SVG file: the picture, with a `<title>` and a `<desc>` that say what it offers."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

CARD = "card.svg"

_GENERAL = Path(__file__).with_name(CARD)


@dataclass(frozen=True)
class Card:
    title: str
    summary: str
    # An address for an <img>, in which no script of the picture's can run.
    picture: str


def read_card(file: Path, name: str, summary: str = "") -> Card:
    """`name` and `summary` stand in for whatever the file does not say."""
    svg = (file if file.is_file() else _GENERAL).read_bytes()
    root = ElementTree.fromstring(svg)
    title, about = (" ".join(root.findtext(f"{{*}}{tag}", "").split()) for tag in ("title", "desc"))
    return Card(
        title or name.replace("_", " ").capitalize(),
        about or summary,
        f"data:image/svg+xml;base64,{b64encode(svg).decode()}",
    )
