import itertools

import pytest
from pettingzoo.test import api_test, seed_test

from drunkard_env import Game, Rules
from drunkard_env.pettingzoo import env as aec_env
from drunkard_env.rules import VARIANTS
from tests.games import ACE, EIGHT, MODES, SEVEN


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("players", "variant", "mode"), list(itertools.product((2, 3, 4), VARIANTS, MODES))
)
def test_pettingzoos_own_tests_pass(players, variant, mode):
    def make():
        return aec_env(players=players, variant=variant, mode=mode)

    api_test(make(), num_cycles=200)
    seed_test(make, num_cycles=50)


def play(env):
    ends = {}
    for agent in env.agent_iter():
        _, reward, terminated, truncated, _ = env.last()
        if terminated or truncated:
            ends[agent] = reward, terminated, env.unwrapped._game.over
        env.step(None if terminated or truncated else 0)
    return ends


def test_it_plays_the_game_of_its_seed_and_players_leave_as_they_go_out():
    env, game = aec_env(players=4), Game(Rules(players=4), seed=2)
    env.reset(seed=2)
    while not game.over:
        game.choose(min(game.offer))
    ends = play(env)
    assert [ends[f"player_{seat}"][0] for seat in range(4)] == [
        (1 - 4 * share) / 3 for share in game.loser_share
    ]
    assert [over for *_, over in ends.values()] == [False, False, True, True]


def test_an_unfinished_game_truncates_those_still_in():
    env = aec_env(players=3, max_tricks=1)
    env.reset(options={"hands": [[ACE, ACE], [SEVEN, SEVEN], [EIGHT]]})
    assert [end[:2] for end in play(env).values()] == [(-0.25, False), (-0.25, False), (0.5, True)]
