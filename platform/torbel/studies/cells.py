"""Freezes each treatment's parts: their settings, instructions and quizzes."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from torbel.engine import Game, GameError, GameSettings
from torbel.engine.errors import MISTAKES
from torbel.engine.rewording import reworded
from torbel.studies import names_in_code, wording
from torbel.studies.design import FrozenPart
from torbel.studies.games import source_hash
from torbel.studies.media_reader import MediaReader
from torbel.studies.problems import suggestion
from torbel.studies.schema import HUMAN, POOL, Part, RecordedAgent, Treatment, policy_folders

# Nobody waits for someone who plays alone, and a missed decision costs them their seat.
_SECONDS_ALONE = 300


class CellReader(MediaReader):
    def __init__(self, raw: dict[str, Any], folder: Path) -> None:
        super().__init__(raw, folder)
        # By the words that a treatment rewords, the instructions in which they may occur.
        self._rewordable: dict[tuple[str, str], set[str]] = defaultdict(set)

    @property
    def afterwards(self) -> bool:
        """One part that is matched afterwards makes the whole study so."""
        return any((self.parts[n].match or g.match) == "afterwards" for n, g in self.games.items())

    def _cell(self, key: str, treatment: Treatment) -> list[FrozenPart]:
        self._check_pool(key, treatment)
        named = {name: f"players.{name}" for name in treatment.players if name != POOL}
        if POOL in treatment.players and POOL in self.agents:
            named[POOL] = f"players.{POOL}"
        for name, where in (dict.fromkeys(treatment.pool, POOL) | named).items():
            if name != HUMAN:
                self._check_agent(name, f"{key}.{where}", list(self.games.values()))
            agent = self.agents.get(name)
            plans = getattr(agent, "rollouts", None) and not policy_folders(agent)
            if plans and self.games and not any(game.planners for game in self.games.values()):
                self.problems.add(f"agents.{name}.rollouts", "No game in this study has rollouts")
        self._check_assistants(key, treatment)
        if not treatment.size:
            self.problems.add(f"{key}.players", "A society needs at least one player")
            return []
        names = {name for n, part in self.parts.items() for name in (str(n), part.label)}
        for table in ("parts", "instructions"):
            for name in sorted(getattr(treatment, table).keys() - names):
                self.problems.add(
                    f"{key}.{table}.{name}", "No such part." + suggestion(name, names)
                )
        frozen = [self._freeze(key, treatment, number) for number in self.games]
        return [part for part in frozen if part]

    def _check_assistants(self, key: str, treatment: Treatment) -> None:
        for number, given in enumerate(treatment.assistants, 1):
            where = f"{key}.assistants[{number}]"
            self._check_agent(given.agent, f"{where}.agent", list(self.games.values()))
            if isinstance(self.agents.get(given.agent), RecordedAgent):
                self.problems.add(f"{where}.agent", "An assistant is a model or a bot")
            known = [HUMAN, *self.agents]
            for name in (name for name in given.players if name not in known):
                self.problems.add(f"{where}.players", f"Who is {name!r}?" + suggestion(name, known))
            for other in treatment.assistants[: number - 1]:
                if _overlap(given.asks, other.asks) and _overlap(given.players, other.players):
                    if given.role == other.role == "delegate":
                        self.problems.add(where, "A decision can have only one delegate")
                    elif given.name == other.name:
                        self.problems.add(f"{where}.name", "Each needs a name of its own")

    def _freeze(self, key: str, treatment: Treatment, number: int) -> FrozenPart | None:
        game, part = self.games[number], self.parts[number]
        unhurried = self.afterwards and "seconds" not in part.model_fields_set
        raw = {**(part.model_extra or {}), "seconds": _SECONDS_ALONE if unhurried else part.seconds}
        where = f"{key}.parts.{part.label}" if self.crossing else f"parts[{number}]"
        inherited = set(raw)
        for name in (part.label, str(number)):
            if name in treatment.parts:
                raw |= treatment.parts[name]
                inherited -= treatment.parts[name].keys()
                where = where if self.crossing else f"{key}.parts.{name}"
        # A level may call the part by its number, and another by its name.
        self.problems.aliases |= {
            f"{where}.{setting}": f"{key}.parts.{name}.{setting}"
            for name in (part.label, str(number))
            for setting in treatment.parts.get(name, {})
        }
        # What is wrong with the part itself is reported once, there.
        self.problems.aliases |= {
            f"{where}.{name}": f"parts[{number}].{name}" for name in inherited
        }
        timed = self.problems.check(Part, {"game": part.game, "seconds": raw.pop("seconds")}, where)
        if treatment.people:
            raw = {**game.settings.with_people, **raw}
        settings = self._settings(game, raw, where)
        if settings is None or timed is None:
            return None
        try:
            problem = settings.invasion_problem(treatment.size - treatment.people)
            if problem := game.problem(settings, treatment.size) or problem:
                cell = (
                    "With these settings" if self.crossing else f"In treatment {treatment.name!r}"
                )
                raise GameError(f"{cell}, {problem}")
            instructions = self._usual(game, settings, treatment)
            quiz = msgspec.to_builtins(list(game.quiz(settings, treatment.size)))
            later = self._later_instructions(key, treatment, number, settings)
            fewer = self._fewer_instructions(key, treatment, number, settings)
            if fewer and later:
                raise GameError("With show_if and a schedule, its rules may not count the players")
        except MISTAKES as error:
            self.problems.add(where, GameError.caused_by(error).problem)
            return None
        if "goal" in raw and settings.generations == 1:
            other = settings.model_copy(update={"goal": not settings.goal})
            if self._usual(game, other, treatment) == instructions:
                self.problems.add(f"{where}.goal", f"This changes nothing in {game.name}")
        worded = self._instructions(key, treatment, number, settings, instructions)
        dumped, agents = settings.model_dump(mode="json"), list(settings.agents().values())
        self._media_of_game(f"parts[{number}].game", number, dumped, instructions)
        if names_in_code.has_assistants(game):
            named = {*names_in_code.in_code(game), *names_in_code.in_settings(dumped)}
            agents += [name for name in self.agents if name in named]
        return FrozenPart(
            game=part.game,
            source_hash=source_hash(game),
            seconds=timed.seconds,
            settings=dumped,
            instructions=worded,
            worded=worded != instructions,
            later_instructions=later,
            fewer_instructions=fewer,
            quiz=quiz,
            agents=agents + [given.agent for given in treatment.assistants],
        )

    def _usual(self, game: Game[Any], settings: GameSettings, treatment: Treatment) -> str:
        """Alike in all treatments, whichever of them have people."""
        people = any(each.people for each in self.treatments.values())
        return game.instructions(settings, treatment.size, self.language.code, people)

    def _fewer_instructions(
        self, key: str, treatment: Treatment, number: int, settings: GameSettings
    ) -> dict[int, str]:
        game = self.games[number]

        def text(players: int) -> str:
            fewer = treatment.model_copy(update={"players": {HUMAN: players}})
            return self._instructions(
                key, fewer, number, settings, self._usual(game, settings, fewer)
            )

        if not self.parts[number].show_if:
            return {}
        usual, counts = text(treatment.size), range(1, treatment.size)
        texts = {count: text(count) for count in counts if not game.problem(settings, count)}
        return {count: each for count, each in texts.items() if each != usual}

    def _later_instructions(
        self, key: str, treatment: Treatment, number: int, settings: GameSettings
    ) -> dict[int, str]:
        """Those after each scheduled change, which a treatment's own must not keep quiet about."""

        def texts(era: GameSettings) -> tuple[str, str]:
            usual = self._usual(self.games[number], era, treatment)
            return usual, self._instructions(key, treatment, number, era, usual)

        later = {}
        for (_, before), (generation, era) in pairwise(settings.eras()):
            true, told = texts(before)
            # One by one too, or a change that is shown would cover for one that is not.
            singly = [
                before.model_copy(update={name: value})
                for name, value in era
                if value != getattr(before, name) and treatment.instructions
            ]
            for usual, worded in map(texts, [*singly, era]):
                if told and worded == told and usual != true:
                    raise GameError(
                        f"The rules change in generation {generation}, and the instructions of "
                        f"{treatment.name!r} do not. Show each setting that changes in them, as "
                        "in {{ rounds }}"
                    )
            later[generation] = worded
        return later

    def _instructions(
        self, key: str, treatment: Treatment, number: int, settings: GameSettings, usual: str
    ) -> str:
        """The researcher's own files are filled in, and otherwise stay as they were written."""

        def own(where: str, file: str | None) -> str:
            try:
                text = self._text(where, file)
                text = wording.filled(text, settings, treatment.size, self.language.code)
                self._media_of_text(where, file, text)
                return text
            except GameError as error:
                self.problems.add(where, f"{file}: {error.problem}")
                return ""

        names = (str(number), self.parts[number].label)
        name = next((name for name in names if name in treatment.instructions), None)
        if not self.games[number].scored:
            if name:
                self.problems.add(f"{key}.instructions.{name}", "A survey has no instructions")
            return usual
        if name:
            text = own(f"{key}.instructions.{name}", treatment.instructions[name])
        else:
            text = reworded(
                usual, {old: new for old, new in treatment.reword.items() if old.strip()}
            )
            for pair in treatment.reword.items():
                self._rewordable[pair].add(usual)
        if not (text.strip() or name):
            self.problems.add(f"{key}.reword", "This leaves nothing of the instructions")
        story = (
            own(f"{key}.cover_story", treatment.cover_story)
            if treatment.cover_story is not None
            else ""
        )
        return f"{story}\n\n{text}" if story else text

    def _check_rewordings(self) -> None:
        pairs = [(key, pair) for key, t in self.treatments.items() for pair in t.reword.items()]
        said = wording.sentences(self.games.values(), self.language) if pairs else ""
        found = {}
        for old, new in {pair for _, pair in pairs}:
            found[old, new] = wording.rewording_problem(old, new)
            texts = "\0".join([said, *self._rewordable[old, new]])
            if not (found[old, new] or wording.occurs(old, texts)):
                found[old, new] = "These words are nowhere in the games or the prompt"
        for key, pair in pairs:
            if problem := found[pair]:
                self.problems.add(f"{key}.reword.{pair[0]}", problem)


def _overlap(names: list[str], others: list[str]) -> bool:
    """An empty list stands for all."""
    return not (names and others) or not {*names}.isdisjoint(others)
