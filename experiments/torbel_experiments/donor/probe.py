"""The justice probe: two imagined decisions that differ only in whom the recipient turned down."""

from decimal import Decimal
from typing import Any

from torbel.engine import Chain, Note, Phrase, Question, Table
from torbel.engine.events import Place
from torbel_experiments.donor.decision import NOTHING, Deed, donation, holdings
from torbel_experiments.donor.settings import Settings
from torbel_experiments.donor.trace import told

# The share given by the player whom the recipient then gave nothing.
CASES = {"just": NOTHING, "unjust": Decimal(1)}


async def probe(table: Table, settings: Settings) -> None:
    # It is in no round, or a model would take it for the last one.
    table.place = Place(table.place.part, table.place.generation, table.place.generations)
    orders = {seat: table.random.sample(list(CASES), len(CASES)) for seat in table.seats}
    for number, _ in enumerate(CASES, 1):
        cases = {seat: order[number - 1] for seat, order in orders.items()}
        questions = {seat: _question(settings, case, number) for seat, case in cases.items()}
        for seat, answer in (await table.ask_all("probe", questions)).items():
            decision = table.decision(seat, "probe")
            table.record(
                "justice_probe",
                player=table.player(seat),
                scenario=cases[seat],
                position=number,
                **Deed.of(settings.endowment, answer, decision.defaulted).columns(settings),
                source=decision,
            )


def _question(settings: Settings, case: str, number: int) -> Question[Any]:
    held = settings.endowment
    last, before = Deed(held, NOTHING), Deed(held, held * CASES[case])
    x, y, z = (Phrase("Player {label}", label=label) for label in "XYZ")
    links = [("Last round", x, told(last), y), ("The round before", y, told(before), z)]
    show = [
        Note(
            "Imagined case {n} of 2. These players are made up, and your answer changes "
            "nobody's units or points. Decide as you would in the game.",
            n=number,
        ),
        holdings(x, held, held),
        Chain(Phrase("What you know about {who}", who=x), links),  # type: ignore[arg-type]  # names, not seats
    ]
    return donation(settings, x, held, held, [last, before], show)
