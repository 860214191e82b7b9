"""Reads a study file's agents, parts and treatments, and the files that they name."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from torbel.engine import Game, GameError, GameSettings, elicitation
from torbel.engine.language import Language
from torbel.engine.markdown import without_comments
from torbel.engine.own_code import Files, load_function
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel.studies import size
from torbel.studies.codebook import Codebook, read_codebook
from torbel.studies.factors import Crossing
from torbel.studies.games import find_game, library, sources
from torbel.studies.money import unambiguous
from torbel.studies.problems import Problems, suggestion
from torbel.studies.schema import AGENT_KEYS, HUMAN, POOL, BotAgent, Part, RecordedAgent, Treatment


class PieceReader:
    """Every file is read through `_file` or `_code`, which is how the console confines uploads."""

    most_cells = 256

    def __init__(self, raw: dict[str, Any], folder: Path) -> None:
        self.raw = raw
        self.folder = folder
        self.problems = Problems()
        self.files: dict[str, bytes] = {}
        self.code: set[str] = set()
        self.language = Language()
        self.agents = self._agents()
        self.parts = self._listed("parts", Part)
        self.crossing = Crossing(raw, self.problems) if "factors" in raw else None
        self.treatments = self._treatments()
        self.codebook: Codebook = {}
        self.games = self._games()

    def _treatments(self) -> dict[str, Treatment]:
        """By the key under which their problems are reported."""
        if self.crossing is None:
            return {f"treatments[{n}]": t for n, t in self._listed("treatments", Treatment).items()}
        if self.crossing.size > self.most_cells:
            problem = f"These cross to more than {self.most_cells} cells, which is the limit here"
            self.problems.add("factors", problem)
            return {}
        return self.crossing.treatments(self.parts) if self.crossing.size else {}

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
                self.codebook |= own_tables(part.game, games[number])
            except GameError as error:
                self.problems.add(f"parts[{number}].game", str(error))
        return games

    def _file(self, name: str, megabytes: int = size.TABLE_MB) -> bytes:
        if not name.isprintable():
            raise UnreadableFile(f"{name!r} is no file name. In a path, write / and not \\")
        self.files[name] = size.read_file(self.folder / name, megabytes)
        return self.files[name]

    def _code(self, name: str) -> bytes:
        self.code.add(name)
        return self._file(name)

    def _text(self, key: str, name: str | None) -> str:
        try:
            text = "" if name is None else decode_text(self._file(name, size.TEXT_MB)).strip()
        except UnreadableFile as error:
            self.problems.add(key, str(error))
            return ""
        if name is not None and not without_comments(text):
            self.problems.add(key, f"{name} is empty")
        if "<!--" in text.rpartition("-->")[2]:
            self.problems.add(
                key, f"{name} opens a comment with <!--, and never closes it with -->"
            )
        return text

    def _settings(self, game: Game[Any], raw: dict[str, Any], key: str) -> GameSettings | None:
        settings: GameSettings | None = self.problems.check(
            game.settings, raw, key, also=Part.model_fields, context=Files(self._file, self._code)
        )
        for name, value in settings or ():
            if name in raw and type(value) in (int, float, Decimal):
                self._check_thousands(f"{key}.{name}", raw[name])
        if settings and settings.unselected == "leave" and settings.replacement is None:
            self.problems.add(f"{key}.replacement", "Name the agent that takes a leaver's seat")
        for setting, agent in (settings.agents() if settings else {}).items():
            invades = ".invaders." in setting
            # An invader may still hold its seat in the next part.
            games = list(self.games.values()) if invades else [game]
            self._check_agent(agent, f"{key}.{setting}", games)
            plays = invades or setting == "replacement"
            if not plays and getattr(self.agents.get(agent), "personas", None):
                self.problems.add(
                    f"{key}.{setting}", "Only players get personas. Name another agent"
                )
            if invades and isinstance(self.agents.get(agent), RecordedAgent):
                self.problems.add(f"{key}.{setting}", "An invader is a model or a bot")
        for name in settings.personalities if settings else ():
            if name != HUMAN:
                self._check_agent(name, f"{key}.personalities.{name}", [])
        return settings

    def _check_thousands(self, key: str, given: object) -> None:
        """Points become money. A rate such as 1.333 is usual here, but 1.500 hints at 1500."""
        if str(given).endswith("0"):
            try:
                unambiguous(Decimal(str(given)))
            except ValueError as error:
                self.problems.add(key, str(error))
            except InvalidOperation:
                pass  # The game reads this setting in a way of its own.

    def _check_pool(self, key: str, treatment: Treatment) -> None:
        pool, where = treatment.pool, f"{key}.{POOL}"
        if not pool:
            if treatment.players.get(POOL) and POOL not in self.agents:
                self.problems.add(where, 'List the agents to draw from, as in pool = ["a", "b"]')
            return
        if POOL in self.agents:
            self.problems.add(f"agents.{POOL}", "In a study with a pool, no agent has this name")
        if not treatment.players.get(POOL):
            self.problems.add(f"{key}.players", "Give the pool its seats, as in { pool = 5 }")
        if HUMAN in pool:
            self.problems.add(where, "People are not drawn. Give them seats in players")
        for name in pool:
            if pool.count(name) > 1:
                self.problems.add(where, f"{name!r} is listed twice")
            if isinstance(self.agents.get(name), RecordedAgent):
                self.problems.add(where, f"{name!r} is a recording, which cannot change seats")

    def _check_agent(self, name: str, key: str, games: list[Game[Any]]) -> None:
        if name not in self.agents:
            hint = suggestion(name, [*self.agents, HUMAN])
            self.problems.add(key, f"There is no [agents.{name}].{hint}")
        elif isinstance(spec := self.agents[name], BotAgent) and ":" in spec.bot:
            try:
                load_function(spec.bot, self._code)
            except ValueError as error:
                self.problems.add(f"agents.{name}.bot", str(error))
        elif isinstance(spec, BotAgent):
            for game in games:
                if game.scored and spec.bot not in game.bots:
                    text = f"{game.name} has no bot {spec.bot!r}." + suggestion(spec.bot, game.bots)
                    self.problems.add(f"agents.{name}.bot", text)


_ELICITED = {"price_lists": "await price_list(", "beliefs": "await beliefs("}


def own_tables(reference: str, game: Game[Any]) -> Codebook:
    """With those of the elicitation that it uses. The library's games share one codebook."""
    tables, code = read_codebook(game.source), "".join(map(repr, sources(game).values()))
    if reference in library():
        tables = {name: notes for name, notes in tables.items() if f'"{name}"' in code}
    elicited = read_codebook(Path(elicitation.__file__))
    return {name: elicited[name] for name, call in _ELICITED.items() if call in code} | tables
