"""The typed part of an ask. A field is data: it draws a form, gives a schema and checks answers."""

from torbel.engine.fields.base import Field, Reading, Say
from torbel.engine.fields.compound import AnyField, Form, PerSeat, object_schema
from torbel.engine.fields.lists import Date, ListField, Ranking, Several
from torbel.engine.fields.numeric import Amount, Effect, Integer
from torbel.engine.fields.simple import Boolean, Choice, Continue, Hold, SeatChoice, Text

__all__ = [
    "Amount",
    "AnyField",
    "Boolean",
    "Choice",
    "Continue",
    "Date",
    "Effect",
    "Field",
    "Form",
    "Hold",
    "Integer",
    "ListField",
    "PerSeat",
    "Ranking",
    "Reading",
    "Say",
    "SeatChoice",
    "Several",
    "Text",
    "object_schema",
]
