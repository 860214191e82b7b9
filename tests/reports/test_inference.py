import numpy as np
import pytest
from scipy import stats

from tests.reports.calibration import SCENARIOS, rates, where
from torbel.engine.findings import Observation
from torbel.reports import inference
from torbel.reports.samples import against, among, samples, treatment_of

A, B = [3.1, 4.7, 2.2, 9.0, 5.5, 4.7], [1.0, 2.5, 0.3, 3.3, 2.2]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_intervals_cover_a_known_effect_and_few_tests_reject_without_one(scenario):
    covered, rejected = rates(scenario, 600)
    assert 0.92 <= covered <= 0.98
    # With four a side, the only p-value under 0.05 is 2/70.
    assert (0.01 if scenario == "fewest" else 0.025) <= rejected <= 0.08


def test_between_societies_agrees_with_scipy():
    def welch(a, b, axis):
        return abs(stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic)

    found = inference.between(A, B)
    exact = stats.permutation_test((A, B), welch, alternative="greater", n_resamples=np.inf)
    plain = stats.ttest_ind(A, B, equal_var=False)
    assert found.exact and found.p == pytest.approx(max(exact.pvalue, plain.pvalue))
    assert found.interval == pytest.approx(tuple(plain.confidence_interval()))
    equal = stats.permutation_test((A[:5], B), welch, alternative="greater", n_resamples=np.inf)
    assert inference.between(A[:5], B).p == pytest.approx(equal.pvalue)


def test_a_small_and_varied_arm_is_not_significant_by_permutation_alone():
    small, large = [1.1, 1.2, 9, 20], np.linspace(0, 1, 10)
    welch = stats.ttest_ind(small, large, equal_var=False).pvalue
    assert inference.between(small, large).p == pytest.approx(welch) and welch > 0.05


def test_within_societies_agrees_with_scipy():
    gaps = [1.5, -0.4, 2.2, 0.0, 3.1, 0.4, 1.1]
    found = inference.within(gaps)
    exact = stats.permutation_test((gaps,), np.mean, permutation_type="samples")
    assert found.exact and found.p == pytest.approx(exact.pvalue)
    assert found.interval == pytest.approx(tuple(stats.ttest_1samp(gaps, 0).confidence_interval()))


def test_a_drawn_test_is_repeatable_and_never_gives_zero():
    a, b = [*np.random.default_rng(1).normal(size=(2, 30))]
    found = inference.between(a, b)
    assert not found.exact and found.p == inference.between(a[::-1], b).p
    assert found.p == pytest.approx(stats.ttest_ind(a, b).pvalue, abs=0.02)
    assert inference.between(a + 50, b).p == inference.within(a + 50).p == 1 / 10_000


def test_too_few_societies_get_no_p_value_and_no_interval():
    for found in (inference.between(A[:3], B), inference.within(A[:5]), inference.mean(A[:3])):
        assert found.p is None and found.interval is None


def test_societies_that_are_all_alike_get_no_interval():
    apart, same = inference.between([0.3] * 4, [0.1] * 4), inference.between([0.1] * 4, [0.1] * 4)
    assert (apart.p, same.p, inference.within([0] * 6).p) == (pytest.approx(2 / 70), 1, 1)
    assert apart.interval is None and same.interval is None


def test_holm():
    assert inference.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_a_society_is_a_session_and_a_number_and_counts_once_without_its_defaults():
    seen = [Observation(where("a", 1), 10)] * 99
    seen += [Observation(where("a", 1) | {"source": s}, 0) for s in ("timeout", "model_failure")]
    seen += [Observation(where("a", 1) | {"session": "t"}, 20), Observation(where("b", 2), 1)]
    [(first, second, found)] = among(samples(seen, treatment_of))
    assert (first, second, found.value, found.societies) == ("b", "a", -14, (1, 2))


def test_no_society_is_on_both_sides_of_an_unpaired_contrast():
    within, between = against({"mixed": 5, "people": 9}, {"mixed": 4, "models": 2, "more": 4})
    assert (within.value, within.societies) == (1, (1,))
    assert (between.value, between.societies) == (6, (1, 2))
