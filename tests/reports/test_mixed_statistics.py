import subprocess
import sys

import numpy as np
import pytest

from tests.calibration.likeness import MIXED, cases, mixed_rates
from torbel.stats import compare, mixed_effect, mixed_subjects, plan_mixed


def test_it_agrees_with_ppi_py(tmp_path):
    y, twin, only = cases(np.random.default_rng(1), 400, 4000, bias=2, spread=1.5)
    np.savez(tmp_path / "cases.npz", y, twin, only)
    # In a process of its own, since it changes the filters on warnings.
    code = (
        "import numpy, ppi_py; cases = numpy.load('cases.npz').values();"
        "print(*numpy.ravel(ppi_py.ppi_mean_ci(*cases, alpha=0.05)))"
    )
    theirs = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    low, high = map(float, theirs.split())
    ours = mixed_subjects(y, twin, only)
    assert ours.estimate == pytest.approx((low + high) / 2, abs=1e-9)
    # They use the normal distribution where we use t.
    assert 1 < np.ptp(ours.interval) / (high - low) < 1.01


@pytest.mark.parametrize(
    ("scenario", "widest"), [*zip(MIXED, [2 / 3, 2 / 3, 1.03, 0.8, 1.03, 0.7, 0.7], strict=False)]
)
def test_a_good_model_narrows_the_interval_and_a_useless_one_does_no_harm(scenario, widest):
    covered, width = mixed_rates(scenario, 200)
    assert covered >= 0.92 and width <= widest


def test_the_model_is_worth_the_people_who_would_narrow_it_as_much():
    found = mixed_subjects(*cases(np.random.default_rng(2), 2000, 200_000))
    assert found.worth == pytest.approx(2000 / (1 - 0.8**2) - 2000, rel=0.1)
    assert found.correlation == pytest.approx((0.8,), abs=0.02)


def test_a_constant_model_leaves_the_peoples_own_estimate():
    a, b = [1, 5, 2, 8, 4], [0, 1, 3, 1]
    found = mixed_effect((a, [9] * 5, [9] * 50), (b, [2] * 4, [2] * 50))
    assert found.interval == pytest.approx(compare(a, b).interval) and found.worth == 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda y, twin, only: (y, twin, only + 2), "not of the same population"),
        (lambda y, twin, only: (y, twin[1:], only), "50 people but 49"),
        (lambda y, twin, only: (y, twin, [*only, None]), "Leave failed answers out"),
        (lambda y, twin, only: (y, twin, []), "at least 4"),
    ],
)
def test_what_would_make_it_invalid_is_refused(change, reason):
    with pytest.raises(ValueError, match=reason):
        mixed_subjects(*change(*cases(np.random.default_rng(3), 50, 500)))


def test_a_plan_keeps_to_its_budget_and_buys_no_run_that_does_not_pay():
    plan = plan_mixed(1000, person_cost=5, run_cost=0.01, correlation=0.8)
    # The optimum of a two-phase sample, by Lagrange.
    assert (plan.runs + plan.people) / plan.people == pytest.approx((500 * 0.64 / 0.36) ** 0.5, 0.1)
    assert plan.cost <= 1000 and plan.as_precise_as > 2 * plan.people_only == 400
    assert (plan_mixed(1000, 5, 1, 0.2).people, plan_mixed(1000, 5, 1, 0.2).runs) == (200, 0)
