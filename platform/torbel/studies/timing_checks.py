"""What does not go together in a study whose people are not all there at once."""

from collections.abc import Iterator

from torbel.studies.design import Design
from torbel.studies.schema import BORROWED

_LARGEST_GROUP = 24

Found = Iterator[tuple[str, str]]


def timing_problems(design: Design) -> Found:
    study = design.study
    chains = any(map(design.is_chain, design.cells))
    if design.afterwards:
        yield from _afterwards(design)
    if chains or study.continues:
        yield from _inheriting(design, "continues" if study.continues else "parts")
    if chains and study.continues:
        yield "continues", "A chain starts from its own first generation"
    if (design.afterwards or chains) and study.participants.dropout == "substitute":
        yield "participants.dropout", "Here a seat that is given up goes to the next person"
    for key in ("wave", "appointments"):
        if getattr(study, key) and not study.has_people:
            yield key, "This study has no seat for a person"
    if study.wave and study.wave.after == study.name:
        yield "wave.after", "Give each wave a name of its own"
    if study.wave and study.participants.recruiter == "lab":
        yield "wave", "In a lab, nobody has an id by which they could be known again"
    if study.appointments:
        yield from _appointments(design, len(study.appointments.times), chains)


def _afterwards(design: Design) -> Found:
    study = design.study
    for number, part in enumerate(study.parts, 1):
        if part.match == "live":
            yield f"parts[{number}].match", "Another part is matched afterwards, so all of them are"
        if any(cell[number - 1].settings["generations"] > 1 for cell in design.cells.values()):
            yield f"parts[{number}].generations", "Only one generation can be matched afterwards"
    if BORROWED in study.agents:
        yield f"agents.{BORROWED}", "This name is kept for a seat that nobody took"
    if study.participants.recruiter == "lab":
        yield "participants.recruiter", 'A lab pays at once, so it needs match = "live"'
    if any(each.people and each.size > _LARGEST_GROUP for each in study.treatments):
        problem = f"At most {_LARGEST_GROUP} players are matched afterwards."
        yield "treatments", f"{problem} Make each society one group, and raise societies"


def _inheriting(design: Design, key: str) -> Found:
    study = design.study
    games = [n for n, part in enumerate(next(iter(design.cells.values()))) if part.instructions]
    if len(games) != 1 or study.parts[games[0]].show_if:
        yield key, "Generations are carried on in a study of one game, which nobody skips"
    elif study.continues and any(
        cell[games[0]].settings["generations"] < study.continues.generation
        for cell in design.cells.values()
    ):
        yield "continues.generation", "The game has fewer generations. Count the earlier ones too"
    if any(each.pool for each in study.treatments):
        yield key, "A society that is carried on keeps its agents, and so has no pool"


def _appointments(design: Design, times: int, chains: bool) -> Found:
    study = design.study
    if study.participants.recruiter != "link":
        problem = "People book by a link. A lab has its own start, and a crowd's task would expire"
        yield "appointments", problem
    if design.afterwards or chains or study.wave:
        yield "appointments", "They cannot be combined with a wave, a chain or matching afterwards"
    if times > (societies := study.societies * sum(bool(t.people) for t in study.treatments)):
        yield "appointments.times", f"Each time needs a society, and there are only {societies}"
