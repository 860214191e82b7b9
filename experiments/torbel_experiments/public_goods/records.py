"""The exported rows of a round. They hold true seats, and the source of every choice."""

from torbel.engine import Table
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
            source=table.decision(seat, "contribution"),
            punishment_source=table.decision(seat, "punishment") if outcome.points else None,
        )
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
