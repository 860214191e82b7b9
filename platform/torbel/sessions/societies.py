"""Makes the rows of a session's societies, when it opens and when more are added."""

from collections.abc import Sequence
from itertools import count

from django.db.models import Max

from torbel.storage.models import NOW, Log, Session, Society
from torbel.studies.design import Design


def add_blocks(
    session: Session, design: Design, blocks: range, sources: Sequence[Society] = ()
) -> None:
    """Each block has a society, or a whole chain, of every treatment. `sources` has, for each
    block from the first, the stored society that it continues."""
    study, size = design.study, len(design.study.treatments)
    numbers = count(next_number(session.pk))
    societies = []
    for index, name in enumerate(design.assignment(blocks.stop)[blocks.start * size :]):
        people = study.treatment(name).people
        society = Society(session=session, number=next(numbers), treatment=name, people=people)
        society.seated, society.version = None if people else [], session.version
        society.chain = society.number if design.is_chain(name) else None
        if study.continues:
            society.follows = sources[blocks.start + index // size]
            society.generation = study.continues.generation
        societies.append(society)
    societies += [
        link(first, next(numbers), generation)
        for first in societies
        for generation in range(2, design.links(first.treatment) + 1)
    ]
    store(societies, design)


def link(other: Society, number: int, generation: int) -> Society:
    """An unsaved society in the same chain."""
    shared = {name: getattr(other, name) for name in ("session_id", "treatment", "people", "chain")}
    return Society(**shared, number=number, generation=generation)


def store(societies: Sequence[Society], design: Design) -> None:
    def is_due(society: Society) -> bool:
        # Where players take turns, a model may have to move before anyone comes.
        in_turn = design.is_apart(society.treatment) and society.treatment not in design.sealed
        return not society.people or (in_turn and bool(design.models))

    logs = [Log(session_id=s.session_id, due=NOW if is_due(s) else None) for s in societies]
    for society, log in zip(societies, Log.objects.bulk_create(logs), strict=True):
        society.log = log
    Society.objects.bulk_create(societies)


def next_number(session: str) -> int:
    numbered = Society.objects.filter(session=session).aggregate(last=Max("number", default=0))
    return int(numbered["last"]) + 1
