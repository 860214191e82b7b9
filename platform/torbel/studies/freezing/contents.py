"""What goes into a bundle. Nothing here depends on the time, the machine or the study's folder."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import torbel.engine
import torbel_agents
from torbel.studies.design import Design
from torbel.studies.freezing import copies, texts
from torbel.studies.freezing.samples import Samples
from torbel.studies.games import sources

DESIGN = "design.json"
VERSIONS = "versions.json"
# The modules in which all of Torbel's own words to a model are written.
_TEMPLATES = ("prompts.py", "history.py", "questions.py", "output.py", "asking.py")
_ENGINE, _AGENTS = Path(torbel.engine.__file__).parent, Path(torbel_agents.__file__).parent


@dataclass(frozen=True)
class File:
    path: str
    # What a deviation calls it.
    title: str
    content: bytes


Contents = dict[str, File]


def contents(study: bytes, design: Design) -> Contents:
    """By path, in the order in which deviations are best read. `study` is the study file."""
    files = [
        _json(DESIGN, "The design", _resolved(design)),
        *_texts(design),
        *_treatments(design),
        *_templates(design),
        *_installed_games(design),
        *(File(*copy) for copy in copies.study_files(study, design)),
        _json(VERSIONS, "The versions", _versions(design)),
    ]
    return {file.path: file for file in files}


def _resolved(design: Design) -> dict[str, object]:
    """With no seed in the study, there is none here: each session draws its own."""
    kept = {"game", "seconds", "settings"}
    return {
        **design.study.model_dump(mode="json"),
        "cells": {
            name: [part.model_dump(mode="json", include=kept) for part in cell]
            for name, cell in design.cells.items()
        },
        "levels": design.levels,
        **({"data_sha256": data.sha256} if (data := design.participant_data) else {}),
    }


def _texts(design: Design) -> Iterator[File]:
    if design.consent:
        yield _text("texts/consent.md", "The consent form", texts.consent(design))
    if design.debrief:
        yield _text("texts/debrief.md", "The debrief", design.debrief)
    if design.wording:
        yield _json("texts/catalogue.json", "A translation", dict(sorted(design.wording.items())))


def _treatments(design: Design) -> Iterator[File]:
    for treatment in design.study.treatments:
        folder, language = _slug(treatment.name), design.language_of(treatment.name)
        for number, part in enumerate(design.cells[treatment.name], 1):
            stem = f"texts/{folder}/part-{number}"
            for since, text in ({1: part.instructions} | part.later_instructions).items():
                if text:
                    yield _text(f"{stem}-instructions{_from(since)}.md", "The instructions", text)
            if part.quiz:
                yield _text(f"{stem}-quiz.md", "The quiz", texts.quiz(part, language))
        samples = Samples(design, treatment)
        if samples.disclosure:
            yield _text(f"texts/{folder}/disclosure.md", "The disclosure", samples.disclosure)
        for (agent, number, ask, since), prompt in samples.prompts.items():
            path = f"prompts/{folder}/{_slug(agent)}/part-{number}-{_slug(ask)}{_from(since)}.txt"
            yield _text(path, "A model's prompt", prompt)


def _from(generation: int) -> str:
    return f"-from-generation-{generation}" if generation > 1 else ""


def _templates(design: Design) -> Iterator[File]:
    names = [*_TEMPLATES, f"locales/{design.study.language}.po"] if design.models else []
    for file in filter(Path.is_file, (_AGENTS / name for name in names)):
        yield File(f"templates/{file.name}", "Torbel's prompt template", file.read_bytes())


def _installed_games(design: Design) -> Iterator[File]:
    for game in copies.games(design).values():
        if game.scored and not copies.is_own(game):
            home = game.source.parent
            for file, content in sorted(sources(game).items()):
                path = f"games/{_slug(home.name)}/{file.relative_to(home).as_posix()}"
                yield File(path, "A game's source", content)


def _versions(design: Design) -> dict[str, object]:
    parts = [part for cell in design.cells.values() for part in cell if part.instructions]
    agents = {"agents_sha256": _code_hash(_AGENTS)} if design.models else {}
    policies = {folder: policy.model_dump() for folder, policy in design.policies.items()}
    return {
        "torbel": version("torbel"),
        "engine_sha256": _code_hash(_ENGINE),
        **agents,
        **({"policies": policies} if policies else {}),
        "games_sha256": {part.game: part.source_hash for part in parts},
    }


def _code_hash(package: Path) -> str:
    files = sorted((*package.rglob("*.py"), *package.rglob("*.md")), key=Path.as_posix)
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _slug(name: str) -> str:
    """A file name that is safe everywhere, and that no other name has."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    mark = hashlib.sha256(name.encode()).hexdigest()[:6]
    return name if safe == name else f"{safe}-{mark}".lstrip("-")


def _text(path: str, title: str, text: str) -> File:
    return File(path, title, f"{text}\n".encode())


def _json(path: str, title: str, value: object) -> File:
    return _text(path, title, json.dumps(value, indent=1, ensure_ascii=False))
