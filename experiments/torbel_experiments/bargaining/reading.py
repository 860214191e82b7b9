"""An agent reads a finished free-text talk, and says what each message proposed."""

from dataclasses import dataclass

from torbel.engine import Choice, Form, Items, Note, Phrase, Question, Said
from torbel.engine.values import Decision
from torbel_experiments.bargaining.negotiation import Negotiation
from torbel_experiments.bargaining.news import item_rows
from torbel_experiments.bargaining.questions import Answer, count_fields, talk_facts
from torbel_experiments.bargaining.splits import Counts, counts_in
from torbel_experiments.bargaining.talk import Talk

_SPEAKERS = ("Speaker A", "Speaker B")
_ACTIONS = {
    "neither": "It names no split and agrees to none",
    "offer": "It proposes a split",
    "accept": "It agrees to the other speaker's split",
}


@dataclass(frozen=True)
class Label:
    """Where the reader failed, `action` is None."""

    action: str | None
    take: Counts | None
    decision: Decision


@dataclass(frozen=True)
class Reading:
    # "model-labelled", or the like for another kind of agent.
    labelled: str
    # By the index of the move.
    labels: dict[int, Label]


async def read_offers(negotiation: Negotiation) -> Reading:
    table, talk = negotiation.table, negotiation.talk
    reader = table.guest("offer reader", negotiation.settings.offer_reader or "")
    asks = {
        index: table.open(reader, "reading", _question(talk, index))
        for index, move in enumerate(talk.moves)
        if move.words
    }
    labels = {}
    for index, ask in asks.items():
        _, answer = await table.next_answer([ask])
        decision = table.decision(reader, "reading")
        action = None if decision.defaulted else answer["action"]
        take = counts_in(answer) if action in ("offer", "accept") else None
        labels[index] = Label(action, take, decision)
    return Reading(f"{table.occupant(reader).kind}-labelled", labels)


def _question(talk: Talk, index: int) -> Question[Answer]:
    """The reader learns nobody's values, nor who is a person, nor what was said later."""
    moves = talk.moves[: index + 1]
    speaker = _SPEAKERS[moves[-1].side]
    action = Choice("What the last message does", _ACTIONS, default="neither")
    counts = count_fields(talk.pool, "The {kind} that {speaker} would get", speaker=speaker)
    prompt = Phrase("What does the last message, by {speaker}, propose?", speaker=speaker)
    return Question(
        Form(prompt, {"action": action, **counts}),
        show=[
            Note("You do not bargain. You read two players' talk, and label its last message."),
            Items("The pool", item_rows(talk.pool)),
            *(Said(_SPEAKERS[move.side], move.words) for move in moves if move.words),
        ],
        facts=talk_facts(talk, moves, moves[-1].side),
    )
