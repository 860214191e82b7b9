import re
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from torbel.engine import Amount, Rejected
from torbel.engine.fields import Reading
from torbel.engine.numbers import exact
from torbel_agents.patterns import amount_pattern

hundredths = st.integers(-300, 3000) | st.integers(-(10**26), 10**26)


def is_valid(field, text):
    try:
        field.parse(text, Reading())
    except Rejected:
        return False
    return True


@settings(derandomize=True, deadline=None, database=None)
@given(hundredths, hundredths, st.data())
def test_the_pattern_and_the_validator_agree(one, other, data):
    low, high = sorted([one, other])
    field = Amount("?", Decimal(low).scaleb(-2), Decimal(high).scaleb(-2))
    pattern = re.compile(amount_pattern(field.low, field.high))
    drawn = data.draw(st.lists(st.integers(low, high) | hundredths, max_size=10))
    for centre in (low, high, 0, *drawn):
        for step in (*range(-11, 12), -100, 100):
            number = Decimal(centre + step).scaleb(-2)
            for text in (exact(number), f"{number:.2f}", f"{number:.2f}".removesuffix("0")):
                assert bool(pattern.fullmatch(text)) == is_valid(field, text), text


@settings(derandomize=True, deadline=None, database=None)
@given(hundredths, hundredths, st.data())
def test_whatever_the_pattern_allows_is_valid(one, other, data):
    field = Amount("?", *(Decimal(bound).scaleb(-2) for bound in sorted([one, other])))
    text = data.draw(st.from_regex(amount_pattern(field.low, field.high), fullmatch=True))
    assert is_valid(field, text)
