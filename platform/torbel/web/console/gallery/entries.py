"""What the gallery offers: each installed game, and the designs under `torbel.designs`."""

import logging
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from itertools import count
from pathlib import Path

import tomlkit
from django.contrib.auth.models import User

from torbel.engine.answers import Submission
from torbel.engine.simulation import Simulation
from torbel.engine.state import Ask
from torbel.storage.models import Session
from torbel.studies.demo import demo_design
from torbel.studies.design import Design
from torbel.studies.games import find_game, registered, summary
from torbel.studies.players import scripted
from torbel.studies.preview import able_bots, preview_design
from torbel.web.console import access, opening
from torbel.web.console.gallery.cards import CARD, Card, read_card
from torbel.web.console.gallery.starter import CONSENT, starter_study
from torbel.web.console.models.studies import StoredStudy
from torbel.web.console.studies import store

logger = logging.getLogger(__name__)

_STARTER_CONSENT = Path(__file__).with_name(CONSENT)
_DRAWS = 30
_TRYING_OUT = """\
# Try it out

In a real study, your consent form would stand here.

Any other player is a scripted bot. No language model is called, and nobody is paid.
"""


class Entry(ABC):
    key: str
    card: Card
    # A few words each, such as who plays.
    facts: list[str]

    @property
    @abstractmethod
    def folder(self) -> dict[str, bytes]:
        """By name, the files that a study of it starts with."""

    @abstractmethod
    def _to_play(self) -> Design: ...

    def start(self, owner: User) -> StoredStudy:
        files = dict(self.folder)
        document = tomlkit.parse(files.pop(store.STUDY_FILE).decode())
        document["name"] = _unused(self.card.title, owner)
        return store.create(owner, document.as_string(), files)

    def play(self, owner: User) -> Session:
        """A preview of its first treatment."""
        design = self._to_play()
        study = design.study.model_copy(update={"name": self.card.title})
        design = design.model_copy(update={"study": study, "consent": _TRYING_OUT})
        choice = study.treatments[0].name, 1, able_bots(design)[0]
        # Where roles are drawn, one of them may have nothing to do.
        draws = (design.model_copy(update={"seed": design.seed + n}) for n in range(_DRAWS))
        lively = (drawn for drawn in draws if _asks_the_person(preview_design(drawn, *choice)))
        return opening.open_preview(owner, next(lively, design), *choice)


class GameEntry(Entry):
    def __init__(self, name: str) -> None:
        self._name, self._game = name, find_game(name, Path())
        self.key = f"game/{name}"
        self.card = read_card(self._game.source.with_name(f"{name}.svg"), name, summary(name))
        players = self._game.players
        self.facts = ["Played alone" if players == 1 else f"Usually {players} players"]

    @cached_property
    def folder(self) -> dict[str, bytes]:
        study = starter_study(self._name, self._game).encode()
        return {store.STUDY_FILE: study, CONSENT: _STARTER_CONSENT.read_bytes()}

    def _to_play(self) -> Design:
        return demo_design(self._name, None, None, Path())


class DesignEntry(Entry):
    """A folder with a study file, the files that it names, and a card."""

    def __init__(self, package: str, path: Path) -> None:
        self._path = path
        self.key = f"design/{package}/{path.name}"
        self.card = read_card(path / CARD, path.name)
        self._study = tomllib.loads((path / store.STUDY_FILE).read_text(encoding="utf-8"))
        has_models = any("model" in agent for agent in self._study.get("agents", {}).values())
        self.facts = ["The study needs a model’s key"] if has_models else []

    @cached_property
    def folder(self) -> dict[str, bytes]:
        own = (file for file in self._path.iterdir() if file.is_file() and file.name != CARD)
        files = {file.name: file.read_bytes() for file in own}
        if self._study.get("participants", {}).get("consent") == CONSENT:
            files.setdefault(CONSENT, _STARTER_CONSENT.read_bytes())
        return files

    def _to_play(self) -> Design:
        return opening.read_upload(self.folder)


@cache
def games() -> list[Entry]:
    found = _readable({name: partial(_game, name) for name in registered()})
    return sorted(found, key=lambda entry: entry.card.title.casefold())


@cache
def designs() -> list[Entry]:
    packages = entry_points(group="torbel.designs")
    return _readable({package.value: partial(_designs, package) for package in packages})


def find_entry(key: str) -> Entry | None:
    return next((entry for entry in (*designs(), *games()) if entry.key == key), None)


def _game(name: str) -> list[Entry]:
    return [GameEntry(name)]


def _designs(package: EntryPoint) -> list[Entry]:
    return [DesignEntry(package.name, Path(folder)) for folder in package.load()]


def _readable(sources: dict[str, Callable[[], Iterable[Entry]]]) -> list[Entry]:
    """One broken package must not close the gallery."""
    found: list[Entry] = []
    for name, read in sources.items():
        try:
            found += read()
        except Exception as error:
            logger.warning("The gallery leaves out %s: %s", name, error)
    return found


def _asks_the_person(preview: Design) -> bool:
    society = Simulation(preview.dry_plan(preview.study.treatments[0].name), keeps_past=False)

    def by_a_bot(ask: Ask) -> Submission | None:
        if any(each.seated.occupant.kind == "person" for each in society.state.open.values()):
            return None
        seat = society.state.seats[ask.event.seat]
        return scripted(preview, society.plan, 1, seat, ask, society.driver)

    return society.finish(by_a_bot).state.outcome is None


def _unused(name: str, owner: User) -> str:
    """Sessions of one name are balanced and pooled together, so a new study gets its own."""
    taken = {
        *access.visible_studies(owner).values_list("name", flat=True),
        *access.visible_sessions(owner).values_list("name", flat=True),
    }
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)
