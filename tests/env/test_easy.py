"""`DrunkardEasy-v0`, and its two ingredients: the `forecast` view and the shaped rewards."""

import hashlib
import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from stable_baselines3.common.env_checker import check_env as check_sb3_env

from drunkard_agents.trained.inputs import RankInputs
from drunkard_env import Game, observation_layout
from drunkard_env._engine.counting.forecast import TERMS
from drunkard_env._engine.counting.projection import CARDS_GAINED, VALUE_GAINED
from drunkard_env._engine.counting.values import card_values
from drunkard_env.layout import FORECAST_TERMS
from tests.games import any_rules, positions, seeds


def parts_of(observation, rules, view="forecast"):
    layout = observation_layout(rules, view)
    return {name: observation[part.slice].reshape(part.shape) for name, part in layout.items()}


def plain_share(observation, rules):
    """From the `memory` view."""
    seen = parts_of(observation, rules, "memory")
    held = seen["decks"] @ card_values(rules) / rules.ranks
    claim = 1 if seen["decision"][1] else 1 / rules.players
    return held[0] + claim * (1 - held.sum())


def episode(env, seed, **reset):
    """Its observations, the first included, and its rewards."""
    observations = [env.reset(seed=seed, **reset)[0]]
    rewards = []
    terminated = False
    while not terminated:
        observation, reward, terminated, _, _ = env.step(len(rewards) ** 2 % env.action_space.n)
        observations.append(observation)
        rewards.append(reward)
    return np.array(observations), np.array(rewards)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["DrunkardEasy-v0", "DrunkardMemory-v0"])
def test_the_checkers_pass(name):
    check_env(gym.make(name).unwrapped, skip_render_check=True)
    check_sb3_env(gym.make(name))


@pytest.mark.bounds
@settings(max_examples=60)
@given(any_rules(), seeds)
def test_the_view_sums_up_what_a_forecast_network_is_given(rules, seed):
    inputs = RankInputs(rules, "full_memory")
    # The counter's chances to win and to tie, its captures, its staked edge, and the two gains.
    columns = [0, 1, 4, 6, len(TERMS) + VALUE_GAINED, len(TERMS) + CARDS_GAINED]
    sign = 1 if rules.mode == "first_out" else -1
    for game in itertools.islice(positions(rules, seed), 0, 60, 6):
        seat = game.to_move
        observation = game.observe(seat, "forecast")
        seen = parts_of(observation, rules)
        table = game.observe(seat, "table")
        assert (observation[: len(table)] == table).all()

        _, rows, (gain,) = inputs(game.observe(seat, "full_memory")[None])
        spread = np.pad((rows[-1] - rows[0])[inputs.terms_at :] * sign, (0, 100))[columns]
        assert seen["more_with_highest"] == pytest.approx(spread.clip(0, 1), abs=1e-4)
        assert seen["more_with_lowest"] == pytest.approx((-spread).clip(0, 1), abs=1e-4)
        share = plain_share(game.observe(seat), rules)
        assert seen["share"][0] == pytest.approx(share.clip(0, 1), abs=1e-5)
        ahead = share + gain / rules.cards
        assert seen["share_ahead"][0] == pytest.approx(ahead.clip(0, 1), abs=1e-5)
        assert (game.resample(seat, 1).observe(seat, "forecast") == observation).all()


def test_at_a_tie_the_ace_takes_the_pot_more_often_than_the_seven():
    game = Game(hands=[["9♠", "A♠", "7♠"], ["9♥", "10♥", "J♥"]])
    seen = parts_of(game.observe(0, "forecast"), game.rules)
    term = FORECAST_TERMS.index("at a tie choice: the chance of taking the pot")
    assert (seen["more_with_highest"][term], seen["more_with_lowest"][term]) == (1, 0)


@pytest.mark.bounds
@settings(max_examples=40)
@given(any_rules(max_tricks=80).filter(lambda rules: rules.cards % rules.players == 0), seeds)
def test_it_is_the_same_game_and_each_ingredient_works_alone(rules, seed):
    def played(name="Drunkard-v0", **arguments):
        return episode(gym.make(name, rules=rules, **arguments), seed)

    memories, results = played()
    forecasts, rewards = played("DrunkardEasy-v0")
    assert forecasts.min() >= 0
    assert forecasts.max() <= 1
    np.testing.assert_equal(played(view="forecast"), (forecasts, results))
    np.testing.assert_equal(played(reward="look_ahead"), (memories, rewards))

    weight = 20 if rules.mode == "first_out" else -20
    ahead = [parts_of(each, rules)["share_ahead"][0] for each in forecasts]
    assert rewards == pytest.approx(results + weight * np.diff(ahead), abs=1e-4)
    shares = [plain_share(each, rules) for each in memories]
    _, by_share = played(view="table", reward="share")
    assert by_share == pytest.approx(results + weight * np.diff(shares), abs=1e-4)


def test_a_deal_is_no_progress_however_the_last_episode_ended():
    hands = {"hands": [["K♠", "9♠", "A♠", "7♠"], ["8♥", "9♥", "10♥", "J♥", "Q♥"]]}
    env = gym.make("DrunkardEasy-v0")
    for reset in ({}, {"options": hands}):
        env.reset(seed=3)
        env.step(0)
        fresh = episode(gym.make("DrunkardEasy-v0"), 5, **reset)
        np.testing.assert_equal(episode(env, 5, **reset), fresh)


def test_every_seat_gets_its_own_forecast_against_a_function():
    shown = []

    def opponent(observation):
        shown.append(observation)
        return 0

    env = gym.make("DrunkardEasy-v0", opponent=opponent, seat=0, max_tricks=40)
    observations, _ = episode(env, 2)
    game = Game(env.unwrapped.rules, seed=2)
    expected = [[], []]
    steps = itertools.count()
    while not game.over:
        expected[game.to_move].append(game.observe(game.to_move, "forecast"))
        wish = next(steps) ** 2 % 9 if game.to_move == 0 else 0
        game.choose(min(sorted(game.offer), key=lambda rank: abs(rank - wish)))
    np.testing.assert_equal([observations[:-1], np.array(shown)], list(map(np.array, expected)))


def test_threads_change_nothing():
    runs = []
    for threads in (1, 2):
        envs = gym.make_vec("DrunkardEasy-v0", 2100, threads=threads)
        envs.reset(seed=0)
        runs.append(envs.step(np.zeros(2100, int))[:2])
    np.testing.assert_equal(*runs)


def test_an_unknown_reward_is_refused():
    with pytest.raises(ValueError, match=r"reward must be .*look_ahead"):
        gym.make("Drunkard-v0", reward="lookahead")


@pytest.mark.parametrize(
    ("name", "digest"),
    [("DrunkardEasy-v0", "9156b0a426cd1447"), ("DrunkardMemory-v0", "e283c7afbaf97922")],
)
def test_a_seed_still_gives_the_released_episode(name, digest):
    """A difference here takes a new env version."""
    observations, rewards = episode(gym.make(name, max_tricks=60), seed=7)
    hundredths = np.rint(100 * np.append(observations, rewards).astype(np.float64)).astype("<i8")
    assert hashlib.sha256(hundredths.tobytes()).hexdigest()[:16] == digest


def test_a_threshold_is_the_mean_return_at_a_loser_rate():
    """On the easy env, a return is eleven times the result, give or take the luck of the deal."""
    envs = gym.make_vec("DrunkardEasy-v0", 300)
    envs.reset(seed=0)
    returns = np.zeros(300)
    losses = np.zeros(300)
    running = np.ones(300, bool)
    while running.any():
        _, rewards, terminated, _, info = envs.step(np.zeros(300, int))
        returns += rewards * running
        losses += info["loser_share"] * running
        running &= ~terminated
    assert returns.mean() == pytest.approx(11 * (1 - 2 * losses.mean()), abs=0.6)
    thresholds = [gym.spec(name).reward_threshold for name in ("Drunkard-v0", "DrunkardEasy-v0")]
    assert thresholds == pytest.approx([1 - 2 * 0.075, 11 * (1 - 2 * 0.075)])
