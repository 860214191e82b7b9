"""What a model remembers, written out: as one text, or as the turns of a conversation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from torbel.engine import Field
from torbel.engine.events import Place
from torbel.engine.fields import Say
from torbel.engine.view import Entry
from torbel_agents.option_codes import restated
from torbel_agents.pictures import Pictures
from torbel_agents.questions import answered, asked

_RULES_THEN = "The rules at that time were:"
_END_OF_RULES = "(End of those rules.)"

# Where the history goes on after a message, and the heading that it then needs.
Cut = tuple[int, str]
Messages = list[dict[str, str]]


def is_ask(entry: Entry) -> bool:
    return bool(entry.message["kind"] == "ask")


def where(place: Place, parts: int, say: Say) -> str:
    play = {
        "play": ("play {n}", "play {n} of {total}"),
        "trial": ("trial {n}", "trial {n} of {total}"),
    }[place.play_word]
    counts = (
        ("part {n}", "part {n} of {total}", place.part, parts),
        ("generation {n}", "generation {n} of {total}", place.generation, place.generations),
        (*play, place.play, place.plays),
        ("round {n}", "round {n} of {total}", place.round, place.rounds),
    )
    # A total of 0 is one that the players are not told.
    return ", ".join(
        say(counted if total else open_ended, n=number, total=total)
        for open_ended, counted, number, total in counts
        if number and total != 1
    )


@dataclass
class HistoryWriter:
    parts: int
    say: Say
    pictures: Pictures
    # Gives a question as the model gets it.
    recode: Callable[[Field[Any]], Field[Any]]

    def text(self, entries: list[Entry], asking: bool = False) -> tuple[str, tuple[Cut, ...]]:
        """With a line break before each line, and a cut after each message. With `asking`, the last
        entry is put as a question."""
        text, cuts, say = "", list[Cut](), self.say
        place, rules, seen = None, "", set[str]()
        for entry in entries:
            heading = f"\n[{there}]" if (there := where(entry.place, self.parts, say)) else ""
            then = entry.rules and self.pictures.markdown(entry.rules)
            then = then and f"\n{say(_RULES_THEN)}\n{then}\n{say(_END_OF_RULES)}"
            new_place, new_rules = entry.place != place, entry.rules != rules
            if cuts:
                cuts[-1] = len(text), "" if new_rules else then + heading * (not new_place)
            if new_place or new_rules:
                text += then * new_rules + heading
                place, rules, seen = entry.place, entry.rules, set()
            text += f"\n{self._recalled(entry, seen, asking and entry is entries[-1])}"
            cuts.append((len(text), ""))
        return text, tuple(cuts)

    def turns(self, entries: list[Entry], opening: str) -> tuple[Messages, list[Entry]]:
        """Two for each ask that the model answered, and the entries that came after the last."""
        turns, since, told = Messages(), list[Entry](), set[str]()
        for entry in entries:
            # Earlier rules are given once, and not in every turn.
            since.append(msgspec.structs.replace(entry, rules="") if entry.rules in told else entry)
            if is_ask(entry) and "answer" in entry.message:
                told |= {each.rules for each in since}
                field = entry.message["field"]
                answer = restated(entry.message["answer"], field, self._told(field))
                content = ("" if turns else opening) + self.text(since, asking=True)[0]
                turns += [
                    {"role": "user", "content": content.lstrip("\n")},
                    {
                        "role": "assistant",
                        "content": msgspec.json.encode({"answer": answer}).decode(),
                    },
                ]
                since = []
        return turns, since

    def _told(self, field: Field[Any]) -> Field[Any]:
        return self.recode(self.pictures.field(field))

    def _recalled(self, entry: Entry, seen: set[str], asking: bool) -> str:
        """`seen` is what the round's previous ask showed, which a talk repeats at every turn."""
        message = entry.message
        if not is_ask(entry):
            return self.pictures.text(message)
        shown = list(map(self.pictures.text, message["show"]))
        new = [text for text in shown if text not in seen]
        seen.clear()
        seen.update(shown)
        if asking:
            return "\n".join([*new, asked(self._told(message["field"]), self.say)])
        field = self.pictures.field(message["field"])
        return "\n".join([*new, answered(field, message.get("answer"), self.say)])
