"""The typed part of an ask. A field is data: it draws a form, gives a schema and checks answers."""

from torbel.engine.fields.base import Field, Reading, Say
from torbel.engine.fields.compound import AnyField, Form, PerSeat, object_schema
from torbel.engine.fields.numeric import Amount, Effect, Integer
from torbel.engine.fields.simple import Boolean, Choice, Continue, Hold, SeatChoice, Text

__all__ = [
    "Amount",
    "AnyField",
    "Boolean",
    "Choice",
    "Continue",
    "Effect",
    "Field",
    "Form",
    "Hold",
    "Integer",
    "PerSeat",
    "Reading",
    "Say",
    "SeatChoice",
    "Text",
    "object_schema",
]
