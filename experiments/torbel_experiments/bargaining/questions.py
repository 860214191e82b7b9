"""What a player is asked. Each question is built from that side's own values alone."""

from collections.abc import Sequence
from typing import Any

from torbel.engine import Choice, Form, Integer, Note, Phrase, Question, Text
from torbel.engine.fields import AnyField
from torbel_experiments.bargaining.negotiation import Negotiation
from torbel_experiments.bargaining.news import show_pool
from torbel_experiments.bargaining.phrases import listed
from torbel_experiments.bargaining.splits import Counts, by_kind
from torbel_experiments.bargaining.talk import Move, Talk

Answer = dict[str, Any]


def move_question(negotiation: Negotiation, side: int) -> Question[Answer]:
    settings, talk = negotiation.settings, negotiation.talk
    fields: dict[str, AnyField] = {
        "message": Text("Your message", settings.max_length, optional=True),
        "action": Choice("What you do", _actions(negotiation, side), default="say"),
    }
    if settings.offers:
        fields |= count_fields(talk.pool, "If you make an offer, the {kind} that you take")
    if settings.turns:
        count = Note("Turn {n} of at most {most}.", n=len(talk.moves) + 1, most=talk.max_turns)
    elif left := talk.messages_left(side):
        count = Note("Messages that you have left: {left}.", left=left)
    else:
        count = Note("You have no messages left. You can still accept an offer, or end the talk.")
    prompt = Phrase("What do you say to {who}?", who=negotiation.seats[1 - side])
    timed = negotiation.table.seconds and not settings.turns
    return Question(
        Form(prompt, fields),
        show=[show_pool(negotiation, side), count],
        facts=_facts(negotiation, side) | ({"silent": True} if negotiation.is_silent(side) else {}),
        seconds=settings.talk_seconds if timed else None,
        widget="bargaining_move",
    )


def selection_question(negotiation: Negotiation, side: int) -> Question[Answer]:
    rule = Note(
        "{who} is choosing too, in private. If your two entries do not add up to the pool, "
        "you both score 0.",
        who=negotiation.seats[1 - side],
    )
    return Question(
        Form("What do you take?", count_fields(negotiation.talk.pool, "The {kind} that you take")),
        show=[show_pool(negotiation, side), rule],
        facts=_facts(negotiation, side),
        widget="bargaining_selection",
    )


def count_fields(pool: Counts, prompt: str, **values: object) -> dict[str, AnyField]:
    return {
        kind: Integer(Phrase(prompt, kind=kind, **values), 0, count, default=0)
        for kind, count in by_kind(pool).items()
    }


def talk_facts(talk: Talk, moves: Sequence[Move], side: int) -> dict[str, object]:
    return {
        "pool": by_kind(talk.pool),
        "max_turns": talk.max_turns,
        "no_deal_after": talk.no_deal_after,
        "moves": [
            {
                "yours": move.side == side,
                "action": move.action,
                "take": move.take and by_kind(move.take),
                "message": move.words,
            }
            for move in moves
        ],
    }


def _facts(negotiation: Negotiation, side: int) -> dict[str, object]:
    talk = negotiation.talk
    offered = talk.offered(side)
    return {
        **talk_facts(talk, talk.moves, side),
        "values": by_kind(negotiation.values[side]),
        "offers": negotiation.settings.offers,
        "offered": offered and by_kind(offered),
    }


def _actions(negotiation: Negotiation, side: int) -> dict[str, str | Phrase]:
    actions: dict[str, str | Phrase] = {"say": "Send the message and go on talking"}
    if negotiation.settings.offers:
        actions["offer"] = "Send it with an offer"
    if offered := negotiation.talk.offered(side):
        actions["accept"] = Phrase("Accept the offer, and take {items}", items=listed(offered))
    actions["end"] = "End the talk, so that each enters what they take"
    if negotiation.talk.may_walk_away:
        actions["no_deal"] = "Declare no deal, so that both score 0"
    return actions
