import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from drunkard_agents.strategies.simple import Low
from tests.games import ACE, KING, SEVEN, part, rules_of


def test_threads_change_nothing():
    runs = []
    for threads in (1, 3):
        envs = gym.make_vec("Drunkard-v0", 4096, threads=threads)
        envs.reset(seed=0)
        runs.append([envs.step(np.full(4096, step % 9)) for step in range(40)][-1])
    assert data_equivalence(*runs, exact=True)


def test_given_hands_replace_one_deal_of_every_game():
    envs = gym.make_vec("Drunkard-v0", 3)
    _, info = envs.reset(seed=[5, 6, 7], options={"hands": [[ACE], [SEVEN]]})
    assert info["seat"].tolist() == [0, 0, 0]
    assert envs.step([KING] * 3)[1].tolist() == [-1] * 3
    assert (part(envs.step([0] * 3)[0], envs.rules, "deck_sizes") > 0.2).all()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"variant": "tie"},
        {"variant": "deck"},
        {"variant": "reorder", "players": 3},
        {"players": 4, "face_down_cards": 2},
    ],
)
def test_the_probabilities_are_calibrated(options):
    rules = rules_of(**options)
    honest, cheat = (
        gym.make_vec("Drunkard-v0", 2048, rules=rules, view=view) for view in ("memory", "open")
    )
    honest.reset(seed=0)
    cheat.reset(seed=0)
    given, came, counts = np.zeros((3, 11))
    for actions in np.random.default_rng(0).integers(9, size=(120, 2048)):
        chances, truth = (part(envs.step(actions)[0], rules, "meets") for envs in (honest, cheat))
        lined_up = truth.sum(axis=-1) > 0
        assert np.abs(chances.sum(axis=-1) - lined_up).max() < 1e-4
        chances, truth = chances[lined_up].ravel(), truth[lined_up].ravel()
        tenths = np.rint(10 * chances).astype(int)
        for total, weights in ((given, chances), (came, truth), (counts, None)):
            total += np.bincount(tenths, weights, 11)
    enough = counts > 5000
    assert enough[[0, 1, 2, 3]].all()
    assert came[enough] / counts[enough] == pytest.approx(given[enough] / counts[enough], abs=0.025)


@pytest.mark.parametrize("players", [2, 3])
def test_envs_that_are_given_equal_names_share_one_opponent(players, monkeypatch):
    bound = []
    bind = Low.bind
    monkeypatch.setattr(Low, "bind", lambda agent, rules: bound.append(agent) or bind(agent, rules))
    names = np.full((50, players - 1), "low").tolist()  # Each is a str object of its own.
    gym.make_vec("Drunkard-v0", 50, players=players).set_attr("opponent", names)
    assert len(bound) == players - 1
