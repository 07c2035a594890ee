import json
import subprocess
import sys

import numpy as np
import pytest

from drunkard_agents import make_agent
from drunkard_env import Rules, simulate
from drunkard_env.players import bind
from drunkard_env.policies.resolving import resolve
from drunkard_training import evaluate
from drunkard_training.evaluation.matches import dealt_batch
from drunkard_training.evaluation.seeds import stream
from tests.games import rules_of


def test_every_game_is_played_to_its_end_whatever_the_threads():
    one, many = (
        evaluate(make_agent("random"), rules_of("reorder"), 10_001, threads=n) for n in (1, 3)
    )
    assert one == many
    assert (one.games, one.verdict) == (10_001, "inconclusive")
    assert one.mean_tricks == pytest.approx(168.2, abs=5)


def test_seats_rotate_so_an_unfair_seat_does_not_show():
    rules = rules_of("classic", put_back="seat_order", players=3, ranks=3, max_tricks=100)
    assert np.abs(simulate(rules, 60_000).loser_share.mean(axis=0) - 1 / 3).max() > 0.01
    assert evaluate(make_agent("random"), rules, 60_000).loser_rate == pytest.approx(
        1 / 3, abs=0.006
    )


def test_a_deal_can_be_played_from_every_seat():
    players = [bind(resolve("low"), Rules()), None]
    games = dealt_batch(Rules(), players, 0, np.arange(4), every_seat=True).records
    assert games["learner"].tolist() == [0, 1, 0, 1]
    assert [(games["deck"][0] == deck).all() for deck in games["deck"]] == [
        True,
        True,
        False,
        False,
    ]


def test_streams_of_nearby_seeds_and_other_purposes_lie_far_apart():
    starts = sorted(
        stream(seed, purpose) for seed in range(50) for purpose in ("training", "evaluation")
    )
    assert np.diff(starts).min() > 2**32


def test_evaluate_prints_a_sentence_or_json(drunkard):
    flags = "high", "--games", "3e3", "--rule", "variant=reorder"
    result = json.loads(drunkard("evaluate", *flags, "--json"))
    assert (result["verdict"], result["games"], result["fair_rate"], result["unfinished"]) == (
        "worse",
        3000,
        0.5,
        0,
    )
    assert result["interval"][0] < result["loser_rate"] < result["interval"][1]
    assert f"loser rate of {result['loser_rate']:.2%}" in drunkard("evaluate", *flags)


def test_a_cheat_is_always_called_one(drunkard):
    assert "clairvoyant (cheats)" in drunkard(
        "evaluate", "clairvoyant", "--games", 2, "--budget", 50
    )


def test_simulate_and_solve(drunkard):
    rules = "--rule", "ranks=2", "--rule", "Reorder=OFF"
    solved, played = (
        json.loads(drunkard(*command, *rules, "--json"))
        for command in (["solve"], ["simulate", "--games", 50_000])
    )
    assert played["mean_tricks"] == pytest.approx(solved["random_mean_tricks"], abs=0.05)
    assert f"{solved['optimal_loser_rate']:.4%}" in drunkard("solve", *rules)
    assert "Tricks: mean" in drunkard("simulate", "--games", 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate nobody", "neither a policy file"),
        ("evaluate no_such_module:agent", "ModuleNotFoundError"),
        ("evaluate low --games 0", "games must be"),
        ("evaluate low --games many", "not 'many'"),
        ("evaluate low --seed -1", "seed must be"),
        ("evaluate low --rule players", "KEY=VALUE"),
        ("evaluate self_play --rule ranks=5", "self_play"),
        ("simulate --rule players=5", "from 2 to 4, not 5"),
        ("solve", "states"),
        ("replay missing.json", "missing.json: No such file"),
    ],
)
def test_bad_input_is_one_clear_error(drunkard, arguments, message):
    assert message in drunkard(*arguments.split(), fails=True)


@pytest.mark.parametrize(
    "command", ["train", "benchmark", "evaluate", "compare", "simulate", "solve", "play", "replay"]
)
def test_each_commands_help_has_an_example(drunkard, command):
    assert f"Example: drunkard {command}" in drunkard(command, "--help")


def test_help_and_version_load_nothing_heavy():
    code = """
import atexit, sys
from drunkard_training.cli.app import main
atexit.register(lambda: print({"numpy", "numba", "torch", "pydantic"} & set(sys.modules)))
main(["--version"])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split()[::2] == [
        "drunkard-env",
        "set()",
    ]
