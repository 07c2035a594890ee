"""A model of `DrunkardEasy-v0` needs nothing extra, wherever it is given."""

import gymnasium as gym
import pytest
import torch
from stable_baselines3 import PPO

from drunkard_env import Rules
from drunkard_training import compare, evaluate, review

GAMES = 12


@pytest.fixture(scope="module")
def model():
    model = PPO("MlpPolicy", gym.make("DrunkardEasy-v0"), n_steps=64, seed=0).learn(64)
    with torch.no_grad():  # So that its picks follow what it sees, as a trained model's do.
        model.policy.action_net.weight.normal_()
    return model


@pytest.fixture(scope="module")
def by_hand(model):
    """The same policy, for a plain loop."""

    def policy(observation):
        return int(model.predict(observation, deterministic=True)[0])

    policy.view = "forecast"
    return policy


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("easy") / "model.zip"
    model.save(path)
    return path


def lengths(result):
    """One other pick would change the length of a game."""
    return result.outcomes.tricks.tolist()


def test_evaluate_and_compare_play_it_and_its_zip_as_a_loop_does(model, saved, by_hand):
    expected = lengths(evaluate(by_hand, games=GAMES))
    assert expected != lengths(evaluate("low", games=GAMES))
    assert lengths(evaluate(model, games=GAMES)) == expected
    assert lengths(evaluate(saved, games=GAMES)) == expected
    for row in compare(model, saved, games=GAMES).rows:
        assert lengths(row.result) == expected


def test_so_does_an_opponent(model, saved, by_hand):
    expected = lengths(evaluate("low", games=GAMES, opponent=by_hand))
    for opponent in (model, saved):
        assert lengths(evaluate("low", games=GAMES, opponent=opponent)) == expected


def test_and_a_review(model, by_hand):
    reviewed = review(model, games=20)
    assert lengths(reviewed.result)[:GAMES] == lengths(evaluate(by_hand, games=GAMES))
    assert reviewed.by_decision


def test_a_model_of_the_memory_env_brings_its_rules_and_its_view():
    result = evaluate(PPO("MlpPolicy", gym.make("DrunkardMemory-v0")), games=2)
    assert (result.rules, result.view) == (Rules(tie_choice=False), "events")
