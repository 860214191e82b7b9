import numpy as np
import pytest

from torbel.rehearsal.power import needed, power
from torbel.stats import compare

TRIALS = 400


@pytest.mark.parametrize(("size", "published"), [(0.2, 394), (0.5, 64), (0.8, 26), (-0.8, 26)])
def test_the_usual_sizes_need_one_society_more_than_students_test(size, published):
    assert needed(size * 3, 3) == published + 1


def test_the_extremes():
    assert [needed(1e12, 1e-12), needed(1e-9, 1), needed(0, 1), needed(1, 0)] == [4, *[None] * 3]


@pytest.mark.parametrize("size", [1, 1.6, 2.1])
def test_the_reports_own_test_has_the_promised_power(size):
    societies, random = needed(size, 1), np.random.default_rng(1)
    pairs = random.normal(size=(TRIALS, 2, societies))
    found = np.mean([compare(a + size, b).p < 0.05 for a, b in pairs])
    promised = power(size, societies)
    assert power(size, societies - 1) < 0.8 <= promised
    assert found == pytest.approx(promised, abs=0.05)
