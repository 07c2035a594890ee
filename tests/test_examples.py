import ast
import importlib
import runpy
import sys
from pathlib import Path

import minari
import numpy as np
import pytest
import torch

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run an example in an empty folder, and return its variables."""

    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return run


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_uses_public_names_only(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            inner = {n.name for n in node.names if n.name.startswith("drunkard") and "." in n.name}
            assert inner <= {"drunkard_env.open_spiel"}
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("drunkard"):
            assert "." not in node.module
            public = importlib.import_module(node.module).__all__
            assert {each.name for each in node.names} <= set(public)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")


def test_value_iteration_finds_the_optimum(run, capsys):
    run("value_iteration.py")
    assert capsys.readouterr().out.count("25.934%") == 2


def test_q_learning_closes_in_on_it(run, tmp_path):
    rates = list(run("q_learning.py", 15_000)["curve"].values())
    assert rates[0] > 0.46
    assert rates[-1] < 0.39
    assert (tmp_path / "q_learning.png").read_bytes().startswith(b"\x89PNG")


def test_cfr_solves_the_tiny_deck_and_evaluate_agrees_with_the_exact_value(run):
    pytest.importorskip("pyspiel")
    found = run("cfr.py", 10)
    assert found["points"]["CFR+"] < 1 < 10 < found["points"]["counter"] < found["points"]["low"]
    low, high = found["played"].interval
    assert low < found["exact"] < high < 0.5  # So the fair rate would not have passed.


def test_ppo_learns_to_beat_random_play(run):
    threads = torch.get_num_threads()
    result = run("ppo.py", 8)["result"]
    torch.set_num_threads(threads)
    assert result.verdict == "better"
    assert result.loser_rate < 0.35  # Untrained play already gets to about 45%.


def test_reinforce_gets_past_low_on_the_easy_env(run):
    learned = run("reinforce.py", 30_000)["comparison"]
    assert learned.verdict == "better"  # Than heuristic, which is well ahead of low.


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_recorded_games_open_in_minari_and_play_the_same_again(run, monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "")  # So that the example's is undone.
    run("record_minari.py", 2, "data")
    assert list((tmp_path / "data").rglob("*.hdf5"))
    dataset = minari.load_dataset("drunkard/search-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 2
    for seed, episode in enumerate(dataset):
        first, _ = env.reset(seed=seed)
        assert env.unwrapped.ask("search") == episode.actions[0]
        observations, rewards, ends, *_ = zip(*map(env.step, episode.actions), strict=True)
        np.testing.assert_array_equal(episode.observations, [first, *observations])
        assert (list(episode.rewards), list(episode.terminations)) == (list(rewards), list(ends))
        assert ends[-1]
