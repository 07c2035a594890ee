import errno
import os
import shutil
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
from drunkard_training.learning import checkpoints
from drunkard_training.learning.folder import hold
from drunkard_training.learning.vec_env import DrunkardVecEnv
from drunkard_training.seeds import stream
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


def test_a_run_is_replaced_only_on_request_and_other_files_never(drunkard):
    drunkard("train", "--out", "run", *tiny())
    Path("run/notes.txt").write_text("mine")
    assert "--overwrite" in drunkard("train", "--out", "run", *tiny(seed=1), fails=True)
    assert "another seed: 0, not 1" in drunkard(
        "train", "--out", "run", "--resume", *tiny(seed=1), fails=True
    )
    assert "neither" in drunkard(
        "train", "--out", "run", "--overwrite", *tiny(opponent="typo"), fails=True
    )
    with hold(Path("run")):
        assert "in use" in drunkard("train", "--out", "run", "--overwrite", *tiny(), fails=True)
    assert read("run/result.json")["seed"] == 0
    drunkard("train", "--out", "run", "--overwrite", *tiny(seed=1))
    assert (read("run/result.json")["seed"], Path("run/notes.txt").read_text()) == (1, "mine")
    assert "no run to resume" in drunkard("train", "--out", "nowhere", "--resume", fails=True)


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
        if next(writes) > 10:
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


def test_a_run_folder_of_format_1_opens_and_resumes(drunkard):
    shutil.copytree(ROOT / "tests" / "stored" / "run", "run")
    stored = read("run/result.json")
    assert f"{stored['loser_rate']:.2%}" in drunkard("evaluate", "run", "--games", stored["games"])
    Path("run/result.json").unlink()
    drunkard("train", "--out", "run", "--resume")
    assert read("run/result.json")["steps"] == stored["steps"]
