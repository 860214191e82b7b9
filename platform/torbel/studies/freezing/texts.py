"""What people read, written out in the study's language."""

import msgspec

from torbel.engine import Note, QuizItem
from torbel.engine.language import Language
from torbel.engine.lens import Lens
from torbel.engine.messages import as_text
from torbel.studies.design import Design, FrozenPart
from torbel.studies.disclosure import consent_notices


def consent(design: Design) -> str:
    """With the notices that Torbel adds under the form."""
    notices = consent_notices(design.study, design.models, design.afterwards)
    return "\n\n".join([design.consent, *(_said(note, design.language) for note in notices)])


def quiz(part: FrozenPart, language: Language) -> str:
    paragraphs = []
    for number, item in enumerate(msgspec.convert(part.quiz, list[QuizItem]), 1):
        field = msgspec.to_builtins(item.field.shown(_lens(language)))
        options = field["options"]
        paragraphs += [
            f"## {number}. {field['prompt']}",
            "\n".join(f"- [{'x' if k == item.right else ' '}] {v}" for k, v in options.items()),
            _said(Note("{why}", why=item.explanation), language),
        ]
    return "\n\n".join(paragraphs)


def _said(note: Note, language: Language) -> str:
    return as_text(_lens(language).show(note.logged))


def _lens(language: Language) -> Lens:
    return Lens(0, {}, {}, {}, language)
