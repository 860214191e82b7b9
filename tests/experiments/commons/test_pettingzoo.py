import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from torbel_experiments.commons.pettingzoo import CODES, cleanup_env, harvest_env
from torbel_experiments.commons.worlds import policies

both = pytest.mark.parametrize("make", [cleanup_env, harvest_env])


@both
@pytest.mark.filterwarnings("error")
def test_pettingzoos_own_tests_pass(make):
    parallel_api_test(make(trials=2, steps=40), num_cycles=100)
    parallel_seed_test(lambda: make(trials=2, steps=40), num_cycles=100)


@both
def test_observations_fit_their_spaces_and_rewards_are_the_points(make):
    env, twin_points, earned = make(trials=2, steps=70), 0, 0
    env.reset(seed=3)
    twin = type(env.world)(3, split="train", steps=70)
    for trial in range(2):
        twin.reset(trial)
        while not twin.over:
            actions = [policies.oracle(twin, player) for player in range(5)]
            twin.step(actions)
            seen, rewards, ended, _, infos = env.step(dict(zip("ABCDE", actions, strict=True)))
            earned += sum(rewards.values())
            assert env.observation_space("B").contains(seen["B"])
            shown = [CODES[number] for number in seen["B"]["cells"].flat if number]
            assert shown == list(env.world.view(1).cells.values())
            assert (seen["B"]["players"] == 2).sum() == 1
            assert infos["B"]["trial_over"] == twin.over
        twin_points += sum(twin.scores)
        assert ended["B"] == (trial == 1)
    assert earned == twin_points > 0 and env.agents == []


def test_resets_after_a_seed_give_new_worlds_in_a_fixed_order():
    def rules():
        env = harvest_env()
        return [(env.reset(seed), env.world.rule_number)[1] for seed in (5, None, None)]

    assert rules() == rules() and len(set(rules())) == 3


def test_bad_input_is_refused():
    env = harvest_env(render_mode="ansi")
    with pytest.raises(ValueError, match="reset"):
        env.step({})
    env.reset(seed=1)
    with pytest.raises(ValueError, match=r"not \['Z'\]"):
        env.step({"Z": 0})
    with pytest.raises(ValueError, match="from 0 to 7"):
        env.step({"A": 8})
    assert len(env.render().splitlines()) == 16
