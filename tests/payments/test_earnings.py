from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torbel.studies.payment import Payment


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
    assert str(Payment(**payment).bonus(Decimal(points))) == owed


@given(st.decimals(0, 10**6, places=6), st.decimals(0, 10, places=5))
def test_nobody_is_underpaid_or_overpaid_by_a_whole_coin(points, rate):
    assert 0 <= Payment(per_point=rate).bonus(points) - points * rate < Decimal("0.01")
