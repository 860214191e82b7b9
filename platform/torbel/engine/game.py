"""How a game is declared: its rules as one coroutine, with settings, instructions and bots."""

import inspect
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, Generic, Literal, TypeVar, get_args

import jinja2
from msgspec.structs import replace

from torbel.engine.assistance import GO_ON, REPLY, TALK
from torbel.engine.driver import Aids, Driver
from torbel.engine.errors import GameError, calling_line
from torbel.engine.fields import Form, Text
from torbel.engine.fields.simple import RANDOM_TEXT
from torbel.engine.language import ENGLISH, translate
from torbel.engine.numbers import tidy
from torbel.engine.quiz import QuizItem
from torbel.engine.settings import GameSettings
from torbel.engine.state import Ask
from torbel.engine.table import Table
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel.engine.view import AskView

Bot = Callable[[AskView, Random], object]
# Given an ask, candidate answers and a number of playouts for each, returns the best candidate.
Planner = Callable[[AskView, Sequence[Any], int, Random], object]
Memory = Literal["none", "full"]
Match = Literal["live", "afterwards"]

_UNDESCRIBED = "I play as {name}."
# A game may change the defaults of these, but not what they mean.
_EVOLUTION = GameSettings.model_fields.keys() - {"generations", "strategies"}

S = TypeVar("S", bound=GameSettings)


@jinja2.pass_context
def _printed(context: jinja2.runtime.Context, value: object) -> object:
    if type(value) is Decimal or type(value) is int:
        return tidy(value, 6, context["_language"])
    return value


_TEMPLATES = jinja2.Environment(
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_printed,
)


def _read(file: Path) -> str:
    try:
        return decode_text(file.read_bytes())
    except UnreadableFile as error:
        raise GameError(f"{file.name}: {error}") from None


@cache
def _on_generations(language: str) -> jinja2.Template:
    """What follows every game's own instructions."""
    name = "instructions.md" if language == ENGLISH else f"instructions.{language}.md"
    file = Path(__file__).with_name("generations") / name
    return _TEMPLATES.from_string(file.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Game(Generic[S]):
    name: str
    title: str
    play: Callable[[Table, S], Coroutine[Any, Any, None]]
    settings: type[S]
    template: jinja2.Template
    source: Path
    players: int
    group: int | None = None
    memory: Memory = "full"
    bots: Mapping[str, Bot] = field(default_factory=dict)
    planners: Mapping[str, Planner] = field(default_factory=dict)
    demo: Mapping[str, Any] = field(default_factory=dict)
    quiz: Callable[[S, int], Sequence[QuizItem]] = lambda settings, players: ()
    # A survey is a part with no rules to read, no points, and no questions for bots.
    scored: bool = True
    # Translated instructions lie beside the source, as `<stem>.de.md`.
    stem: str = "instructions"
    oracles: Sequence[str] = ()
    shows_points: bool = False
    tells_codes: bool = False
    match: Match = "live"

    def problem(self, settings: S, players: int) -> str | None:
        for generation, era in settings.eras():
            if problem := self._problem(era, players):
                return f"from generation {generation}, {problem}" if generation > 1 else problem
        return None

    def _problem(self, settings: S, society: int) -> str | None:
        players = settings.together(society)
        if settings.selection == "groups" and society % settings.subsocieties:
            return f"{society} players do not split into {settings.subsocieties} subsocieties"
        if self.group and players % self.group:
            return f"{self.name} needs a multiple of {self.group} players, not {players}"
        return settings.problem(players)

    def instructions(
        self, settings: S, players: int, language: str = ENGLISH, people: bool = True
    ) -> str:
        """`people` is whether the study has any. Only then are there time limits to speak of."""
        translated = self.source.with_name(f"{self.stem}.{language}.md")
        values = {"people": people, **dict(settings), "settings": settings, "_language": language}
        try:
            template = self.template
            if translated.is_file():
                template = _TEMPLATES.from_string(_read(translated))
            own = template.render(values, players=settings.together(players)).strip()
            added = _on_generations(language).render(values, players=players) if self.scored else ""
            return f"{own}\n\n{added}".strip()
        except jinja2.TemplateError as error:
            raise GameError(f"In the instructions of {self.name}: {error}") from None

    def bot(self, name: str) -> Bot:
        """The named bot. Asked for a strategy, or to speak as an assistant, it gives the first line
        of its docstring. It says nothing to an assistant of its own, and lets a delegate decide."""
        policy = self.bots[name]
        strategy = (policy.__doc__ or _UNDESCRIBED).strip().partition("\n")[0]

        def answer(ask: AskView, random: Random) -> object:
            if ask.name == REPLY and isinstance(ask.field, Form):
                field, about = ask.field.fields["advice"], ask.facts["advice_on"]
                advice = answer(replace(ask, name=about, field=field), random)
                return {"message": answer(replace(ask, field=Text("")), random), "advice": advice}
            if ask.name in (TALK, GO_ON, REPLY) and policy is random_bot:
                return policy(ask, random)
            if ask.name in (TALK, GO_ON):
                return "" if ask.name == TALK else True
            if ask.name in ("strategy", REPLY) and isinstance(ask.field, Text):
                words = translate(strategy, ask.language, self.source)
                return words.format(name=name) if strategy == _UNDESCRIBED else words
            # A stock phrase would only mislead those who deliberate.
            return "" if ask.name == "deliberation" else policy(ask, random)

        return answer

    def aids_for(self, bot: str, ask: Ask, driver: Driver) -> Aids | None:
        """The one way out for hidden state."""
        aids = driver.aids.get(ask.event.id)
        return aids if aids is None or bot in self.oracles else aids._replace(hidden=None)

    def planning(self, bot: Bot, candidates: int, playouts: int) -> Bot:
        """The bot with rollouts: it draws several answers, and the game's planner picks one."""

        def plan(ask: AskView, random: Random) -> object:
            if ask.name not in self.planners:
                return bot(ask, random)
            drawn = [bot(ask, random) for _ in range(candidates)]
            return self.planners[ask.name](ask, drawn, playouts, random)

        return plan


def random_bot(ask: AskView, random: Random) -> object:
    """I choose at random."""
    return _worded(ask.field.sample(random), translate(RANDOM_TEXT, ask.language))


def _worded(sample: object, words: str) -> object:
    if isinstance(sample, dict):
        return {key: _worded(part, words) for key, part in sample.items()}
    return sample.replace(RANDOM_TEXT, words) if isinstance(sample, str) else sample


def game(
    *,
    settings: type[S] = GameSettings,  # type: ignore[assignment]  # S has no default before 3.13
    instructions: str | None = None,
    title: str | None = None,
    group: int | None = None,
    players: int | None = None,
    memory: Memory = "full",
    shows_points: bool = False,
    tells_codes: bool = False,
    match: Match = "live",
    bots: Mapping[str, Bot] | None = None,
    oracles: Sequence[str] = (),
    planners: Mapping[str, Planner] | None = None,
    demo: Mapping[str, Any] | None = None,
    quiz: Callable[[S, int], Sequence[QuizItem]] = lambda settings, players: (),
) -> Callable[[Callable[[Table, S], Coroutine[Any, Any, None]]], Game[S]]:
    """Declare a game.

    instructions: a Markdown file beside the game, or else the function's docstring. Either is a
        Jinja template over the settings, `players` and `people`. docs/languages.md says how to
        translate it.
    group: split the society into fixed groups of this size, and play once for each.
    players: the size of society for the demo and the conformance test.
    memory: whether a model's prompt holds its history, unless the study says otherwise.
    shows_points: players are told their points as they are paid, so someone who is about to leave
        can be shown their bonus.
    tells_codes: models answer a `Choice` with its keys, which are plain names for its options.
        Otherwise they get only the labels, as people do.
    match: "afterwards" if each person plays alone, and groups are formed and paid later.
    oracles: the names of the bots that get a question's `hidden`, in a `BotView`.
    planners: by ask name, how an agent with `rollouts` picks among its candidate answers.
    demo: the settings for `torbel demo`, with `bots`, the names of those to seat.
    quiz: given the settings and the number of players, questions that test the instructions.
    """

    def declare(play: Callable[[Table, S], Coroutine[Any, Any, None]]) -> Game[S]:
        if not inspect.iscoroutinefunction(play) or len(inspect.signature(play).parameters) != 2:
            raise GameError("A game is an `async def name(table, settings)`.", calling_line())
        if not issubclass(settings, GameSettings):
            raise GameError("A game's settings are a subclass of GameSettings.", calling_line())
        for name in sorted(_EVOLUTION):
            if settings.model_fields[name].annotation != GameSettings.model_fields[name].annotation:
                raise GameError(f"Every game has a setting {name!r}. Rename yours.", calling_line())
        if match not in get_args(Match):
            raise GameError(f'match is "live" or "afterwards", not {match!r}.', calling_line())
        if unknown := sorted({*oracles} - {*(bots or ())}):
            raise GameError(f"The oracle {unknown[0]!r} is not among the bots.", calling_line())
        source = Path(inspect.getfile(play))
        text = _read(source.with_name(instructions)) if instructions else inspect.getdoc(play)
        if not text:
            raise GameError("A game needs instructions: a docstring, or a file.", calling_line())
        return Game(
            name=play.__name__,
            title=title or play.__name__.replace("_", " ").capitalize(),
            play=play,
            settings=settings,
            template=_TEMPLATES.from_string(text),
            source=source,
            players=players or group or 2,
            group=group,
            memory=memory,
            bots={"random": random_bot, **(bots or {})},
            planners=planners or {},
            demo=demo or {},
            quiz=lambda settings, players: quiz(settings, settings.together(players)),
            stem=Path(instructions).stem if instructions else play.__name__,
            oracles=tuple(oracles),
            shows_points=shows_points,
            tells_codes=tells_codes,
            match=match,
        )

    return declare
