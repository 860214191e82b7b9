from itertools import combinations
from random import Random

import pytest

from tests.support.own_games import design, played, write_game
from torbel.engine import GameError
from torbel.engine.matching import PerfectStrangers
from torbel.studies.dry_run import dry_run


@pytest.mark.parametrize(
    ("players", "size", "times"),
    [(2, 2, 1), (6, 2, 5), (40, 2, 39), (9, 3, 4), (24, 4, 4), (20, 4, 5)],
)
def test_perfect_strangers_never_meet_twice(players, size, times):
    for seed in range(5):
        strangers, random, met = PerfectStrangers(), Random(seed), []
        for _ in range(times):
            groups = strangers.draw(range(players), size, random)
            assert sorted(each for group in groups for each in group) == list(range(players))
            met += [frozenset(pair) for group in groups for pair in combinations(group, 2)]
        assert len(met) == len(set(met))


def test_a_matching_that_cannot_be_done_is_refused_before_play(tmp_path):
    write_game(tmp_path, 'for _ in range(4): table.groups(2, matching="perfect_strangers")')
    with pytest.raises(GameError, match=r"line 7: .* 4 players .* 3 times at the very most"):
        dry_run(design(tmp_path, "bot = 4"))


def test_strangers_are_drawn_anew(tmp_path):
    write_game(
        tmp_path, 'for _ in range(9): table.record("g", g=table.groups(2, matching="strangers"))'
    )
    assert (
        len({str(sorted(row["g"])) for row in played(design(tmp_path, "bot = 4")).rows("g")}) == 3
    )
