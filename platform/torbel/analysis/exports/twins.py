"""Each decision of a person beside their twin's, and the twins' calls."""

import json
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from torbel.analysis.exports import people
from torbel.engine.values import Words, decode
from torbel.history import stored
from torbel.history.society import Row, SocietyRows, decision_id
from torbel.sessions.models import Prediction, TwinCall
from torbel.storage.models import Session

TWINS = "twins"
_OF_THE_SITUATION = ("part", "game", "generation", "play", "round", "seat", "name", "after_default")
# A model-only case has none of these, so that no join can make a pair of it.
_OF_THE_PERSON = ("decision", "player", "participant", "chosen")


def twin_rows(session: Session) -> Iterator[Row]:
    predictions = Prediction.objects.filter(twin__session=session).select_related("twin")
    for society in session.societies.filter(pk__in=predictions.values("society")):
        by_decision = defaultdict(list)
        for each in predictions.filter(society=society).order_by("twin", "persona"):
            by_decision[decision_id(society.number, each.ask)].append(each)
        log, texts = stored.slim_events(society.log_id), stored.texts(society.log_id)
        for row in SocietyRows(society.number, log, texts).decisions():
            for each in by_decision.get(row["decision"], ()):
                yield {
                    **people.placed(session.pk, society),
                    **({"chain": society.chain} if society.chain else {}),
                    **{column: row[column] for column in _OF_THE_SITUATION},
                    **{column: None if each.persona else row[column] for column in _OF_THE_PERSON},
                    "persona": Words(each.persona, "") if each.persona else None,
                    "agent": each.twin.agent,
                    "predicted": decode(json.loads(each.value), json.loads(each.texts)),
                    "source": "model_failure" if each.failure else "model",
                    "failure": each.failure,
                    "first": each.first,
                    "served_by": each.served_by or None,
                }


def twin_call_rows(session: Session) -> Iterator[Row]:
    calls = TwinCall.objects.filter(twin__session=session).select_related("twin", "society")
    for each in calls.order_by("pk").iterator(200):
        yield {
            **people.placed(session.pk, each.society),
            "decision": None if each.persona else decision_id(each.society.number, each.ask),
            "persona": each.persona or None,
            "agent": each.twin.agent,
            "at": each.at,
            **msgspec.json.decode(each.call or "{}"),
            "cost": each.cost,
        }
