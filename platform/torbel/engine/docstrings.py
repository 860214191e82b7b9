"""A key of a study file is explained by the docstring under its field.

Pydantic can read those as it defines each class, which would take a fifth of every command's start.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict


def docstring_of(model: type[BaseModel], name: str) -> str:
    owner = next(each for each in model.__mro__ if name in inspect.get_annotations(each))
    return model.model_fields[name].description or _docstrings(owner).get(name, "")


@cache
def _docstrings(owner: type) -> dict[str, str]:
    try:
        source = inspect.getsource(owner)
        # A class within a function is indented.
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    except (OSError, SyntaxError, TypeError):
        return {}
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found


def _explain(schema: dict[str, Any], model: type[BaseModel]) -> None:
    properties = schema.get("properties", {})
    for name, field in model.model_fields.items():
        if (key := field.alias or name) in properties and (text := docstring_of(model, name)):
            properties[key].setdefault("description", text)


# For every table of a study file.
EXPLAINED = ConfigDict(extra="forbid", frozen=True, json_schema_extra=_explain)
