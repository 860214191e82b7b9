"""Finds and blanks what a person wrote, and the text in which others name them."""

import re
from collections.abc import Collection
from typing import Any

import msgspec
from django.db.models import QuerySet

from torbel.engine.answers import BROUGHT
from torbel.engine.lens import quoted
from torbel.engine.values import ask_of
from torbel.history import stored
from torbel.history.inheritance import inherited_id, is_inherited
from torbel.payments.accounts import account_of
from torbel.payments.models import LedgerEntry, Transfer
from torbel.recruiters.base import submission_of
from torbel.recruiters.models import Listing
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant, Solo
from torbel.storage.models import ModelCall, Society, Text
from torbel_agents.calls import Call

ERASED = "[erased]"
# Shorter text, found in another's words, is more likely chance than a quotation.
_SHORTEST_ECHO = 8
_SHORTEST_ID = 3


def erase_mentions(person: Participant) -> None:
    """What researchers wrote to them, and their ids in whatever else the session has stored."""
    session = person.session
    session.interventions.filter(participant=person.pk).exclude(text="").update(text=ERASED)
    person.ledger.filter(kind=LedgerEntry.Kind.ADJUSTMENT, wording="").update(reason=ERASED)
    ids = (account_of(person.pk).external_id, submission_of(person).remote_id)
    for id in (id for id in ids if len(id) >= _SHORTEST_ID):
        _replace(id, Transfer.objects.filter(participant__session=session), "note")
        _replace(id, LedgerEntry.objects.filter(participant__session=session, wording=""), "reason")
        _replace(id, session.pay_orders.all(), "trouble")
        _replace(id, Listing.objects.filter(session=session), "trouble")
        _replace(id, session.interventions.all(), "text")
        _replace(id, Text.objects.filter(log__session=session, key__startswith="message/"), "body")


def _replace(id: str, rows: QuerySet[Any], column: str) -> None:
    word = re.compile(rf"(?<!\w){re.escape(id)}(?!\w)", re.IGNORECASE)
    for pk, text in rows.filter(**{f"{column}__icontains": id}).values_list("pk", column):
        if word.search(text):
            rows.filter(pk=pk).update(**{column: word.sub(ERASED, text)})


def erase_from_chain(society: Society, own: set[str], words: set[str]) -> None:
    """Later generations have copies of their strategy, and models there may remember the rest."""
    chain = Society.objects.filter(session=society.session_id, chain=society.chain)
    for log in chain.filter(generation__gt=society.generation).values_list("log", flat=True):
        inherited = {inherited_id(society.number, ask) for ask in own}
        erase_words(log, inherited, _asks_to_models(log), words)


def erase_from_solos(
    person: Participant, own: set[str], exposed: set[str], words: set[str]
) -> None:
    """A model that was matched with them has a log of its own, and may have quoted them there."""
    alone = Text.objects.filter(log__solo__participant=person)
    words = words | {*alone.exclude(body="").values_list("body", flat=True)}
    for solo in Solo.objects.filter(society=person.society_id or 0, participant=None):
        erase_words(solo.log_id, own, exposed | _asks_to_models(solo.log_id), words)
    alone.update(body=ERASED)


def _asks_to_models(log: int) -> set[str]:
    return set(ModelCall.objects.filter(log=log).values_list("ask", flat=True))


def blanked(call: Call) -> str:
    """As it is stored."""
    blank = msgspec.structs.replace(
        call, prompt=[], reply=ERASED, reasoning=ERASED, error="", logprobs=None
    )
    return msgspec.json.encode(blank).decode()


def erase_words(
    log: int, own: set[str], exposed: set[str], elsewhere: Collection[str] = ()
) -> set[str]:
    """Returns what they had written. `elsewhere` is what they wrote in an earlier log."""
    rows = Text.objects.filter(log_id=log)
    bodies = stored.texts(log)
    mine = [key for key in bodies if ask_of(key) in own]
    rows.filter(key__in=mine).update(body=ERASED)
    words = {*elsewhere, *(bodies[key] for key in mine)} - {ERASED}
    echoes = sorted((w.strip() for w in words if len(w.strip()) >= _SHORTEST_ECHO), key=len)[::-1]
    # As a prompt would hold them: whole and quoted, or within a model's own quoted words.
    traces = [*map(quoted, words), *(quoted(echo)[1:-1] for echo in echoes)]
    traces += [bodies[key] for key in mine if BROUGHT in key]  # These are shown bare.
    saw = set()
    # A solo's calls go to its group's log when they are matched.
    group = Solo.objects.filter(log=log).values_list("society__log", flat=True)
    for row in ModelCall.objects.filter(log__in=[log, *group]):
        call = msgspec.json.decode(row.call, type=Call)
        # Torbel's system prompt holds only the rules, whatever words they share with a player's.
        seen = "".join(str(m["content"]) for m in call.prompt if m["role"] != "system")
        # A call that was blanked for someone else may have seen this person's words too.
        # A researcher's own prompt may hold them in any form.
        agent = design_of(row.session_id).models.get(row.agent)
        surely = row.ask in own or not call.prompt or (agent and agent.prompt)
        if row.ask in exposed and (surely or any(trace in seen for trace in traces)):
            saw.add(row.ask)
            row.call = blanked(call)
            row.save(update_fields=["call"])
    for key, body in bodies.items():
        if ask_of(key) not in own and (ask_of(key) in saw or is_inherited(key)):
            for echo in echoes:
                body = body.replace(echo, ERASED)
            rows.filter(key=key).update(body=body)
    return words
