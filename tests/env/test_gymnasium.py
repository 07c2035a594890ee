import copy
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from drunkard_agents import make_agent
from drunkard_env import Event, Game
from drunkard_training import DrunkardVecEnv
from tests.games import ACE, EIGHT, KING, MODES, NINE, SEVEN, SIX, TEN, rules_of

RULE_SETS = list(
    itertools.product((2, 3, 4), MODES, ("face_down", "face_up"), ("off", "trick", "deck"))
)


def finish(env, action=0):
    steps = [env.step(action)]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(action))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("players", "mode", "tie_break", "reorder"), RULE_SETS)
def test_the_checkers_pass_without_a_warning(players, mode, tie_break, reorder):
    env = gym.make("Drunkard-v0", players=players, mode=mode, tie_break=tie_break, reorder=reorder)
    check_env(env.unwrapped)
    check_sb3_env(env.unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arguments", [{"view": "table"}, {"view": "open", "history": True}])
@pytest.mark.parametrize("name", ["Drunkard-v0", "DrunkardClassic-v0"])
def test_the_checker_passes_in_the_other_views(name, arguments):
    check_env(gym.make(name, **arguments).unwrapped)


@pytest.mark.parametrize(("players", "mode"), list(itertools.product((2, 3, 4), MODES)))
def test_the_rewards_sign_for_every_seat(players, mode):
    for seat, loser in itertools.product(range(players), repeat=2):
        if mode == "last_with_cards":
            hands = [[ACE] if place == loser else [SEVEN + place] for place in range(players)]
        else:
            hands = [[SEVEN] if place == loser else [EIGHT + place] * 2 for place in range(players)]
        env = gym.make("Drunkard-v0", players=players, mode=mode, seat=seat)
        env.reset(options={"hands": hands})
        ((_, reward, terminated, truncated, info),) = finish(env)
        assert (reward, terminated, truncated) == (
            -1 if seat == loser else 1 / (players - 1),
            True,
            False,
        )
        assert info["loser_share"] == (seat == loser)


def test_an_unfinished_game_is_terminated_with_its_share():
    env = gym.make("Drunkard-v0", players=3, max_tricks=1)
    env.reset(options={"hands": [[ACE, ACE], [SEVEN, SEVEN], [EIGHT]]})
    assert finish(env)[-1][1:4] == (-0.25, True, False)


def test_sb3_adds_no_value_estimate_to_the_reward_of_an_unfinished_game():
    envs = DrunkardVecEnv(4, players=3, max_tricks=3)
    model = PPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0)
    model.policy.value_net.bias.data += 0.7
    assert set(model.learn(64).rollout_buffer.rewards.flat) == {0}
    assert model.rollout_buffer.episode_starts[1:].any()


@pytest.mark.parametrize("name", ["Drunkard-v0", "DrunkardClassic-v0"])
def test_every_info_has_the_same_keys_and_numpy_types(name):
    env = gym.make(name, mode="first_out", ranks=4)
    infos = [env.reset(seed=0)[1], *(step[4] for step in finish(env))]
    types = {"action_mask": "int8", "seat": "int64", "tricks": "int64", "loser_share": "float64"}
    for info in infos:
        assert {name: value.dtype.name for name, value in info.items()} == types
    assert not any(info["loser_share"] for info in infos[:-1])
    assert infos[-1]["loser_share"] == env.unwrapped.game().loser_share[infos[-1]["seat"]]


def test_the_spec_has_a_step_limit_that_no_episode_passes():
    env = gym.make("Drunkard-v0", variant="deck", max_tricks=1)
    env.reset(seed=0)
    assert 10 < len(finish(env)) < env.spec.max_episode_steps == 72
    assert gym.make("Drunkard-v0", max_episode_steps=5).spec.max_episode_steps == 5


def test_going_out_safely_ends_the_episode_there():
    env = gym.make("Drunkard-v0", players=3)
    env.reset(seed=0, options={"hands": [[SEVEN], [KING, SIX, TEN, NINE], [TEN, ACE, NINE, EIGHT]]})
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated) == (0.5, True)
    assert info["tricks"] <= 2


def test_a_game_with_no_decision_is_one_step_with_the_true_result():
    env = gym.make("DrunkardClassic-v0", seat=1)
    for seed in range(20):
        assert env.reset(seed=seed)[1]["action_mask"].all()
        assert env.step(seed % 9)[1:3] == (
            1 - 2 * Game(rules_of("classic"), seed).loser_share[1],
            True,
        )


@pytest.mark.parametrize(
    ("action", "picked"), [(0, SEVEN), (1, SEVEN), (4, SEVEN), (5, KING), (8, KING)]
)
def test_an_action_means_the_nearest_rank_on_offer(action, picked):
    env = gym.make("Drunkard-v0", history=True)
    _, info = env.reset(options={"hands": [[KING, SIX], [SEVEN, SIX, ACE]]})
    assert np.flatnonzero(info["action_mask"]).tolist() == [SEVEN, KING]
    assert (env.unwrapped.action_masks() == info["action_mask"]).all()
    assert env.step(action)[4]["events"][0].tolist() == [Event.PUT, 0, picked]


def test_the_seat_is_drawn_for_each_episode():
    env = gym.make("Drunkard-v0", players=3)
    env.reset(seed=0)
    assert np.bincount([env.reset()[1]["seat"] for _ in range(600)]) == pytest.approx(
        [200] * 3, abs=40
    )


def test_each_seat_can_have_its_own_opponent():
    env = gym.make(
        "Drunkard-v0",
        players=3,
        seat=2,
        opponent=[make_agent("high"), make_agent("low")],
        history=True,
    )
    events = env.reset(
        options={"hands": [[NINE, SEVEN, KING], [NINE, SEVEN, KING], [SIX, TEN, TEN, SIX]]}
    )[1]["events"]
    turned = events[events[:, 0] == Event.FACE_UP][:3, 1:].tolist()
    assert turned == [[1, KING], [2, SEVEN], [0, TEN]]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("opponent", [None, "counter"])
def test_a_copy_made_mid_game_plays_on_identically(clone, opponent):
    env = gym.make(
        "Drunkard-v0", opponent=opponent and make_agent(opponent), history=bool(opponent)
    )
    env.reset(seed=3)
    for action in range(5):
        env.step(action)
    twin = clone(env)
    assert data_equivalence(finish(env, 4), finish(twin, 4), exact=True)
    assert data_equivalence(env.reset(), twin.reset(), exact=True)
    assert data_equivalence(finish(env, 2), finish(twin, 2), exact=True)


def test_history_changes_nothing_else():
    plain, told = (
        gym.make("Drunkard-v0", players=4),
        gym.make("Drunkard-v0", players=4, history=True),
    )
    for seed in range(10):
        plain.reset(seed=seed)
        told.reset(seed=seed)
        assert data_equivalence(
            [step[:4] for step in finish(plain)], [step[:4] for step in finish(told)], exact=True
        )


def test_history_holds_a_game_longer_than_the_log():
    env = gym.make(
        "DrunkardClassic-v0", put_back="winner_first", history=True, suits=1, six_beats_ace=False
    )
    _, info = env.reset(options={"hands": [[0, 3], [4, 1, 2]]})
    assert (info["events"][:, 0] == Event.TAKE).sum() == info["tricks"] == 10_000


def test_a_refused_reset_leaves_the_episode_and_its_game_as_they_were():
    env = gym.make("Drunkard-v0").unwrapped
    env.reset(seed=0)
    for action in range(5):
        env.step(action)
    before = repr(env.game())
    with pytest.raises(ValueError, match="must have 2 hands"):
        env.reset(seed=1, options={"hands": [[ACE]]})
    assert repr(env.game()) == before
