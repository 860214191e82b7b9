from decimal import Decimal
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torbel.engine.events import Place
from torbel.payments.draw import draw
from torbel.studies.payment import Payment


def bonus(payment, points):
    return payment.bounded(points * payment.per_point)


@pytest.mark.parametrize(
    ("payment", "points", "owed"),
    [
        ({"per_point": "0.02"}, "36.6", "0.74"),
        ({"per_point": "0.03"}, str(Decimal(20) / 3), "0.20"),
        ({"per_point": "0.1"}, "3", "0.30"),
        ({"per_point": "0.02"}, "0.001", "0.01"),
        ({"per_point": "0.02"}, "-5", "0.00"),
        ({"per_point": "0.02", "max_bonus": "6"}, "30720", "6.00"),
        ({"per_point": "1.5", "currency": "JPY"}, "3", "5"),
    ],
)
def test_the_bonus_is_rounded_once_up_to_the_smallest_coin(payment, points, owed):
    assert str(bonus(Payment(**payment), Decimal(points))) == owed


@given(st.decimals(0, 10**6, places=6), st.decimals(0, 10, places=5))
def test_nobody_is_underpaid_or_overpaid_by_a_whole_coin(points, rate):
    assert 0 <= bonus(Payment(per_point=rate), points) - points * rate < Decimal("0.01")


def test_the_floor_and_the_cap_hold():
    payment = Payment(per_point="0.1", min_bonus="0.50", max_bonus="2")
    assert [str(bonus(payment, Decimal(n))) for n in (-9, 4, 6, 21)] == [
        "0.50",
        "0.50",
        "0.60",
        "2.00",
    ]


@pytest.mark.parametrize(("points", "share"), [(-5, 0), (0, 0), (7680, 0.25), (99_999, 1)])
def test_the_lottery_is_won_in_proportion_to_points(points, share):
    payment, random = Payment(rule="lottery", prize="10", sure_points=30720), Random(1)
    played = {Place(1): Decimal(points)}
    wins = sum(draw(payment, played, Decimal(0), random)["won"] for _ in range(4000))
    assert wins / 4000 == pytest.approx(share, abs=0.02 if 0 < share < 1 else 0)


def test_leaving_after_a_good_round_gains_nothing_from_a_drawn_round():
    payment, random = Payment(rule="round", per_point=1), Random(1)
    played = {Place(1, round=1): Decimal(40)}
    drawn = [draw(payment, played, Decimal("0.75"), random)["points"] for _ in range(4000)]
    assert float(sum(drawn)) / 4000 == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("payment", "problem"),
    [
        ({"rule": "lottery", "prize": "5"}, "needs prize and sure_points"),
        ({"prize": "5"}, 'need rule = "lottery"'),
        ({"min_bonus": "3", "max_bonus": "2"}, "more than the largest"),
        ({"partial": {"full": "0.005"}}, "multiple of 0.01"),
    ],
)
def test_rules_that_do_not_fit_together_are_refused(payment, problem):
    with pytest.raises(ValueError, match=problem):
        Payment(**payment)
