from decimal import Decimal

import numpy as np
import pytest
from scipy.stats import t, ttest_1samp, ttest_ind

from tests.calibration.contrasts import SCENARIOS, SKEWED, rates, where
from torbel import stats
from torbel.analysis.reports.blocks import contrast_listing
from torbel.analysis.reports.samples import Contrast, against, among, samples, treatment_of
from torbel.engine.findings import Observation, Outcome
from torbel.stats import compare

A, B = [3.1, 4.7, 2.2, 9.0, 5.5, 4.7], [1.0, 2.5, 0.3, 3.3, 2.2]
# What a side that is both skewed and far more varied really gives.
TOO_OFTEN = {SKEWED: (0.08, 0.15)}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_intervals_cover_a_known_effect_and_few_tests_reject_without_one(scenario):
    covered, rejected = rates(scenario, 600)
    least, most = TOO_OFTEN.get(scenario, (0.005, 0.07))
    assert least <= 1 - covered <= most and least <= rejected <= most


@pytest.mark.parametrize("sizes", [(4, 4), (6, 6), (10, 10), (4, 20)])
@pytest.mark.parametrize("ratio", [0.01, 1, 5, 1000])
def test_a_true_null_is_rejected_at_most_one_time_in_twenty_at_any_spread(sizes, ratio):
    random, studies = np.random.default_rng(15), 1500
    first, second = (random.normal(size=(studies, size)) for size in sizes)
    rejected = np.mean([compare(ratio * a, b).p < 0.05 for a, b in zip(first, second, strict=True)])
    assert rejected <= 0.05 + 2.5 * (0.05 * 0.95 / studies) ** 0.5


def test_the_interval_is_halfway_from_welchs_to_banerjees_and_p_is_where_it_reaches_zero():
    def half_width(level):
        welch = np.ptp(ttest_ind(A, B, equal_var=False).confidence_interval(1 - level)) / 2
        sides = (t.isf(level / 2, len(x) - 1) ** 2 * np.var(x, ddof=1) / len(x) for x in (A, B))
        return (welch + sum(sides) ** 0.5) / 2

    found = compare(map(Decimal, A), B)
    assert found.difference == pytest.approx(np.mean(A) - np.mean(B))
    assert found.interval == pytest.approx(found.difference + half_width(0.05) * np.array([-1, 1]))
    assert half_width(found.p) == pytest.approx(found.difference)


def test_against_a_constant_and_within_societies_it_is_students_test():
    plain = ttest_1samp(A, 2)
    assert compare(A, [2] * 4).p == pytest.approx(plain.pvalue)
    assert stats.mean(np.array(A) - 2).p == pytest.approx(plain.pvalue)
    assert stats.mean(A).interval == pytest.approx(tuple(plain.confidence_interval()))


def test_too_few_societies_get_no_p_value_and_no_interval():
    for found in (compare(A[:3], B), stats.mean(A[:3])):
        assert found.p is None and found.interval is None


@pytest.mark.parametrize("odd", [[], [1, 2, float("nan"), 4]])
def test_what_is_no_sample_is_refused(odd):
    with pytest.raises(ValueError, match="one finite number"):
        compare(odd, B)


def test_societies_that_are_all_alike_get_no_interval():
    apart, same = compare([0.3] * 4, [0.1] * 4), compare([0.1] * 4, [0.1] * 4)
    assert (apart.p, same.p, stats.mean([0] * 6).p) == (pytest.approx(2 / 70), 1, 1)
    assert stats.mean([2] * 6).p == 2 / 64
    assert apart.interval is None and same.interval is None


def test_a_family_is_one_outcomes_contrasts_that_could_have_differed():
    plain, alike = compare([9] * 4, [1] * 4), compare([1] * 4, [1] * 4)
    one, other = Outcome("One", []), Outcome("Other", [])
    tests = [(one, plain), (one, alike), (other, plain), (other, plain)]
    [listing] = contrast_listing("", [(o, Contrast("a", "b", found)) for o, found in tests])
    assert [row[-1] for row in listing.rows] == ["0.029", "1.000", "0.057", "0.057"]


def test_holm():
    assert stats.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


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
