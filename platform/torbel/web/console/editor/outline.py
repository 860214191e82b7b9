"""The shape of each place in one study, which depends on its games and its kinds of agent."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path as Folder
from typing import Any

from torbel.engine import Game, GameError, GameSettings
from torbel.engine.errors import MISTAKES
from torbel.engine.questionnaire.questions import NEEDS, ONLY_FOR, SurveyQuestion
from torbel.engine.survey import survey
from torbel.studies.analysis_plan import AGENTS, PEOPLE, SOCIETY, TREATMENT
from torbel.studies.factors import BASE
from torbel.studies.games import find_game, registered
from torbel.studies.schema import AGENT_KEYS, HUMAN, POOL, Part, Study, Treatment
from torbel.web.console.editor.paths import Path, Step, value_at
from torbel.web.console.editor.shapes import Shape, in_words, shape_of

# A game's own settings that are shown before the fold, unless it marks some itself.
_FIRST_SETTINGS = 5


def game_named(name: object) -> Game[Any] | None:
    """Only an installed game, so that no file of a study's is ever run."""
    with suppress(GameError):
        if isinstance(name, str) and (name in registered() or name == survey.name):
            return find_game(name, Folder())
    return None


def game_titles() -> dict[str, str]:
    return {survey.name: "Questionnaire"} | {name: in_words(name) for name in sorted(registered())}


def label_of(part: object) -> str:
    """What the rest of the study calls a part."""
    name, game = (value_at(part, (key,)) for key in ("name", "game"))
    if isinstance(name, str) and name:
        return name.strip()
    return game.rpartition(":")[2] if isinstance(game, str) else ""


def kind_of(question: Mapping[str, Any]) -> str:
    known = {key: value for key, value in question.items() if key in SurveyQuestion.model_fields}
    try:
        return str(SurveyQuestion.model_validate(known).form)
    except ValueError:
        with suppress(TypeError, ArithmeticError):
            return str(SurveyQuestion.model_construct(**known).form)
    return "text"


class Outline:
    def __init__(self, data: Mapping[str, Any]) -> None:
        self.data = data

    def at(self, path: Path) -> Shape:
        shape = _study()
        for depth in range(1, len(path) + 1):
            shape = self.inner(shape, path[:depth])
        return shape

    def inner(self, outer: Shape, path: Path) -> Shape:
        """Of the last step of the path. A value that does not fit can only be edited as written."""
        value = value_at(self.data, path)
        shape = self._declared(outer, path, value)
        if shape.fits(value) or value in shape.options:
            return shape
        return Shape(label=shape.label, help=shape.help, first=shape.first, fold=shape.fold)

    def walk(self, path: Path = (), shape: Shape | None = None) -> Iterator[tuple[Path, Shape]]:
        """Every place that has a value."""
        shape = shape or _study()
        yield path, shape
        for step in () if shape.is_scalar else steps_in(value_at(self.data, path)):
            yield from self.walk((*path, step), self.inner(shape, (*path, step)))

    def names(self, holds: str | None) -> dict[str, str] | None:
        """What can be named, with the words for each. None if anything can."""
        agents = {str(name): str(name) for name in self._steps("agents")}
        match holds:
            case "agent":
                return agents
            case "player":
                return {HUMAN: "People"} | agents
            case "seat":
                pool = {POOL: "From the pool"} if self._has_a_pool else {}
                return {HUMAN: "People"} | agents | pool
            case "sample":
                return {PEOPLE: "People", AGENTS: "All agents", SOCIETY: "The society"} | agents
            case "part" | "scored":
                parts = [p for p in self.parts if holds == "part" or p.get("game") != survey.name]
                return {label_of(part): in_words(label_of(part)) for part in parts}
            case "factor":
                several = [BASE] * (len(self._steps("treatments")) > 1)
                factors = self._steps("factors")
                return {str(n): str(n) for n in ([*several, *factors] if factors else [TREATMENT])}
            case "game":
                return game_titles()
            case "bot":
                games = [game for game in self.games if game.scored]
                shared = [name for game in games[:1] for name in game.bots] or ["random"]
                return {n: in_words(n) for n in shared if all(n in game.bots for game in games)}
        return None

    @property
    def parts(self) -> list[dict[str, Any]]:
        parts = self.data.get("parts")
        return [p if isinstance(p, dict) else {} for p in parts] if isinstance(parts, list) else []

    @property
    def games(self) -> list[Game[Any]]:
        return [game for part in self.parts if (game := game_named(part.get("game")))]

    def part_named(self, name: Step) -> dict[str, Any]:
        numbered = enumerate(self.parts, 1)
        return next((part for n, part in numbered if name in (str(n), label_of(part))), {})

    @cached_property
    def _has_a_pool(self) -> bool:
        return any(path[-1:] == (POOL,) for path, _ in self.walk())

    def _steps(self, key: str) -> list[Step]:
        return steps_in(self.data.get(key))

    def _declared(self, outer: Shape, path: Path, value: Any) -> Shape:
        table = value if isinstance(value, dict) else {}
        step = path[-1]
        if outer.kind == "table":
            shape = outer.fields.get(str(step), Shape(label=str(step)))
        else:
            shape = outer.item or Shape()
        if len(path) == 2 and outer.kind == "list" and path[0] == "parts":
            return _part(game_named(table.get("game")))
        if len(path) == 2 and outer.kind == "mapping" and path[0] == "agents":
            kinds = [model for key, model in AGENT_KEYS.items() if key in table]
            return shape_of(kinds[0]) if kinds else Shape()
        if outer.holds == "part" and shape.kind == "mapping":
            return _changes(self.part_named(step), "seconds")
        if path[0] == "parts" and path[2:3] == ("schedule",) and path[4:] == ("set",):
            changes = _changes(value_at(self.data, path[:2]))
            return replace(changes, label=shape.label, help=shape.help)
        if shape.model == SurveyQuestion.__name__:
            return _question(shape, kind_of(table), screens=path[0] == "screening")
        return shape


def steps_in(value: object) -> list[Step]:
    if isinstance(value, dict):
        return list(value)
    return list(range(len(value))) if isinstance(value, list) else []


@cache
def _study() -> Shape:
    study, treatment = shape_of(Study), shape_of(Treatment)
    texts = replace(treatment.fields["instructions"], holds="scored")
    own = replace(Shape("text", holds="markdown"), help=texts.help)
    seats = replace(treatment.fields["players"], holds="seat")
    treatment = treatment.having(instructions=replace(texts, item=own), players=seats)
    level = treatment.without("name").having(players=replace(seats, required=False))
    return study.having(
        treatments=replace(study.fields["treatments"], item=treatment),
        factors=Shape("mapping", "Factors", item=Shape("mapping", item=level)),
    )


def _part(game: Game[Any] | None) -> Shape:
    part = shape_of(Part)
    if game is None:
        return part
    # The game comes last, since it is chosen when the part is added.
    chosen = replace(part.fields["game"], required=False, nullable=False)
    settings = _settings(game)
    return replace(part, fields={**settings, **part.without("game").fields, "game": chosen})


def _settings(game: Game[Any]) -> dict[str, Shape]:
    model: type[GameSettings] = game.settings
    fields = shape_of(model).fields
    own = [key for key in fields if key not in GameSettings.model_fields]
    usual = [key for key in own if not fields[key].nullable]
    first = [key for key in own if fields[key].first] or usual[:_FIRST_SETTINGS]
    common = [key for key in fields if key not in own and game.scored]
    return {
        key: replace(
            fields[key],
            first=key in first,
            fold=fields[key].fold if key in own else "Generations and evolution",
            holds=fields[key].holds or ("agent" if _names_an_agent(model, key) else None),
            # The default depends on who plays.
            default=None if key in model.with_people else fields[key].default,
        )
        for key in (*own, *common)
    }


@cache
def _names_an_agent(model: type[GameSettings], key: str) -> bool:
    """Settings say so only of a value, so they are asked about one."""
    with suppress(*MISTAKES):
        is_text = shape_of(model).fields[key].kind == "text"
        return is_text and key in model.model_construct().model_copy(update={key: "a"}).agents()
    return False


def _changes(part: Mapping[str, Any], *also: str) -> Shape:
    """A part's settings where they differ. Each is the part's own unless it is set."""
    if (game := game_named(part.get("game"))) is None:
        return Shape("mapping", item=Shape())
    fields = _settings(game) | {k: shape_of(Part).fields[k] for k in also}
    return Shape(
        "table",
        fields={
            key: replace(
                shape,
                default=part.get(key, shape.default),
                required=False,
                nullable=True,
                first=False,
            )
            for key, shape in fields.items()
        },
    )


def _question(shape: Shape, kind: str, screens: bool) -> Shape:
    needed = {key: replace(shape.fields[key], first=True) for key in NEEDS.get(kind, ())}
    shape = shape.having(
        kind=replace(shape.fields["kind"], default=kind, nullable=False),
        optional=replace(shape.fields["optional"], default=not screens),
        **needed,
    )
    shape = shape.without(*(key for key, kinds in ONLY_FOR.items() if kind not in kinds))
    return replace(shape, fields={"text": shape.fields["text"], **shape.fields})
