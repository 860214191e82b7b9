"""A player's own notes: one edit with each step, and a rewrite between trials."""

from collections.abc import Mapping
from dataclasses import dataclass

from torbel.engine import Choice, Form, Integer, Message, Note, Phrase, Rows, Text
from torbel.engine.values import Words

MOST_NOTES, NOTE_LENGTH = 40, 200
LESSONS, PLANS, LESSON_LENGTH = 12, 4, 240
_LAST_NUMBER = 9999

EDIT = Form(
    "One change to your notebook",
    {
        "edit": Choice(
            "What to do",
            {
                "none": "no change",
                "add": "add a note",
                "replace": "replace an entry",
                "delete": "delete an entry",
            },
            default="none",
        ),
        "entry": Integer("The number of the entry to change, or 0", 0, _LAST_NUMBER, default=0),
        "text": Text("The new text", NOTE_LENGTH, optional=True),
    },
)
REWRITE = Form(
    "Write the lessons and plans that you take into the next trial. They replace your whole "
    "notebook. Leave empty the lines that you do not need.",
    {
        f"{kind}_{n}": Text(Phrase(label, n=n), LESSON_LENGTH, optional=True)
        for kind, label, count in (("lesson", "Lesson {n}", LESSONS), ("plan", "Plan {n}", PLANS))
        for n in range(1, count + 1)
    },
)
_LABELS = {"lesson": "{n} (lesson)", "plan": "{n} (plan)", "note": "{n} (note)"}


@dataclass(frozen=True)
class Entry:
    kind: str
    text: Words


class Notebook:
    def __init__(self) -> None:
        # An entry keeps its number until the notebook is rewritten.
        self.entries: dict[int, Entry] = {}
        self._numbered = 0

    def edit(self, edit: str, entry: int, text: str) -> Phrase | None:
        """Takes an answer to `EDIT`. Returns why it was refused, if it was."""
        if edit == "none":
            return None
        if edit != "add" and entry not in self.entries:
            return Phrase("Your notebook has no entry {n}, so nothing was changed.", n=entry)
        if edit == "delete":
            del self.entries[entry]
        elif not isinstance(text, Words):
            return Phrase("Your note had no text, so nothing was changed.")
        elif twin := self._holding(text):
            return Phrase("Entry {n} already says that, so nothing was changed.", n=twin)
        elif edit == "replace":
            self.entries[entry] = Entry(self.entries[entry].kind, text)
        else:
            self._add("note", text)
            notes = [number for number, each in self.entries.items() if each.kind == "note"]
            if len(notes) > MOST_NOTES:
                del self.entries[notes[0]]
        return None

    def rewrite(self, lines: Mapping[str, str]) -> None:
        """Takes an answer to `REWRITE`."""
        self.entries, self._numbered = {}, 0
        for key, text in lines.items():
            if isinstance(text, Words) and not self._holding(text):
                self._add(key.partition("_")[0], text)

    def message(self) -> Message:
        if not self.entries:
            return Note("Your notebook is empty.")
        rows = [[Phrase(_LABELS[each.kind], n=n), each.text] for n, each in self.entries.items()]
        return Rows("Your notebook", rows)

    def _add(self, kind: str, text: Words) -> None:
        self._numbered += 1
        self.entries[self._numbered] = Entry(kind, text)

    def _holding(self, text: str) -> int | None:
        """Erased text comes back empty, and is then like no other."""
        words = text.casefold().split()
        same = (n for n, each in self.entries.items() if each.text.casefold().split() == words)
        return next(same, None) if words else None
