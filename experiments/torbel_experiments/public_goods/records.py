"""The exported rows of a round. They hold true seats, and the source of every choice."""

from collections.abc import Mapping

from torbel.engine import Seat, Table
from torbel_experiments.public_goods.payoffs import Outcome


def record_round(table: Table, outcome: Outcome, group: int) -> None:
    for seat in table.seats:
        table.record(
            "public_goods",
            group=group,
            seat=seat,
            player=table.player(seat),
            endowment=outcome.settings.endowment_of(seat),
            contribution=outcome.contributions[seat],
            pot=outcome.pot,
            points_given=outcome.given(seat),
            points_received=outcome.received(seat),
            earned=outcome.earned(seat),
            optimum=outcome.optimum(seat),
            source=table.decision(seat, outcome.ask_of(seat)),
            punishment_source=table.decision(seat, "punishment") if outcome.points else None,
        )
    if outcome.settings.returns:
        _record_returns(table, outcome, group)
    if outcome.splits:
        _record_splits(table, outcome, group)
    for giver, targets in outcome.points.items():
        for target, points in targets.items():
            table.record(
                "punishments",
                group=group,
                giver_seat=giver,
                target_seat=target,
                giver_player=table.player(giver),
                target_player=table.player(target),
                points=points,
                source=table.decision(giver, "punishment"),
                giver_contribution=outcome.contributions[giver],
                target_contribution=outcome.contributions[target],
                giver_contribution_source=table.decision(giver, "contribution"),
                target_contribution_source=table.decision(target, "contribution"),
            )


def record_tables(
    table: Table,
    unconditional: Outcome,
    tables: Mapping[Seat, Mapping[str, int]],
    drawn: Seat,
    group: int,
) -> None:
    """Both answers of every member, whichever of them counted."""
    for seat in table.seats:
        who = {"group": group, "seat": seat, "player": table.player(seat)}
        table.record(
            "unconditional_contributions",
            **who,
            contribution=unconditional.contributions[seat],
            applied=seat != drawn,
            source=table.decision(seat, "contribution"),
        )
        for mean in sorted(map(int, tables[seat])):
            table.record(
                "contribution_tables",
                **who,
                others_mean=mean,
                contribution=tables[seat][str(mean)],
                applied=seat == drawn and mean == unconditional.others_mean(seat),
                source=table.decision(seat, "contribution_table"),
            )


def _record_returns(table: Table, outcome: Outcome, group: int) -> None:
    for seat in table.seats:
        table.record(
            "member_returns",
            group=group,
            seat=seat,
            player=table.player(seat),
            return_per_token=outcome.settings.return_of(seat),
        )


def _record_splits(table: Table, outcome: Outcome, group: int) -> None:
    for seat, tokens in outcome.splits.items():
        for index, rate in enumerate(outcome.settings.pots or ()):
            table.record(
                "pot_contributions",
                group=group,
                seat=seat,
                player=table.player(seat),
                pot_number=index + 1,
                return_per_token=rate,
                contribution=tokens[index],
                pot=outcome.pots[index],
                source=table.decision(seat, "contribution"),
            )
