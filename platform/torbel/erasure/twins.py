"""Blanks what twins were told of a person, and what they wrote in return."""

import json

import msgspec
from django.db.models import Q

from torbel.erasure.free_text import ERASED, blanked
from torbel.sessions.models import Prediction, TwinCall
from torbel.storage.models import Society
from torbel_agents.calls import Call


def erase_twins(society: Society, asks: set[str]) -> None:
    """`asks` are the person's own, and those that came after their words were shown. Later
    generations of a chain inherit words too. As with decisions, choices and numbers stay."""
    later = Q(society__session=society.session_id, society__chain=society.chain or 0)
    near = Q(society=society) | later & Q(society__generation__gt=society.generation)

    def knew(row: Prediction | TwinCall) -> bool:
        return row.society_id != society.pk or row.ask in asks

    for row in filter(knew, TwinCall.objects.filter(near).exclude(call="")):
        row.call = blanked(msgspec.json.decode(row.call, type=Call))
        row.save(update_fields=["call"])
    for each in filter(knew, Prediction.objects.filter(near).exclude(texts="{}")):
        each.texts = json.dumps(dict.fromkeys(json.loads(each.texts), ERASED))
        each.save(update_fields=["texts"])
