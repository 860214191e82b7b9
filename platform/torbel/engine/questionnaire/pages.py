"""Puts a questionnaire to one seat, a page at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from torbel.engine import fields
from torbel.engine.messages import Message, Rows
from torbel.engine.question import Question
from torbel.engine.questionnaire.answers import drawn_order, fields_of, values_of
from torbel.engine.questionnaire.questions import SurveyQuestion
from torbel.engine.table import Table
from torbel.engine.values import Phrase, Seat, Verbatim

HEADING = "A few questions"


@dataclass
class _Task:
    question: SurveyQuestion
    name: str
    number: int
    order: list[int] = field(default_factory=list)
    profiles: list[dict[str, str]] = field(default_factory=list)


def _pages(questions: Sequence[SurveyQuestion]) -> Iterator[list[_Task]]:
    """A question that reads an answer comes on a later page than that answer, so that people and
    models are asked alike. Each drawn task has a page to itself."""
    page: list[_Task] = []
    for question in questions:
        for number, name in enumerate(question.task_names(), 1):
            reads = any(question.reads & task.question.sets for task in page)
            apart = question.factors or (page and page[0].question.factors)
            if page and (question.new_page or reads or apart):
                yield page
                page = []
            page.append(_Task(question, name, number))
    yield page


async def take(
    table: Table, seat: Seat, questions: Sequence[SurveyQuestion], heading: str, shuffle: bool
) -> None:
    """Each page is recorded as it is answered. The table's time is for each question and row."""
    asked = 0
    for tasks in _pages_for(table, seat, questions):
        if shuffle:
            table.random.shuffle(tasks)
        seconds = table.seconds and table.seconds * sum(task.question.size for task in tasks)
        given = await _ask(table, seat, tasks, heading, seconds)
        for position, task in enumerate(tasks, asked + 1):
            _record(table, seat, task, given, {"position": position} if shuffle else {})
        asked += len(tasks)


async def screen(
    table: Table, seat: Seat, questions: Sequence[SurveyQuestion], heading: str
) -> bool:
    """The table's time is for each page. Returns false as soon as one is not answered in time."""
    for tasks in _pages_for(table, seat, questions):
        given = await _ask(table, seat, tasks, heading, table.seconds)
        if table.decision(seat, "survey").defaulted:
            return False
        for task in tasks:
            _record(table, seat, task, given, {})
    return True


def _pages_for(
    table: Table, seat: Seat, questions: Sequence[SurveyQuestion]
) -> Iterator[list[_Task]]:
    """Lazily, since a page's conditions read the answers to those before it."""
    for page in _pages(questions):
        known = table.vars(seat)
        tasks = [t for t in page if not t.question.condition or t.question.condition.holds(known)]
        if tasks:
            yield tasks


async def _ask(
    table: Table, seat: Seat, tasks: Sequence[_Task], heading: str, seconds: float | None
) -> dict[str, Any]:
    """Returns the answers that were given."""
    asked: dict[str, Any] = {}
    show: list[Message] = []
    for task in tasks:
        question = task.question
        task.order = drawn_order(question, table.random)
        task.profiles = [
            {factor: table.random.choice(levels) for factor, levels in question.factors.items()}
            for _ in range(question.profiles)
        ]
        asked |= fields_of(question, task.name, task.order, table.vars(seat) | task.profiles[0])
        show += [_side_by_side(task.profiles)] if question.profiles > 1 else []
    form = fields.Form(HEADING if heading == HEADING else Verbatim(heading), asked)
    answers = await table.ask(seat, "survey", Question(form, show, seconds=seconds, aside=True))
    decision = table.decision(seat, "survey")
    return {
        key: each for key, each in answers.items() if key in decision.kept or not decision.defaulted
    }


def _side_by_side(profiles: Sequence[dict[str, str]]) -> Rows:
    rows = [
        [Verbatim(factor.replace("_", " ").capitalize()), *(Verbatim(p[factor]) for p in profiles)]
        for factor in profiles[0]
    ]
    columns = [Phrase("Option {number}", number=n) for n in range(1, len(profiles) + 1)]
    return Rows("The options", rows, columns)


def _record(
    table: Table, seat: Seat, task: _Task, given: dict[str, Any], drawn: dict[str, Any]
) -> None:
    question, occupant = task.question, table.occupant(seat)
    values, answer = values_of(question, task.name, given), given.get(task.name)
    table.stage.variables(seat).take_exported(values)
    if question.form in ("several", "ranking"):
        table.vars(seat)[task.name] = answer
    whose = {"seat": seat, "player": table.player(seat), "agent": occupant.agent}
    whose |= {"participant": occupant.participant}
    source = table.decision(seat, "survey")
    for item, value in values.items():
        order = {"order": " ".join(map(str, task.order))} if question.shuffle else {}
        table.record(
            "surveys", **whose, question=item, answer=value, source=source, **drawn, **order
        )
    for number, levels in enumerate(task.profiles if question.factors else (), 1):
        picked = answer in question.choices and question.profiles > 1
        row = {"question": question.name, "task": task.number, "profile": number, **levels}
        row |= {"answer": values[task.name], "chosen": answer == str(number) if picked else None}
        table.record("survey_profiles", **whose, **row, source=source)
