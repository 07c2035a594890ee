"""A `Mix` draws one of its members for each game."""

import gymnasium as gym
import numpy as np
import pytest

from drunkard_env import Game, Rules
from drunkard_env.agent import Mix
from drunkard_training import evaluate

RULES = Rules(ranks=5, suits=2, mode="first_out", max_tricks=100)
"""Two agents that never draw lots can go round in circles."""


def test_a_mix_as_the_agent_hands_the_view_to_its_members():
    def by_view(seen):
        return 0 if len(seen) == 111 else 8

    mixed = evaluate(Mix([by_view, by_view]), games=20, view="events")
    assert (mixed, mixed.view) == (evaluate("high", games=20), "events")


def test_a_mix_draws_an_opponent_for_each_game_by_its_weight():
    def against(opponent):
        return evaluate("heuristic", RULES, 2000, opponent=opponent).outcomes.tricks

    def lowest(seen):
        return 0

    lowest.view = "table"
    low, high = against("low"), against("high")
    for mix, share in (
        (Mix(["low", "high"]), 1 / 2),
        (Mix([lowest, "high"], [3, 1]), 3 / 4),
        (Mix([Mix(["low", "high"]), "high"]), 1 / 4),
        (Mix(["low", "high"], [0, 2]), 0),
    ):
        mixed = against(mix)
        assert ((mixed == low) | (mixed == high)).all()
        assert (mixed == low)[low != high].mean() == pytest.approx(share, abs=0.04)
    assert Game(seed=0).ask(Mix(["high"])) == Game(seed=0).ask("high")
    assert gym.make("Drunkard-v0", opponent=Mix(["low", None])).reset(seed=0)


def test_a_member_of_a_mix_gets_game_seeds_that_did_not_draw_it():
    class Noting:
        view = "table"

        def bind(self, rules):
            return lambda decisions: [bits.add(seed % 2) or 0 for seed in decisions.game_seeds]

    bits = set()
    evaluate("low", RULES, 40, opponent=Mix([Noting(), "low"]))
    assert bits == {0, 1}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: evaluate("low", opponent=["low", "high"]), "Mix"),
        (lambda: gym.make("Drunkard-v0", players=3, opponent=[["low", "high"], None]), "Mix"),
        (lambda: evaluate(Mix(["low"]), wrappers=[gym.Wrapper]), "a Mix takes no wrappers"),
        (lambda: Mix([]), "one agent or more"),
        (lambda: Mix("low"), "takes a list"),
        (lambda: Mix(["low"], [1, 2]), "weights must be 1 numbers"),
        (lambda: Mix(["low", "high"], [1, -1]), "none below 0"),
        (lambda: Mix(["low", "high"], [1, np.nan]), "weights must be"),
    ],
)
def test_a_bad_mix(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
