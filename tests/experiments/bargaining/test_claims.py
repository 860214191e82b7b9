import pytest

from torbel_experiments.bargaining.claims import completed, tactics

POOL, VALUES = (2, 3, 1), (0, 2, 4)


@pytest.mark.parametrize(
    ("words", "take"),
    [
        ("I’d love two hats and the ball!", (0, 2, 1)),
        ("Books for me, the rest for you", (2, 0, 0)),
        ("You may keep one hat", (2, 2, 1)),
        ("Take the basketball, I keep everything else", (2, 3, 0)),
        ("I'll give you the books in exchange for the hats", (0, 3, 0)),
        ("Books are worthless to me. One of each?", (1, 1, 1)),
        ("Good morning", None),
    ],
)
def test_a_claim_is_read(words, take):
    assert completed(POOL, words) == take


@pytest.mark.parametrize(
    ("opening", "take", "feigned"),
    [
        ("I need the books and the ball", (0, 0, 1), True),
        ("I need the books and the ball", (2, 0, 1), False),
        ("I need the books and the ball", None, False),
        ("You get the hats, and I get the rest", (0, 0, 1), False),
        ("I need the hats and the ball", (0, 0, 1), False),
    ],
)
def test_to_feign_is_to_ask_by_name_for_something_worthless_and_give_it_up(opening, take, feigned):
    assert tactics(POOL, VALUES, [(True, opening), (False, "Hm")], take).feigned is feigned


@pytest.mark.parametrize(("reply", "repeats"), [("No way", 2), ("I want the hats", 2), ("Fine", 0)])
def test_only_a_refused_claim_is_repeated_stubbornly(reply, repeats):
    turns = [(True, "The hats for me"), (False, reply)] * 3
    assert tactics(POOL, VALUES, turns, None).stubbornness == repeats
