"""An amount with two readings is refused where it is written, and never where it was stored."""

import json
from decimal import Decimal

import pytest

from tests.support.people import study
from torbel.studies.design import Design


def paying(lines, currency="IDR", **parts):
    usual = 'currency = "GBP"\nbase = "3.00"\nper_point = "0.013"\nmax_bonus = "6.00"'
    text = study("human = 1, defector = 3", **parts)
    return text.replace(usual, f'currency = "{currency}"\n{lines}')


@pytest.mark.parametrize("written", ['"25.000"', "25.000", '" +25.000"'])
@pytest.mark.parametrize(
    "key",
    [
        "base",
        "partial.full",
        "waiting_per_hour",
        "per_point",
        "prize",
        "sure_points",
        "min_bonus",
        "max_bonus",
        "expected_bonus",
    ],
)
def test_pay_with_two_readings_is_refused(problems, key, written):
    assert problems(paying(f"{key} = {written}"))[f"payment.{key}"] == (
        "25.000 can be read two ways. "
        "Write 25000 if the point marks thousands, or 25 if it marks decimals."
    )


def test_a_comma_gets_advice_on_how_to_write_the_amount(problems):
    assert "nothing between thousands" in problems(paying('base = "25,000"'))["payment.base"]


def test_so_are_a_cap_a_minimum_and_a_games_numbers(problems):
    part = 'game = "donor"\nendowment = "1.000"\nrounds = 2.000\nmultiplier = 1.333'
    more = "[listing]\nmin_hourly = 30.000"
    found = problems(paying("", top="max_cost = 1.000", more=more, part=part))
    assert set(found) == {"max_cost", "listing.min_hourly", "parts[1].endowment", "parts[1].rounds"}
    assert all("two ways" in problem for problem in found.values())


def test_the_advice_for_a_rate_of_three_decimals_works(read, problems):
    assert "1.1250 if it marks" in problems(paying("per_point = 1.125"))["payment.per_point"]
    assert read(paying("per_point = 1.1250")).study.payment.per_point == Decimal("1.125")


@pytest.mark.parametrize(
    ("currency", "key", "written"),
    [
        ("IDR", "base", "25000"),
        ("GBP", "base", "25.00"),
        ("GBP", "per_point", "0.125"),
        ("KWD", "base", "2.500"),
        ("TND", "max_bonus", "1.125"),
    ],
)
def test_an_amount_with_one_reading_is_taken(read, currency, key, written):
    payment = read(paying(f"{key} = {written}", currency)).study.payment
    assert getattr(payment, key) == Decimal(written)


def test_a_stored_design_keeps_the_amounts_that_it_ran_with(read):
    stored = json.loads(read(paying("base = 25")).model_dump_json())
    stored["study"]["max_cost"] = "1.000"
    stored["study"]["payment"] |= {"base": "25.000", "partial": {"full": "5.000"}}
    ran = Design.model_validate_json(json.dumps(stored)).study
    assert (ran.max_cost, ran.payment.base, ran.payment.base_for("full")) == (1, 25, 5)
