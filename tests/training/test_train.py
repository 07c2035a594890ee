import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO

from drunkard_agents import make_agent
from drunkard_env import Rules
from drunkard_training import evaluate, train
from drunkard_training.learning import checkpoints
from drunkard_training.learning.models import build_model
from drunkard_training.learning.vec_env import DrunkardVecEnv
from drunkard_training.seeds import stream
from drunkard_training.settings.training import TrainingConfig
from tests.training.runs import ROOT, TRAIN, read, settings, tiny


def test_a_real_run_beats_random_play(tmp_path):
    flags = [
        "--config",
        "quick.yaml",
        "--out",
        tmp_path,
        *settings(steps="1e5", evaluation_games=2000),
    ]
    printed = subprocess.check_output([*TRAIN, *flags], cwd=ROOT, text=True)
    result = read(tmp_path / "result.json")
    assert (result["verdict"], result["games"], result["fair_rate"]) == ("better", 2000, 0.5)
    assert result["loser_rate"] < 0.25
    assert printed.endswith("over 2,000 games. Verdict: better than random play.\n")
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        *("config.yaml", "run.json", "curve.csv", "curve.png", "tensorboard"),
        *("checkpoints", "policy.npz", "model.zip", "result.json"),
    }
    assert "torch" in read(tmp_path / "run.json")["versions"]


# On loading a DQN, SB3 takes the n-step buffer that it chose itself for a custom one.
@pytest.mark.filterwarnings("ignore:`n_steps=3` is ignored")
@pytest.mark.parametrize(
    ("config", "algorithm"),
    [("ppo", PPO), ("maskable_ppo", MaskablePPO), ("a2c", A2C), ("dqn", DQN)],
)
def test_each_algorithm_learns_and_its_policy_picks_as_the_model_does(drunkard, config, algorithm):
    sizes = {"learning_starts": 2000, "target_update_interval": 4000} if config == "dqn" else {}
    drunkard(
        "train",
        "--config",
        config,
        *settings(steps="1e5", envs=128, evaluation_games=1000, **sizes),
    )
    assert read(f"runs/{config}/result.json")["verdict"] == "better"
    envs = gym.make_vec("Drunkard-v0", 2000)
    envs.reset(seed=0)
    observations, *_, info = [envs.step(np.full(2000, step % 9)) for step in range(30)][-1]
    masks = {"action_masks": info["action_mask"]} if config == "maskable_ppo" else {}
    expected = algorithm.load(f"runs/{config}/model.zip").predict(
        observations, deterministic=True, **masks
    )[0]
    assert (make_agent(f"runs/{config}").pick(observations, info["action_mask"]) == expected).all()


def test_the_same_seed_gives_the_same_run_in_a_new_folder(drunkard):
    for seed in (0, 0, 1):
        drunkard("train", *tiny(seed=seed))
    first, again, other = (
        [
            Path("runs", run, name).read_bytes()
            for name in ("policy.npz", "result.json", "curve.csv")
        ]
        for run in ("ppo", "ppo-2", "ppo-3")
    )
    assert first == again
    assert first[0] != other[0]


def test_evaluate_takes_a_runs_rules_and_repeats_its_result(drunkard):
    printed = drunkard("train", "--out", "run", *tiny(rules__players=3))
    again = drunkard("evaluate", "run", "--games", 200)
    assert again.partition(" has ")[2] == printed.partition(" has ")[2]
    assert "SB3 model" in drunkard("evaluate", "run/model.zip", fails=True)


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_run_resumes_to_the_same_total_on_new_deals(drunkard, monkeypatch, how):
    flags = tiny(steps=20_480, checkpoint_seconds=0, opponent="[self, random]", snapshot_steps=2048)
    with subprocess.Popen(
        [*TRAIN, "--out", "run", *flags], stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None and not any(Path("run/checkpoints").glob("00000000[3-9]*.npz")):
            time.sleep(0.002)
        run.send_signal(getattr(signal, how))
        assert "Traceback" not in run.communicate()[1]
    assert not Path("run/result.json").exists()
    stopped_at = checkpoints.last_checkpoint(Path("run/checkpoints")).steps
    assert stopped_at >= 3000

    seeds, seed = [], DrunkardVecEnv.seed
    monkeypatch.setattr(
        DrunkardVecEnv, "seed", lambda env, value: seeds.append(value) or seed(env, value)
    )
    monkeypatch.setattr("torch.load", lambda *_, **__: pytest.fail("resuming must not unpickle"))
    drunkard("train", "--out", "run", "--resume")
    assert read("run/result.json")["steps"] == 20_480
    assert seeds[-1] == stream(0, "training", stopped_at) != stream(0, "training", 0)
    steps = np.loadtxt("run/curve.csv", delimiter=",", skiprows=1)[:, 0]
    assert (np.diff(steps) > 0).all()


@pytest.mark.parametrize("config", ["ppo", "dqn"])
def test_after_a_full_disk_it_resumes_from_the_last_whole_checkpoint(drunkard, monkeypatch, config):
    flags = (
        "train",
        "--config",
        config,
        "--out",
        "run",
        *tiny(checkpoint_seconds=0, learning_starts=0, n_steps=3, steps=1920),
    )
    writes = iter(range(100))

    def fill_up(_):
        if next(writes) > 16:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", fill_up)
        assert "No space left" in drunkard(*flags, fails=True)
    assert not list(Path("run").rglob("*.part"))
    older, newest = sorted(Path("run/checkpoints").iterdir())
    newest.write_bytes(newest.read_bytes()[:999])
    state = checkpoints.last_checkpoint(newest.parent)
    assert state.steps == int(older.stem)
    drunkard(*flags, "--resume")
    resumed = checkpoints.last_checkpoint(newest.parent)
    assert resumed.steps == read("run/result.json")["steps"] == 1920
    assert resumed.model["optimizer/0/step"] > state.model["optimizer/0/step"] > 0


def test_self_play_replaces_its_snapshots(drunkard):
    drunkard(
        "train",
        "--out",
        "run",
        *tiny(opponent="self", anneal=False, snapshots=3, snapshot_steps=512),
    )
    snapshots = checkpoints.last_checkpoint(Path("run/checkpoints")).snapshots
    assert len({network.weights[0].tobytes() for network in snapshots}) == 3


def test_a_best_response_reports_a_lower_bound(drunkard):
    printed = drunkard("train", "--out", "run", *tiny(opponent="[high, counter]", steps=30_000))
    high, counter = read("run/result.json")["opponents"].values()
    assert high["exploited_by_at_least"] == 0.5 - high["interval"][1] > 0
    assert counter["exploited_by_at_least"] == 0
    assert "high can be exploited by at least" in printed


def test_train_takes_options_as_keywords_and_returns_the_run(tmp_path):
    options = {"steps": 2e3, "envs": 32, "layers": (8,), "evaluation_games": 200}
    options |= {"rules": Rules(players=3), "opponent": [make_agent("low"), "random"]}
    run = train("quick", "seed=4", out=tmp_path, **options)
    assert run.folder == tmp_path
    assert run.result == evaluate(run.agent, Rules(players=3), games=200, seed=4)
    assert "Against Low (Python object 1), the policy has" in str(run)
    assert train("quick", out=tmp_path, resume=True, seed=4, **options).result == run.result
    with pytest.raises(ValueError, match=r"with keywords.*Did you mean 'rules\.players'"):
        train(players=3)


def test_the_only_update_of_an_annealed_run_has_the_whole_learning_rate(drunkard):
    for anneal in (True, False):
        drunkard("train", "--out", f"run-{anneal}", *tiny(steps=500, anneal=anneal))
    annealed, constant = (make_agent(f"run-{anneal}").weights[0] for anneal in (True, False))
    assert annealed == pytest.approx(constant, abs=1e-6)


@pytest.mark.parametrize(("steps_done", "asked"), [(0, 0), (640, 10)])
def test_a_resumed_dqn_refills_its_buffer_by_its_policy(steps_done, asked, monkeypatch):
    config = TrainingConfig(algorithm="dqn", envs=32, learning_starts=320, buffer_size=1000)
    model, calls = build_model(config, DrunkardVecEnv(32), steps_done), []
    monkeypatch.setattr(
        model, "predict", lambda *_, **__: calls.append(1) or (np.zeros(32, int), 0)
    )
    monkeypatch.setattr(model, "train", lambda **_: pytest.fail("the buffer is not full yet"))
    model.learn(320, reset_num_timesteps=False, log_interval=None)
    assert len(calls) == asked
