"""How the study ran: its treatments, attrition, time-outs, model failures and cost."""

from collections import Counter
from collections.abc import Iterator, Sequence

from torbel.analysis.reports.blocks import rate
from torbel.analysis.reports.dataset import PEOPLE, Dataset
from torbel.engine.findings import Listing, Row
from torbel.sessions.balance import Balance


def listings(dataset: Dataset, balances: Sequence[Balance]) -> Iterator[Listing]:
    totals: dict[str, Counter[str]] = {name: Counter() for name in dataset.treatments}
    for balance in balances:
        totals[balance.treatment].update(
            {k: n for k, n in vars(balance).items() if isinstance(n, int)}
        )
    yield Listing(
        "Societies",
        ("Treatment", "Seats", "Planned", "Started", "Completed"),
        [
            (name, _seats(dataset, name), n["planned"], n["started"], n["completed"])
            for name, n in totals.items()
        ],
    )
    if peopled := [name for name in totals if PEOPLE in dataset.lineup(name)]:
        yield _attrition(dataset, {name: totals[name] for name in peopled})
    if dataset.invited:
        yield _returns(dataset.invited)
    if any(
        kind in ("person", "model", "learned") for asks in dataset.asks.values() for kind, _ in asks
    ):
        yield _defaults(dataset)
    if dataset.shortened or dataset.summaries:
        yield _memory(dataset)
    if dataset.spending:
        yield _cost(dataset)


def _seats(dataset: Dataset, treatment: str) -> str:
    lineup, chosen = (
        dataset.lineup(treatment),
        dataset.design_with(treatment).study.treatment(treatment),
    )
    seats = [
        "1 person" if (actor, count) == (PEOPLE, 1) else f"{count} {actor}"
        for actor, count in lineup.items()
        if count
    ]
    if drawn := [str(actor) for actor in lineup if actor.agent in chosen.pool]:
        seats.append(f"{chosen.players['pool']} drawn from {', '.join(drawn)}")
    return ", ".join(seats)


def _attrition(dataset: Dataset, totals: dict[str, Counter[str]]) -> Listing:
    note = "Those who left did not reach the end, for any reason."
    if dataset.unseated:
        reasons = ", ".join(
            f"{(outcome or 'still here').replace('_', ' ')} {count:,}"
            for outcome, count in dataset.unseated.most_common()
        )
        note += f" Never seated, and so in no treatment: {reasons}."
    return Listing(
        "Attrition",
        ("Treatment", "People seated", "Finished", "Still playing", "Left"),
        [
            (name, n["seated"], n["finished"], n["playing"], rate(n["left"], n["seated"]))
            for name, n in totals.items()
        ],
        note,
    )


def _returns(invited: Sequence[Row]) -> Listing:
    rows = []
    for name in dict.fromkeys(row["earlier_treatment"] for row in invited):
        theirs = [row for row in invited if row["earlier_treatment"] == name]
        returned = sum(row["returned"] for row in theirs)
        finished = sum(row["outcome"] == "completed" for row in theirs)
        rows.append((name, len(theirs), rate(returned, len(theirs)), rate(finished, len(theirs))))
    columns = ("Treatment", "Invited", "Came back", "Finished")
    return Listing("Attrition between waves", columns, rows, "By the treatment of the wave before.")


def _defaults(dataset: Dataset) -> Listing:
    rows, agents = [], {"model": "Models' defaults"}
    if any(kind == "learned" for asks in dataset.asks.values() for kind, _ in asks):
        agents["learned"] = "Learned policies' defaults"
    for name in dataset.treatments:
        asks = dataset.asks.get(name, Counter())
        kinds, sources = Counter[str](), Counter[str]()
        for (kind, source), count in asks.items():
            kinds[kind] += count
            sources[source] += count
        failures = dataset.failures.get(name, Counter()).most_common()
        rows.append(
            (
                name,
                asks.total(),
                rate(asks["person", "timeout"], kinds["person"]),
                sources["substitute"],
                *(rate(asks[k, "timeout"] + asks[k, "model_failure"], kinds[k]) for k in agents),
                ", ".join(f"{failure} {count:,}" for failure, count in failures) or None,
            )
        )
    return Listing(
        "Time-outs and model failures",
        ("Treatment", "Asks", "People's time-outs", "By substitutes", *agents.values(), "Causes"),
        rows,
        "Asks in games. Shares are of the asks to people, and of those to models. "
        "Keeping quiet in a chat is no time-out.",
    )


def _memory(dataset: Dataset) -> Listing:
    rows = []
    for name in dataset.treatments:
        summaries = dataset.summaries.get(name, Counter())
        failed = rate(summaries["timeout"] + summaries["model_failure"], summaries.total())
        rows.append((name, len(dataset.shortened.get(name, ())), summaries.total(), failed))
    return Listing(
        "Models' memory",
        ("Treatment", "Asks shortened", "Summaries asked for", "Summaries failed"),
        rows,
        "A shortened ask lost its oldest history to fit the model's context, and said so. "
        "After a failed summary, the history is kept.",
    )


def _cost(dataset: Dataset) -> Listing:
    spent = [
        (name, dataset.spending[name])
        for name in (*dataset.treatments, None)
        if name in dataset.spending
    ]
    rows = [
        (
            name or "checks before opening",
            s.calls,
            s.tokens,
            "unknown" if s.unpriced == s.calls else f"${s.cost:,.4f}",
            s.unpriced,
        )
        for name, s in spent
    ]
    columns = ("Treatment", "Calls", "Tokens", "Cost", "Calls with no price")
    return Listing("Cost of models", columns, rows, "US dollars, for the calls with a known price.")
