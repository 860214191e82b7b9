"""Reads a study file into a design, or says all that is wrong with it at once."""

import secrets
import tomllib
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from torbel.engine import Game, GameError, GameSettings
from torbel.engine.language import ENGLISH, BadCatalogue, Language
from torbel.engine.rewording import reworded
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel.studies import wording
from torbel.studies.codebook import Codebook, read_codebook
from torbel.studies.design import Design, FrozenPart
from torbel.studies.disclosure import honesty_problems
from torbel.studies.factors import Crossing
from torbel.studies.games import find_game, source_hash
from torbel.studies.payment import Payment
from torbel.studies.problems import Problems, StudyError, suggestion
from torbel.studies.recordings import Recording
from torbel.studies.recruitment import RECRUITMENT, recruitment_problems
from torbel.studies.schema import (
    AGENT_KEYS,
    HUMAN,
    BotAgent,
    Ethics,
    Heading,
    Part,
    Participants,
    RecordedAgent,
    Study,
    Treatment,
    substitute,
)

_SECTIONS = (
    "payment",
    "participants",
    "ethics",
    "agents",
    "treatments",
    "factors",
    "parts",
    *RECRUITMENT,
)


def read_study(path: Path) -> Design:
    try:
        raw = tomllib.loads(decode_text(path.read_bytes()), parse_float=Decimal)
    except OSError as error:
        raise StudyError(str(path), [("", f"Cannot read it: {error.strerror}.")]) from None
    except (UnreadableFile, tomllib.TOMLDecodeError) as error:
        raise StudyError(str(path), [("", f"It is not valid TOML. {error}")]) from None
    return design_from(raw, path.resolve().parent, str(path))


def design_from(raw: dict[str, Any], folder: Path, file: str) -> Design:
    reader = Reader(raw, folder)
    design = reader.read()
    if design is None:
        raise StudyError(file, reader.problems.found)
    return design


class Reader:
    """Each section is checked on its own, so that one mistake hides no other.

    Every file is read through `_file`, which is how the console confines an uploaded study.
    """

    most_cells = 256

    def __init__(self, raw: dict[str, Any], folder: Path) -> None:
        self.raw = raw
        self.folder = folder
        self.problems = Problems()
        self.files: dict[str, bytes] = {}
        self.language = Language()
        self.agents = self._agents()
        self.parts = self._listed("parts", Part)
        self.crossing = Crossing(raw, self.problems) if "factors" in raw else None
        self.treatments = self._treatments()
        # By the words that a treatment rewords, the instructions in which they may occur.
        self._rewordable: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.codebook: Codebook = {}
        self.games = self._games()

    def read(self) -> Design | None:
        top = {key: value for key, value in self.raw.items() if key not in _SECTIONS}
        heading = self.problems.check(Heading, top, "", also=_SECTIONS)
        sources = [game.source for game in self.games.values()]
        try:
            self.language = Language.of(heading.language if heading else ENGLISH, *sources)
        except BadCatalogue as error:
            self.problems.add("language", str(error))
        payment = self.problems.check(Payment, self.raw.get("payment", {}), "payment")
        people = self.problems.salvage(
            Participants, self.raw.get("participants", {}), "participants"
        )
        people = people or Participants()
        ethics = self.problems.salvage(Ethics, self.raw.get("ethics", {}), "ethics") or Ethics()
        recruitment: dict[str, Any] = {
            key: self.problems.check(table, self.raw.get(key, {}), key)
            for key, table in RECRUITMENT.items()
        }
        for key, problem in recruitment_problems(people.recruiter, set(self.raw), payment):
            self.problems.add(key, problem)
        consent = self._text("participants.consent", people.consent)
        debrief = self._text("participants.debrief", people.debrief)
        self._check_needs_of_people(people)
        self._check_recordings()
        self._check_substitutes(people)
        for where, treatment in self.treatments.items():
            for key, problem in honesty_problems(treatment, ethics, people, top):
                self.problems.add(key.format(where), problem)
        for number, game in self.games.items():
            self._settings(game, self.parts[number].model_extra or {}, f"parts[{number}]")
        cells = {t.name: self._cell(key, t) for key, t in self.treatments.items()}
        self._check_rewordings()
        for name, count in Counter(t.name for t in self.treatments.values()).items():
            if count > 1:
                self.problems.add("treatments", f"{count} treatments are named {name!r}")
        if self.crossing:
            self.problems.found = self.crossing.traced(self.problems.found)
        if self.problems.found or heading is None:
            return None
        study = Study(
            **dict(heading),
            **recruitment,
            payment=payment,
            participants=people,
            ethics=ethics,
            agents=self.agents,
            treatments=list(self.treatments.values()),
            parts=list(self.parts.values()),
        )
        return Design(
            study=study,
            seed=secrets.randbits(48) if study.seed is None else study.seed,
            folder=str(self.folder),
            consent=consent,
            debrief=debrief,
            cells=cells,
            files=self.files,
            wording=dict(self.language.entries),
            codebook=self.codebook,
            levels=self.crossing.levels if self.crossing else {},
        )

    def _treatments(self) -> dict[str, Treatment]:
        """By the key under which their problems are reported."""
        if self.crossing is None:
            return {f"treatments[{n}]": t for n, t in self._listed("treatments", Treatment).items()}
        if self.crossing.size > self.most_cells:
            problem = f"These cross to more than {self.most_cells} cells, which is the limit here"
            self.problems.add("factors", problem)
            return {}
        return self.crossing.treatments(self.parts) if self.crossing.size else {}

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

    def _listed(self, key: str, model: type[Any]) -> dict[int, Any]:
        tables = self.raw.get(key)
        if not isinstance(tables, list) or not tables:
            self.problems.add(
                key, f"A study needs at least one [[{key}]] table, in double brackets"
            )
            return {}
        checked = {
            n: self.problems.salvage(model, t, f"{key}[{n}]") for n, t in enumerate(tables, 1)
        }
        return {number: table for number, table in checked.items() if table}

    def _agents(self) -> dict[str, Any]:
        tables = self.raw.get("agents", {})
        if not isinstance(tables, dict):
            self.problems.add("agents", "Give each agent a table of its own, as [agents.NAME]")
            return {}
        agents: dict[str, Any] = dict.fromkeys(tables)
        for name, table in tables.items():
            key = f"agents.{name}"
            keys = table if isinstance(table, dict) else {}
            kinds = [kind for kind in AGENT_KEYS if kind in keys]
            if name == HUMAN:
                self.problems.add(key, f"The name {HUMAN!r} is kept for people")
            elif len(kinds) == 1:
                agents[name] = self.problems.salvage(AGENT_KEYS[kinds[0]], table, key)
            else:
                self.problems.add(key, f"Give exactly one of: {', '.join(AGENT_KEYS)}")
                known = {field for kind in AGENT_KEYS.values() for field in kind.model_fields}
                for word in sorted(set(keys) - known):
                    self.problems.add(f"{key}.{word}", "Unknown key." + suggestion(word, known))
        return agents

    def _games(self) -> dict[int, Game[Any]]:
        games = {}
        for number, part in self.parts.items():
            try:
                games[number] = find_game(part.game, self.folder)
                self.codebook |= read_codebook(games[number].source)
            except GameError as error:
                self.problems.add(f"parts[{number}].game", str(error))
        return games

    def _file(self, name: str) -> bytes:
        if not name.isprintable():
            raise UnreadableFile(f"{name!r} is no file name. In a path, write / and not \\")
        try:
            self.files[name] = (self.folder / name).read_bytes()
        except OSError as error:
            raise UnreadableFile(f"Cannot read {self.folder / name}: {error.strerror}") from None
        return self.files[name]

    def _text(self, key: str, name: str | None) -> str:
        try:
            text = "" if name is None else decode_text(self._file(name)).strip()
        except UnreadableFile as error:
            self.problems.add(key, str(error))
            return ""
        if name is not None and not text:
            self.problems.add(key, f"{name} is empty")
        return text

    def _check_recordings(self) -> None:
        for name, agent in self.agents.items():
            if isinstance(agent, RecordedAgent):
                try:
                    Recording(agent.recorded, self._file(agent.recorded))
                except UnreadableFile as error:
                    self.problems.add(f"agents.{name}.recorded", str(error))

    def _check_substitutes(self, people: Participants) -> None:
        if people.dropout != "substitute":
            return
        for treatment in filter(lambda treatment: treatment.people, self.treatments.values()):
            name = substitute(people, self.agents, treatment)
            if name is None or isinstance(self.agents.get(name), RecordedAgent):
                self.problems.add("participants.substitute", "Name a model or a bot to stand in")
            else:
                self._check_agent(name, "participants.substitute", list(self.games.values()))

    def _check_needs_of_people(self, people: Participants) -> None:
        if any(treatment.people for treatment in self.treatments.values()):
            if people.consent is None:
                self.problems.add(
                    "participants.consent", "A study with people needs a consent form"
                )
            if "payment" not in self.raw:
                self.problems.add("payment", "A study with people needs a [payment] table")

    def _settings(self, game: Game[Any], raw: dict[str, Any], key: str) -> GameSettings | None:
        settings: GameSettings | None = self.problems.check(
            game.settings, raw, key, also=Part.model_fields, context=self._file
        )
        if settings and settings.unselected == "leave" and settings.replacement is None:
            self.problems.add(f"{key}.replacement", "Name the agent that takes a leaver's seat")
        for setting, agent in (settings.agents() if settings else {}).items():
            invades = ".invaders." in setting
            # An invader may still hold its seat in the next part.
            games = list(self.games.values()) if invades else [game]
            self._check_agent(agent, f"{key}.{setting}", games)
            if invades and isinstance(self.agents.get(agent), RecordedAgent):
                self.problems.add(f"{key}.{setting}", "An invader is a model or a bot")
        for name in settings.personalities if settings else ():
            if name != HUMAN:
                self._check_agent(name, f"{key}.personalities.{name}", [])
        return settings

    def _check_agent(self, name: str, key: str, games: list[Game[Any]]) -> None:
        if name not in self.agents:
            hint = suggestion(name, [*self.agents, HUMAN])
            self.problems.add(key, f"There is no [agents.{name}].{hint}")
        elif isinstance(spec := self.agents[name], BotAgent):
            for game in games:
                if game.scored and spec.bot not in game.bots:
                    text = f"{game.name} has no bot {spec.bot!r}." + suggestion(spec.bot, game.bots)
                    self.problems.add(f"agents.{name}.bot", text)

    def _cell(self, key: str, treatment: Treatment) -> list[FrozenPart]:
        for name in treatment.players:
            if name != HUMAN:
                self._check_agent(name, f"{key}.players.{name}", list(self.games.values()))
            plans = getattr(self.agents.get(name), "rollouts", None)
            if plans and self.games and not any(game.planners for game in self.games.values()):
                self.problems.add(f"agents.{name}.rollouts", "No game in this study has rollouts")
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

    def _freeze(self, key: str, treatment: Treatment, number: int) -> FrozenPart | None:
        game, part = self.games[number], self.parts[number]
        raw = {**(part.model_extra or {}), "seconds": part.seconds}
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
            instructions = game.instructions(settings, treatment.size, self.language.code)
            quiz = msgspec.to_builtins(list(game.quiz(settings, treatment.size)))
            later = self._later_instructions(key, treatment, number, settings)
        except Exception as error:
            self.problems.add(where, str(GameError.caused_by(error).problem))
            return None
        worded = self._instructions(key, treatment, number, settings, instructions)
        return FrozenPart(
            game=part.game,
            source_hash=source_hash(game),
            seconds=timed.seconds,
            settings=settings.model_dump(mode="json"),
            instructions=worded,
            worded=worded != instructions,
            later_instructions=later,
            quiz=quiz,
            agents=list(settings.agents().values()),
        )

    def _later_instructions(
        self, key: str, treatment: Treatment, number: int, settings: GameSettings
    ) -> dict[int, str]:
        """The treatment's own after each scheduled change, which they must not keep quiet about."""
        later, told, true = {}, "", ""
        for generation, era in settings.eras() if settings.schedule else ():
            usual = self.games[number].instructions(era, treatment.size, self.language.code)
            worded = self._instructions(key, treatment, number, era, usual)
            if told and worded == told and usual != true:
                raise GameError(
                    f"The rules change in generation {generation}, and the instructions of "
                    f"{treatment.name!r} do not. Show the setting in them, as in {{{{ rounds }}}}"
                )
            if generation > 1 and worded != usual:
                later[generation] = worded
            told, true = worded, usual
        return later

    def _instructions(
        self, key: str, treatment: Treatment, number: int, settings: GameSettings, usual: str
    ) -> str:
        """The researcher's own files are filled in, and otherwise stay as they were written."""

        def own(where: str, file: str | None) -> str:
            try:
                text = self._text(where, file)
                return wording.filled(text, settings, treatment.size, self.language.code)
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
