"""A trained model in a seat: from an ask to the model's tokens, and back to an answer."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import torch

from torbel.engine import AskView, Form, Text
from torbel_experiments.bargaining.claims import last_claim, read_claim
from torbel_experiments.bargaining.negotiator import planning
from torbel_experiments.bargaining.negotiator.model import MOST, Model
from torbel_experiments.bargaining.negotiator.planning import Situation, Step
from torbel_experiments.bargaining.negotiator.selfplay import Rules
from torbel_experiments.bargaining.negotiator.words import (
    SELECTION,
    THEM,
    YOU,
    Turn,
    Words,
    joined,
    tokens_of,
    written,
)
from torbel_experiments.bargaining.phrases import agrees, say_demand
from torbel_experiments.bargaining.splits import Counts, by_kind, counts_in, worth

Facts = Mapping[str, Any]
# Of a longer message it reads the end, so that no partner can make a move slow.
_MOST_WORDS = 60
_ASSENT = ("deal",)


class Negotiator:
    def __init__(self, model: Model) -> None:
        self.model = model

    @torch.inference_mode()
    def answer(self, ask: AskView, random: Random) -> object:
        if ask.name == "selection":
            return by_kind(self._take(ask.facts, _turns(ask.facts)))
        return self.candidates(ask, 1, random)[0]

    @torch.inference_mode()
    def candidates(self, ask: AskView, count: int, random: Random) -> Sequence[object]:
        situation, rules = self._situation(ask.facts), _rules(ask.facts)
        [steps] = planning.draw(self.model, [situation], count, rules, random)
        return [self._as_answer(ask, step) for step in steps]

    @torch.inference_mode()
    def plan(
        self, ask: AskView, candidates: Sequence[Any], playouts: int, random: Random
    ) -> object:
        """Of equals, the first."""
        facts, situation = ask.facts, self._situation(ask.facts)
        steps = [self._as_step(facts, answer) for answer in candidates]
        [scores] = planning.expected(
            self.model, [situation], [steps], playouts, _rules(facts), random
        )
        for index, answer in enumerate(candidates):
            if answer["action"] == "accept":
                scores[index] = worth(counts_in(facts["offered"]), situation.values)
        return candidates[scores.index(max(scores))]

    def _situation(self, facts: Facts) -> Situation:
        heard = _answered(facts)
        # It ends a talk only in reply, never on its own last word.
        may_end = bool(heard) and heard == _turns(facts)
        tokens = tuple(self.model.vocabulary.encode(heard))
        pool, values = counts_in(facts["pool"]), counts_in(facts["values"])
        return Situation(pool, values, tokens, len(facts["moves"]), may_end)

    def _take(self, facts: Facts, turns: Sequence[Turn]) -> Counts:
        """The likeliest split, if the talk ends after these turns."""
        situation = self._situation(facts)
        # The corpus has no pool with five of a kind, and there the rules read more reliably.
        if MOST in situation.pool:
            claim = last_claim(situation.pool, [(mine, " ".join(words)) for mine, words in turns])
            if claim and worth(claim, situation.values):
                return claim
        closer = THEM if turns and turns[-1][0] else YOU
        talk = (*self.model.vocabulary.encode(turns), closer, SELECTION)
        return planning.entries(self.model, [situation._replace(tokens=talk)])[0]

    def _as_answer(self, ask: AskView, step: Step) -> dict[str, object]:
        said = self.model.vocabulary.decode(step.tokens)
        words = _fitted(said[0][1], ask) if said else ()
        action = "no_deal" if step.walks else "say" if said else "end"
        answer: dict[str, object] = {"message": written(words), "action": action}
        return answer | self._offer(ask.facts, action, words) if ask.facts["offers"] else answer

    def _offer(self, facts: Facts, action: str, words: Words) -> dict[str, object]:
        """A message that names items offers the split that it would enter if the other agreed."""
        pool, text = counts_in(facts["pool"]), " ".join(words)
        said = [(True, words), (False, _ASSENT)] if words else []
        take = by_kind(self._take(facts, _answered(facts) + said))
        names_items = read_claim(pool, text) is not None
        if take == facts["offered"] and (action == "end" or names_items or agrees(text)):
            action = "accept"
        elif names_items:
            action = "offer"
        return {"action": action, **(take if action == "offer" else dict.fromkeys(take, 0))}

    def _as_step(self, facts: Facts, answer: Mapping[str, Any]) -> Step:
        action = answer["action"]
        words = _words(facts, answer["message"], answer if action == "offer" else None)
        tokens = tuple(self.model.vocabulary.encode([(True, words)]))
        if action in ("say", "offer"):
            return Step(tokens)
        return Step((*tokens, THEM, SELECTION) if words else (YOU, SELECTION), action == "no_deal")


def _rules(facts: Facts) -> Rules:
    return Rules(facts["max_turns"], facts["no_deal_after"])


def _words(facts: Facts, message: str, take: Facts | None) -> Words:
    """An offer binds, so it stands in for the words that came with it."""
    text = say_demand(counts_in(facts["pool"]), counts_in(take)) if take else message
    return tokens_of(text)[-_MOST_WORDS:]


def _turns(facts: Facts) -> list[Turn]:
    moves = facts["moves"]
    return joined((move["yours"], _words(facts, move["message"], move["take"])) for move in moves)


def _answered(facts: Facts) -> list[Turn]:
    """People in the corpus never speak twice in a row. So where its last turn had no reply, it
    takes that turn afresh."""
    turns = _turns(facts)
    return turns[:-1] if turns and turns[-1][0] else turns


def _fitted(words: Words, ask: AskView) -> Words:
    assert isinstance(ask.field, Form)
    message = ask.field.fields["message"]
    assert isinstance(message, Text)
    while len(written(words)) > message.max_length:
        words = words[:-1]
    return words
