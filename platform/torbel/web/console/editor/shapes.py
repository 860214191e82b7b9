"""What a key can hold, and the words for it, read from the schema that validates it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from torbel.engine.shown import Shown

# A table has keys of its own. A mapping has any keys, or those of `options`.
Kind = Literal[
    "text", "integer", "number", "boolean", "date", "moment", "any", "table", "mapping", "list"
]
_KINDS: dict[object, Kind] = {
    "string": "text",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
    "date": "date",
    "date-time": "moment",
}
_LONGEST_LINE = 500
_DEEPEST = 12


@dataclass(frozen=True)
class Shape:
    kind: Kind = "any"
    label: str = ""
    help: str = ""
    default: Any = None
    required: bool = False
    nullable: bool = False
    first: bool = False
    # What hides it, unless it is among the first.
    fold: str = "More settings"
    holds: str | None = None
    words: Mapping[str, str] = field(default_factory=dict)
    # All the values that it can have, or all the keys.
    options: tuple[Any, ...] = ()
    # The least and the most, where it has both.
    span: tuple[float, float] | None = None
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    item: "Shape | None" = None
    # A table's model, by name.
    model: str = ""

    @property
    def is_scalar(self) -> bool:
        return self.kind not in ("table", "mapping", "list")

    def fits(self, value: object) -> bool:
        if self.is_scalar:
            return not isinstance(value, dict | list)
        return value is None or isinstance(value, list if self.kind == "list" else dict)

    def having(self, **fields: "Shape") -> "Shape":
        return replace(self, fields={**self.fields, **fields})

    def without(self, *keys: str) -> "Shape":
        return replace(self, fields={k: v for k, v in self.fields.items() if k not in keys})


def in_words(key: object) -> str:
    words = str(key).replace("_", " ")
    return words[:1].upper() + words[1:]


class _Lenient(GenerateJsonSchema):
    """What JSON cannot say is edited as it is written in TOML."""

    ignored_warning_kinds = {"skipped-choice", "skipped-discriminator", "non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> dict[str, Any]:
        return {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@cache
def shape_of(model: type[BaseModel]) -> Shape:
    schema = model.model_json_schema(schema_generator=_Lenient)
    return _shape(schema, schema.get("$defs", {}), 0)


def _shape(schema: Any, known: Mapping[str, Any], depth: int) -> Shape:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return Shape()
    all_of = [_resolved(each, known) for each in schema.get("anyOf", [schema])]
    choices = [each for each in all_of if each.get("type") != "null"]
    options = tuple(option for each in choices for option in _options(each))
    kinds = {
        _KINDS.get(each.get("format")) or _KINDS.get(str(each.get("type"))) for each in choices
    }
    tables = [each for each in choices if "properties" in each]
    if len(tables) == 1:
        shape = replace(_table(tables[0], known, depth), options=options)
    elif choices and all(map(_options, choices)):
        shape = Shape("boolean" if kinds == {"boolean"} else "text", options=options)
    elif len(choices) == 1 and choices[0].get("type") in ("array", "object"):
        shape = _collection(choices[0], known, depth)
    elif kinds and None not in kinds:
        # A decimal may be written as a number or as text.
        kind = next((k for k in ("number", "integer") if k in kinds), None) or kinds.pop()
        low, high = (choices[0].get(end) for end in ("minimum", "maximum"))
        is_long = choices[0].get("maxLength", 0) > _LONGEST_LINE
        span = None if low is None or high is None else (low, high)
        shape = Shape(kind or "any", span=span, holds="prose" if is_long else None)
    else:
        shape = Shape()
    shown = Shown(**schema.get("shown", {}))
    return replace(
        shape,
        label=shown.label or schema.get("title", ""),
        help=" ".join(
            (schema.get("description", "") if shown.help is None else shown.help).split()
        ),
        default=schema.get("default"),
        nullable=len(choices) < len(all_of),
        first=shown.first,
        holds=shown.holds or shape.holds,
        words=shown.words,
    )


def _resolved(schema: Mapping[str, Any], known: Mapping[str, Any]) -> Mapping[str, Any]:
    name = schema.get("$ref", "").rpartition("/")[2]
    return {**known[name]} if name else schema


def _options(schema: Mapping[str, Any]) -> list[Any]:
    if "const" in schema:
        return [schema["const"]]
    if "anyOf" in schema:
        return [option for each in schema["anyOf"] for option in _options(each)]
    return list(schema.get("enum", [True, False] * (schema.get("type") == "boolean")))


def _table(schema: Mapping[str, Any], known: Mapping[str, Any], depth: int) -> Shape:
    fields = {}
    for key, inner in schema["properties"].items():
        shape, required = _shape(inner, known, depth + 1), key in schema.get("required", ())
        fields[key] = replace(shape, label=shape.label or in_words(key), required=required)
    return Shape("table", fields=fields, model=schema.get("title", ""))


def _collection(schema: Mapping[str, Any], known: Mapping[str, Any], depth: int) -> Shape:
    if schema["type"] == "array":
        fixed = schema.get("prefixItems", [])
        alike = fixed[0] if fixed and all(each == fixed[0] for each in fixed) else None
        return Shape("list", item=_shape(alike or schema.get("items"), known, depth + 1))
    patterned = next(iter(schema.get("patternProperties", {}).values()), None)
    item = _shape(patterned or schema.get("additionalProperties"), known, depth + 1)
    keys = _options(_resolved(schema.get("propertyNames", {}), known))
    return Shape("mapping", item=item, options=tuple(keys))
