"""People's dialogues, from the public corpus or from a session, in three splits."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from operator import itemgetter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from torbel.engine.findings import Row
from torbel.engine.learning import LearningError
from torbel.engine.text_files import UnreadableFile, decode_text
from torbel_experiments.bargaining.negotiator.words import Turn, joined, tokens_of
from torbel_experiments.bargaining.scenarios import Scenario
from torbel_experiments.bargaining.splits import KINDS, PLURALS, Counts, Values, counts_in

HELD_OUT = {"validation": "val.txt", "test": "test.txt"}
FEWEST_NEGOTIATIONS = 10

_NEGOTIATION = itemgetter("session", "society", "part", "generation", "play", "round", "pair")
_SIX = r"\d{1,2}(?: \d{1,2}){5}"
_TALK = r"(?P<talk>(?:(?:you|them): .*?<eos> )*)(?P<closer>you|them): <selection>"
_TAKE = r"item0=(?P<books>\d) item1=(?P<hats>\d) item2=(?P<balls>\d)"
_PLAIN = re.compile(
    rf"(?P<mine>{_SIX}) {_TALK} (?:{_TAKE}|(?P<none>no agreement)|disconnect) <eos> "
    rf"reward=(?:\d+|no agreement|disconnect) (?:agree|(?P<mismatch>disagree)) (?P<theirs>{_SIX})"
)
_TAGGED = re.compile(
    rf"<input> (?P<mine>{_SIX}) </input> <dialogue> {_TALK} </dialogue> <output> "
    rf"(?:{_TAKE}(?: item\d=\d){{3}}|(?P<none><no_agreement>)[^/]*|(?P<mismatch><dis)[^/]*) "
    rf"</output> <partner_input> (?P<theirs>{_SIX}) </partner_input>"
)


class Dialogue(NamedTuple):
    """One side of a negotiation."""

    pool: Counts
    values: Values
    partner_values: Values
    turns: tuple[Turn, ...]
    # Whether this side ended the talk.
    closed: bool
    take: Counts | None
    # "deal", "no_deal", or "failed" for entries that did not match or never came.
    outcome: str

    @property
    def negotiation(self) -> object:
        """The same for both sides."""
        sides = tuple(sorted((self.values, self.partner_values)))
        return self.pool, sides, tuple(words for _, words in self.turns)


@dataclass(frozen=True)
class Corpus:
    training: list[Dialogue]
    validation: list[Dialogue]
    test: list[Dialogue]
    source: str
    hashes: dict[str, str]

    def described(self) -> dict[str, Any]:
        splits = {name: getattr(self, name) for name in ("training", *HELD_OUT)}
        return {
            "source": self.source,
            "sha256": self.hashes,
            "dialogues": {name: len(split) for name, split in splits.items()},
            "negotiations": {n: len({d.negotiation for d in s}) for n, s in splits.items()},
        }


def read_folder(folder: Path, seed: int) -> Corpus:
    given = [name for name in HELD_OUT.values() if (folder / name).exists()]
    if len(given) == 1:
        raise LearningError(f"{folder} has only {given[0]}. Give val.txt and test.txt, or none.")
    try:
        files = {name: (folder / name).read_bytes() for name in ("data.txt", *given)}
    except OSError as error:
        raise LearningError(
            f"Cannot read {error.filename}: {error.strerror}. Give a folder with the corpus's "
            "data.txt, or the id of a session."
        ) from error
    everything, *held_out = (read_dialogues(name, data) for name, data in files.items())
    hashes = {name: sha256(data).hexdigest() for name, data in files.items()}
    if not held_out:
        return _split(everything, seed, folder.resolve().name, hashes)
    validation, test = held_out
    unseen = {dialogue.negotiation for dialogue in validation + test}
    training = [dialogue for dialogue in everything if dialogue.negotiation not in unseen]
    if not training:
        raise LearningError("data.txt has no negotiation that val.txt and test.txt lack.")
    return Corpus(training, validation, test, folder.resolve().name, hashes)


def read_dialogues(name: str, data: bytes) -> list[Dialogue]:
    try:
        lines = [" ".join(line.casefold().split()) for line in decode_text(data).splitlines()]
    except UnreadableFile as error:
        raise LearningError(f"{name}: {error}") from error
    found = [_dialogue(f"{name}, line {n}", line) for n, line in enumerate(lines, 1) if line]
    if not found:
        raise LearningError(f"{name} is empty.")
    return found


def _dialogue(place: str, line: str) -> Dialogue:
    found = _PLAIN.fullmatch(line) or _TAGGED.fullmatch(line)
    if not found:
        raise LearningError(
            f"{place} is not as in the corpus: six numbers, the turns, <selection> and what was "
            "taken, the reward, agree or disagree, and six more numbers."
        )
    mine, theirs = (tuple(map(int, found[side].split())) for side in ("mine", "theirs"))
    pool, values = mine[::2], (mine[1::2], theirs[1::2])
    take = counts_in(found.groupdict()) if found["books"] else None
    if pool != theirs[::2]:
        raise LearningError(f"{place}: the two players have different pools.")
    if problem := Scenario(pool, values).problem():
        raise LearningError(f"{place}: {problem}.")
    if take and any(taken > count for taken, count in zip(take, pool, strict=True)):
        raise LearningError(f"{place}: the player takes more than the pool holds.")
    turns = tuple(
        (speaker == "you", tuple(text.split()))
        for speaker, text in re.findall(r"(you|them): (.*?)<eos>", found["talk"])
    )
    agreed = "deal" if take else "no_deal" if found["none"] else "failed"
    outcome = "failed" if found["mismatch"] else agreed
    return Dialogue(pool, *values, turns, found["closer"] == "you", take, outcome)


def read_session(id: str, tables: Mapping[str, Sequence[Row]], seed: int) -> Corpus:
    """Only talks in which people made every move themselves, in words that are still there."""
    talks, sides = (_by_negotiation(tables.get(t, ())) for t in ("bargaining_turns", "bargaining"))
    dialogues = [
        dialogue
        for key, turns in talks.items()
        if all(map(_is_free_text, turns))
        for dialogue in _sides(sides[key], sorted(turns, key=itemgetter("turn")))
    ]
    digest = sha256(json.dumps(dialogues).encode()).hexdigest()
    return _split(dialogues, seed, f"session {id}", {"dialogues": digest})


def _by_negotiation(rows: Sequence[Row]) -> Mapping[object, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[_NEGOTIATION(row)].append(row)
    return groups


def _is_free_text(turn: Row) -> bool:
    own = turn["source"] == "human" and turn["action"] in ("say", "end", "no_deal")
    return own and "[erased]" not in (turn["message"] or "")


def _sides(rows: Sequence[Row], talk: Sequence[Row]) -> Iterator[Dialogue]:
    entered = all(row["selection_source"] == "human" for row in rows)
    for row in rows:
        turns = joined((t["seat"] == row["seat"], tokens_of(t["message"] or "")) for t in talk)
        deal = entered and row["outcome"] == "deal"
        take = tuple(int(row[f"take_{plural}"]) for plural in PLURALS) if deal else None
        mine, theirs = (
            tuple(int(row[f"{whose}_{kind}"]) for kind in KINDS)
            for whose in ("value", "partner_value")
        )
        outcome = "deal" if deal else "no_deal" if row["outcome"] == "no_deal" else "failed"
        if turns:
            closed = not turns[-1][0]
            yield Dialogue(counts_in(row), mine, theirs, tuple(turns), closed, take, outcome)


def _split(dialogues: list[Dialogue], seed: int, source: str, hashes: dict[str, str]) -> Corpus:
    """A tenth of the negotiations for validation, and a tenth for the test."""
    sides = defaultdict(list)
    for dialogue in dialogues:
        sides[dialogue.negotiation].append(dialogue)
    if len(sides) < FEWEST_NEGOTIATIONS:
        raise LearningError(
            f"Training needs at least {FEWEST_NEGOTIATIONS} different negotiations in people's "
            f"own words, and {source} has {len(sides)}."
        )
    order, tenth = Random(seed).sample(list(sides.values()), len(sides)), len(sides) // 10
    parts = order[2 * tenth :], order[:tenth], order[tenth : 2 * tenth]
    training, validation, test = ([side for both in part for side in both] for part in parts)
    return Corpus(training, validation, test, source, hashes)
