"""Collects all that is wrong with a study file, each under its key."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

M = TypeVar("M", bound=BaseModel)


class StudyError(Exception):
    def __init__(self, file: str, problems: list[tuple[str, str]]) -> None:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        lines = [f"  {key}: {text}" if key else f"  {text}" for key, text in problems]
        super().__init__("\n".join([f"{file} has {count}:", *lines]))
        self.problems = problems


def suggestion(word: object, known: Iterable[str]) -> str:
    options = sorted(known)
    lowered = {option.lower(): option for option in options}
    if close := difflib.get_close_matches(str(word).lower(), lowered, n=1):
        return f" Did you mean {lowered[close[0]]!r}?"
    return f" Choose from: {', '.join(options)}." if options else ""


class Problems:
    def __init__(self) -> None:
        self.found: list[tuple[str, str]] = []
        self.aliases: dict[str, str] = {}

    def add(self, key: str, text: str) -> None:
        problem = (self.aliases.get(key, key), text if text.endswith((".", "?")) else f"{text}.")
        if problem not in self.found:
            self.found.append(problem)

    def check(
        self,
        model: type[M],
        raw: object,
        key: str,
        also: Iterable[str] = (),
        context: object = None,
    ) -> M | None:
        """The validated table, or None. `also` names the keys that are handled elsewhere."""
        try:
            return model.model_validate(raw, context=context)
        except ValidationError as error:
            for detail in error.errors():
                self.add(_key(key, detail["loc"]), _explain(model, detail, also))
            return None

    def salvage(self, model: type[M], raw: object, key: str, also: Iterable[str] = ()) -> M | None:
        """As `check`, but leaves out wrong optional keys, so that the rest can be checked too."""
        checked = self.check(model, raw, key, also)
        if checked is None and isinstance(raw, dict):
            kept = dict(raw)
            for _ in range(2):
                try:
                    return model.model_validate(kept)
                except ValidationError as error:
                    wrong = {detail["loc"][:1] for detail in error.errors()}
                    kept = {name: value for name, value in kept.items() if (name,) not in wrong}
        return checked


def _key(prefix: str, location: tuple[int | str, ...]) -> str:
    steps = [
        f"[{step + 1}]" if isinstance(step, int) else f".{step}"
        for step in location
        if step != "[key]"
    ]
    return (prefix + "".join(steps)).lstrip(".")


def _explain(model: type[BaseModel], detail: ErrorDetails, also: Iterable[str]) -> str:
    given: Any = detail["input"]
    match detail["type"]:
        case "extra_forbidden":
            known = [*_model_at(model, detail["loc"][:-1]).model_fields, *also]
            return "Unknown key." + suggestion(detail["loc"][-1], known)
        case "missing":
            return "This key is required."
        case "literal_error":
            allowed = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
            return f"{given!r} is not an option here." + suggestion(given, allowed)
        case "value_error":
            return str(detail["ctx"]["error"])
        case "model_type" | "dict_type":
            return "This should be a table of keys and values."
    shown = repr(given) if isinstance(given, str) else str(given)
    wanted = detail["msg"].replace("Input should", "This should").partition(", unable to")[0]
    how = " Write decimals after a point, and nothing between thousands."
    return f"{wanted}, not {shown[:60]}.{how if detail['type'] == 'decimal_parsing' else ''}"


def _model_at(model: type[BaseModel], location: tuple[int | str, ...]) -> type[BaseModel]:
    for step in location:
        if step in model.model_fields:
            model = next(_models_in(model.model_fields[str(step)].annotation), model)
    return model


def _models_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
