"""Reads a study from someone who is trusted with neither the server's files nor its keys."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.conf import settings

from torbel.engine import Game
from torbel.engine.text_files import UnreadableFile, decode_text, parse_toml
from torbel.infra import limits
from torbel.studies.design import Design, FrozenPart
from torbel.studies.reader import Reader
from torbel.studies.recruitment import RECRUITMENT
from torbel.studies.schema import ModelAgent, Participants, Treatment
from torbel.studies.size import turns_of_a_society

USE_THE_FOLDER = "Such a study goes in the server's studies folder."
NO_BUNDLE = "A bundle can hold code, so its folder goes in the server's studies folder."
_NO_CODE = f"An uploaded study cannot run its own code. {USE_THE_FOLDER}"
# The time that tomllib takes grows with the square of a dotted key's length.
_DOTS_A_LINE = 500
_LARGEST_EXPONENT = 30
_INSTRUCTIONS_IN_ALL = 2_000_000
_NUMBER = re.compile(r"\s*[-+]?[\d_.]+[eE][-+]?[\d_]+\s*")
# Some providers put the model's name in the address.
_MODEL_NAME = re.compile(r"(?!.*\.\.)[\w.:/@+~ -]+")
# These hold ids, and an id may look like a huge number.
_WITH_IDS = (*RECRUITMENT.keys() - {"listing"}, "ethics")

Found = Iterator[tuple[str, str]]


def parse_study(data: bytes) -> dict[str, Any]:
    text = decode_text(data)
    if any(line.count(".") > _DOTS_A_LINE for line in text.split("\n")):
        raise UnreadableFile(f"A line has more than {_DOTS_A_LINE} dots.")
    return parse_toml(text)


def problems_before_reading(raw: dict[str, Any]) -> Found:
    """What would make the reading itself slow, or could not be stored."""
    for key, value in raw.items():
        yield from _odd_values(key, value, 1)
        is_many = isinstance(value, list | dict) and len(value) > limits.STUDY_TABLES
        if is_many and key in ("agents", "treatments", "factors", "parts"):
            yield key, _at_most(limits.STUDY_TABLES, key)


def _odd_values(key: str, value: object, depth: int) -> Found:
    if depth > limits.NESTING:
        yield key, f"It is nested more than {limits.NESTING} deep."
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _odd_values(key, name, depth)
            yield from _odd_values(key, inner, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _odd_values(key, inner, depth + 1)
    elif isinstance(value, str) and "\0" in value:
        yield key, "It has a NUL character."
    elif key not in _WITH_IDS and _is_vast(value):
        yield key, "It has a number that is too large or too small."


def _is_vast(value: object) -> bool:
    """Written out in a game's instructions, 1e999999999 would fill memory."""
    if isinstance(value, Decimal | int) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        try:
            return abs(Decimal(value).adjusted()) > _LARGEST_EXPONENT
        except ArithmeticError:
            return False
    return False


class UploadReader(Reader):
    """Reads from memory alone, and loads only installed games. The design keeps the files."""

    most_cells = limits.STUDY_TABLES

    def __init__(self, raw: dict[str, Any], uploads: dict[str, bytes]) -> None:
        self._uploads = uploads
        self._characters = 0
        super().__init__(raw, Path())

    def read(self) -> Design | None:
        design = super().read()
        for key, problem in _too_long(design) if design else ():
            self.problems.add(key, problem)
        return None if self.problems.found else design

    def _file(self, name: str, megabytes: int = 0) -> bytes:
        if name not in self._uploads:
            raise UnreadableFile(
                f"{name!r} was not uploaded. Upload it with the study, and name it with no folder."
            )
        self.files[name] = self._uploads[name]
        return self.files[name]

    def _code(self, name: str) -> bytes:
        raise UnreadableFile(_NO_CODE)

    def _policy_file(self, folder: str, file: str, megabytes: int) -> bytes:
        raise UnreadableFile(f"An upload cannot have a learned policy. {USE_THE_FOLDER}")

    def _text(self, key: str, name: str | None) -> str:
        if name and len(self._uploads.get(name, b"")) > limits.STUDY_TEXT_BYTES:
            self.problems.add(key, _at_most(limits.STUDY_TEXT_BYTES, "bytes in this file"))
            return ""
        return super()._text(key, name)

    def _games(self) -> dict[int, Game[Any]]:
        for number, part in list(self.parts.items()):
            if ":" in part.game:
                self.problems.add(f"parts[{number}].game", _NO_CODE)
                del self.parts[number]
        return super()._games()

    def _cell(self, key: str, treatment: Treatment) -> list[FrozenPart]:
        if treatment.size > limits.STUDY_PLAYERS:
            problem = _at_most(limits.STUDY_PLAYERS, "players in a society")
            self.problems.add(f"{key}.players", problem)
            return []
        if self._characters > _INSTRUCTIONS_IN_ALL:
            return []
        cell = super()._cell(key, treatment)
        self._characters += sum(len(part.instructions) for part in cell if part.worded)
        self._characters += sum(len(t) for part in cell for t in part.later_instructions.values())
        if self._characters > _INSTRUCTIONS_IN_ALL:
            what = "characters of its own instructions, over all treatments"
            self.problems.add("parts", _at_most(_INSTRUCTIONS_IN_ALL, what))
        return cell

    def _check_personas(self, people: Participants) -> None:
        characters = 0
        for agent in self.agents.values():
            if isinstance(agent, ModelAgent) and agent.personas:
                table = self._uploads.get(agent.personas, b"")
                characters += max(map(table.count, b"\r\n")) * max(len(agent.persona), 100)
        if characters > limits.STUDY_PERSONAS:
            what = "characters of personas (rows × the template's length)"
            self.problems.add("agents", _at_most(limits.STUDY_PERSONAS, what))
        else:
            super()._check_personas(people)

    def _agents(self) -> dict[str, Any]:
        agents = super()._agents()
        for name, agent in agents.items():
            found = list(_untrusted(agent)) if isinstance(agent, ModelAgent) else []
            plans = getattr(agent, "rollouts", None)
            if plans and plans.candidates * plans.playouts > limits.STUDY_PLAYOUTS:
                found.append(("rollouts", _at_most(limits.STUDY_PLAYOUTS, "playouts for an ask")))
            for key, problem in found:
                self.problems.add(f"agents.{name}.{key}", problem)
        return agents


def _untrusted(agent: ModelAgent) -> Found:
    """Left free, these could send any of the server's variables to any address."""
    problem = f"TORBEL_MODEL_ENDPOINTS does not allow this in an upload. {USE_THE_FOLDER}"
    url = (agent.base_url or "").rstrip("/")
    if agent.base_url is not None and (url, None) not in settings.MODEL_ENDPOINTS:
        yield "base_url", problem
    if agent.api_key_env is not None and (url, agent.api_key_env) not in settings.MODEL_ENDPOINTS:
        yield "api_key_env", problem
    if agent.extra:
        yield "extra", f"These could have a provider bill the server's account. {USE_THE_FOLDER}"
    if not _MODEL_NAME.fullmatch(agent.name):
        yield "model", f"This name could be read as part of an address. {USE_THE_FOLDER}"


def _too_long(design: Design) -> Found:
    study = design.study
    turns = [turns_of_a_society(design, treatment) for treatment in study.treatments]
    if study.societies * len(turns) > limits.STUDY_SOCIETIES:
        yield "societies", _at_most(limits.STUDY_SOCIETIES, "societies in all")
    elif max(turns) > limits.STUDY_TURNS_A_SOCIETY:
        yield "parts", _at_most(limits.STUDY_TURNS_A_SOCIETY, "turns (players × rounds) a society")
    elif study.societies * sum(turns) > limits.STUDY_TURNS:
        yield "societies", _at_most(limits.STUDY_TURNS, "turns (players × rounds) in all")


def _at_most(limit: int, what: str) -> str:
    return f"An upload may have at most {limit:,} {what}. {USE_THE_FOLDER}"
