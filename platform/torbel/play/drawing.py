"""What a seat sees, in the form in which the participant's page takes it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from torbel.engine.markdown import to_html
from torbel.engine.state import Ask
from torbel.engine.view import AskView
from torbel.studies.design import Design

Frame = dict[str, Any]

# The stage that the page shows for an ask that is no decision in a game.
_STAGES = {
    "instructions": "instructions",
    "quiz": "quiz",
    "explanation": "quiz",
    "survey": "survey",
    "guess": "survey",
}


def stage_of(step: str, asks: Iterable[Ask]) -> str:
    """`step` is that of the person's own log, and `asks` are those that are open to them."""
    if step != "play":
        return _STAGES.get(step, step)
    asides = (ask.event.name for ask in asks if ask.event.aside)
    return next((_STAGES[name] for name in asides if name in _STAGES), step)


@dataclass(frozen=True)
class Drawing:
    design: Design
    # Where this reader gets one of the study's files.
    link: Callable[[str], str]

    def ask(self, view: AskView, ask: Ask) -> Frame:
        frame = {
            **msgspec.structs.asdict(view),
            "show": self.shown(view.show),
            "live": bool(ask.event.race),
        }
        if self.design.media:
            frame["field"] = self.shown(msgspec.to_builtins(view.field))
            frame["facts"], frame["module"] = self.shown(view.facts), self._address(view.widget)
        return frame

    def brand(self) -> Frame:
        study = self.design.study
        brand = {"logo": self._address(study.logo or ""), "accent": study.accent}
        return {key: value for key, value in brand.items() if value}

    def html(self, markdown: str) -> str:
        return to_html(markdown, self._address)

    def shown(self, shown: Any) -> Any:
        """With Markdown as HTML, and with each file's address in place of its name."""
        match shown:
            case list():
                return list(map(self.shown, shown))
            case {"kind": "page", "markdown": str(markdown)}:
                return shown | {"html": self.html(markdown)}
            case {"kind": "file" | "image" | "sound", "file": str(file)}:
                return shown | {"file": self._address(file)}
            case dict() if self.design.media:
                return {key: self.shown(item) for key, item in shown.items()}
        return shown

    def _address(self, file: str) -> str | None:
        return self.link(file) if file in self.design.media else None
