from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from torbel.engine import Boolean, Note, Phrase, Seat, Table, game
from torbel_experiments.public_goods import records, screens
from torbel_experiments.public_goods.bots import BOTS
from torbel_experiments.public_goods.payoffs import Outcome
from torbel_experiments.public_goods.quiz import quiz
from torbel_experiments.public_goods.settings import Settings
from torbel_experiments.public_goods.talk import talk

VOTE = Boolean("Should punishment be allowed?", default=False, yes="Allow it", no="Do not allow it")


@dataclass
class Course:
    """What one set of partners, or a society of strangers, carries from round to round."""

    settings: Settings
    punishing: bool
    others_means: dict[Seat, Decimal | None]


@game(
    settings=Settings,
    instructions="instructions.md",
    shows_points=True,
    players=4,
    bots=BOTS,
    quiz=quiz,
    demo={"rounds": 5, "punishment": True, "bots": ["enforcer", "conditional", "defector"]},
)
async def public_goods(table: Table, settings: Settings) -> None:
    if settings.matching == "strangers":
        await _play_rounds(settings, table)
    else:
        await table.in_groups(table.groups(settings.group_size), partial(_play_rounds, settings))


async def _play_rounds(settings: Settings, table: Table) -> None:
    course = Course(settings, settings.punishment, dict.fromkeys(table.seats))
    # Groups are numbered through the society, which may play in subsocieties.
    first = (table.seats[0] - 1) // settings.group_size + 1
    for round in table.rounds(settings.rounds):
        if settings.votes_in(round):
            course.punishing = await _vote(table)
        if settings.matching == "strangers":
            groups = _draw_strangers(table, settings)
            await table.in_groups(groups, partial(_play_among, course, groups, first))
        else:
            await _play_round(table, course, first)


def _draw_strangers(table: Table, settings: Settings) -> list[list[Seat]]:
    """Dealt like cards, poorest first, so that every group has the same roles."""
    deck = sorted(table.random.sample(table.seats, len(table.seats)), key=settings.role_of)
    count = len(deck) // settings.group_size
    return [sorted(deck[first::count]) for first in range(count)]


async def _play_among(course: Course, groups: list[list[Seat]], first: int, table: Table) -> None:
    await _play_round(table, course, first + groups.index(table.seats))


async def _play_round(table: Table, course: Course, group: int) -> None:
    settings = course.settings
    if settings.shuffle_labels:
        table.shuffle_labels()
    if settings.chat:
        await talk(table, settings, group)
    outcome = await _contribute(table, course, group)
    if course.punishing:
        points = await table.ask_all("punishment", partial(screens.punishment, table, outcome))
        outcome = replace(outcome, points=points)
    chosen = screens.chosen_contributions(table, outcome)
    for seat in table.seats:
        table.pay(seat, outcome.earned(seat))
        others = [tokens for who, tokens in chosen.items() if who != seat and tokens is not None]
        course.others_means[seat] = Decimal(sum(others)) / len(others) if others else None
    screens.reveal(table, outcome)
    records.record_round(table, outcome, group)


async def _contribute(table: Table, course: Course, group: int) -> Outcome:
    settings, punishing, means = course.settings, course.punishing, course.others_means
    if settings.pots:
        forms = await table.ask_all(
            "contribution", lambda seat: screens.split(settings, seat, punishing, means[seat])
        )
        numbers = range(1, len(settings.pots) + 1)
        splits = {seat: [form[str(n)] for n in numbers] for seat, form in forms.items()}
        return Outcome(settings, {seat: sum(each) for seat, each in splits.items()}, splits=splits)
    contributions = await table.ask_all(
        "contribution", lambda seat: screens.contribution(settings, seat, punishing, means[seat])
    )
    outcome = Outcome(settings, contributions)
    return await _apply_a_table(table, outcome, group) if settings.conditional else outcome


async def _apply_a_table(table: Table, unconditional: Outcome, group: int) -> Outcome:
    """The draw comes last, and is blind to who answered, so that both answers can count."""
    settings = unconditional.settings
    tables = await table.ask_all(
        "contribution_table", partial(screens.contribution_table, settings)
    )
    drawn = table.random.choice(table.seats)
    tokens = tables[drawn][str(unconditional.others_mean(drawn))]
    records.record_tables(table, unconditional, tables, drawn, group)
    return Outcome(settings, {**unconditional.contributions, drawn: tokens}, drawn=drawn)


async def _vote(table: Table) -> bool:
    """A secret ballot. A seat that does not answer counts for neither side, and a tie is no."""
    ballots = await table.ask_all("vote", VOTE)
    cast = {s: ballot for s, ballot in ballots.items() if not table.decision(s, "vote").defaulted}
    yes = sum(cast.values())
    no, missing = len(cast) - yes, len(ballots) - len(cast)
    allowed = yes > no
    verdict = "Punishment is allowed." if allowed else "Punishment is not allowed."
    votes = "Votes: {yes} for, {no} against."
    if missing:
        votes = "Votes: {yes} for, {no} against, {missing} not cast."
    count = Phrase(votes, yes=yes, no=no, missing=missing)
    table.tell(table.seats, Note("{verdict} {count}", verdict=verdict, count=count))
    for seat in table.seats:
        source = table.decision(seat, "vote")
        table.record(
            "punishment_votes", seat=seat, vote=cast.get(seat), allowed=allowed, source=source
        )
    return allowed
