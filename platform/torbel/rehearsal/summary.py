"""A rehearsal's figures, for a terminal."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from torbel.studies.design import Design
from torbel.studies.money import money

_RECRUITERS = {
    "prolific": "People came and were paid through a stand-in for Prolific.",
    "mturk": "People came by a plain link, and MTurk itself was not tried.",
    "lab": "People came together by a plain link, and play started once all were ready.",
}


def lines(design: Design, facts: Mapping[str, Any]) -> Iterator[str]:
    study, cost = design.study, facts["cost"]
    yield f"Rehearsed {study.name}. Societies: {_counts(facts['societies'])}."
    if replaced := facts["replaced_by_bots"]:
        yield f"Random bots played in place of the models: {', '.join(replaced)}."
    elif design.models:
        yield f"Its model calls cost ${facts['model_spending_usd']:,.2f}."
    if study.participants.recruiter in _RECRUITERS and study.has_people:
        yield _RECRUITERS[study.participants.recruiter]
    if study.wave:
        yield "People came with the example values in wave.vars, and from no earlier wave."
    if study.continues:
        yield "Bots played the earlier generations, in place of the stored societies."
    if study.has_people:
        yield from people_lines(facts)
    if study.has_people or design.models:
        yield f"\nThe whole study (societies for each treatment: {study.societies:,})"
    if study.has_people:
        yield from _budget(facts)
    if design.models:
        most = cost["models_at_most_usd"]
        cap = "" if study.max_cost is None else f"; it pauses at ${study.max_cost:,.2f}"
        yield _row("Models", ("price unknown" if most is None else f"at most ${most:,.2f}") + cap)
    if facts["power"]:
        yield "\nSocieties for each treatment, for 80% power in one two-sided test at 5%"
        yield from map(_need, facts["power"])
    if study.has_people:
        yield (
            f"\nTimes are the study's own: it ran {facts['speed']:g} times as fast. They rest on "
            "assumed speeds and rates,\nand bonuses on random play. Check them with a pilot."
        )
    yield from (f"Warning: {warning}" for warning in facts["warnings"])


def people_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    def hourly(amount: float) -> str:
        return money(Decimal(f"{amount:.2f}"), facts["currency"])

    yield f"\nSimulated people: {facts['arrived']}"
    yield _row("Outcomes", _counts(facts["outcomes"]))
    yield _row("Stranded", facts["stranded"] or "nobody")
    yield _row("Vanished", _vanished(facts["vanished"]))
    yield _row("Mishaps", f"reloads: {facts['refreshes']}, asks missed: {facts['missed_asks']}")
    yield _row("Length", _spread(facts["minutes"], "{:.1f} min".format))
    yield _row("Hourly pay", _spread(facts["hourly_pay"], hourly))
    if others := facts["hourly_pay_of_others"]:
        yield _row("  not completed", _spread(others, hourly))
    if facts["stand_in_paid"] is not None:
        yield _row("Stand-in paid", money(facts["stand_in_paid"], facts["currency"]))
    yield "\nWaiting in the lobby"
    waits = list(facts["waiting_seconds"].items())
    if unseated := facts["unseated_waiting_seconds"]:
        waits.append(("never seated", unseated))
    yield from (_row(treatment, _spread(wait, "{:.0f} s".format)) for treatment, wait in waits)


def _vanished(outcomes: Mapping[str, int]) -> str:
    if not outcomes:
        return "nobody"
    words = f"{sum(outcomes.values())}, counted above as {_counts(outcomes)}"
    if "completed" in outcomes:
        words += "\n" + _row(
            "", "One who leaves near the end is not dropped, and so has completed."
        )
    return words


def _budget(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["recruit"] is None:
        yield _row("Recruit", "unknown, since nobody was seated")
        return
    pay, fee, total = (money(facts["cost"][k], facts["currency"]) for k in ("pay", "fee", "total"))
    fees = f": {pay} in pay, and {fee} in assumed fees" if facts["cost"]["fee"] else ""
    yield _row("Recruit", f"about {facts['recruit']:,} people for {facts['seats']:,} seats")
    yield _row("People", f"about {total}{fees}")


def _need(need: Any) -> str:
    what = ", ".join(filter(None, [need.outcome, need.contrast]))
    none = "too many" if need.sd else "no spread"
    count = none if need.societies is None else f"{need.societies:,}"
    return f"  {count:>9}  {what}: effect {need.effect:.3g}, sd {need.sd:.3g}"


def _spread(spread: Mapping[str, float] | None, shown: Callable[[float], str]) -> str:
    if spread is None:
        return "nobody to judge by"
    least, middle, most = (shown(spread[key]) for key in ("least", "median", "most"))
    return f"median {middle}, from {least} to {most} (n = {spread['people']})"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())


def _row(label: str, value: object) -> str:
    return f"  {label:<16} {value}"
