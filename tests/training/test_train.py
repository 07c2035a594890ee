import errno
import os
import subprocess
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO

from drunkard_agents import make_agent
from drunkard_agents.trained.inputs import RankInputs
from drunkard_env import Mix, Rules
from drunkard_training import RankPolicy, compare, evaluate, train
from drunkard_training.config.training import TrainingConfig
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning import checkpoints, final_games
from drunkard_training.learning.models import (
    build_model,
    layers_of,
    network_of,
    torch_on_one_thread,
)
from drunkard_training.learning.rank_policy import RankQPolicy
from drunkard_training.learning.training_env import training_env
from drunkard_training.learning.vec_env import DrunkardVecEnv
from tests.training.runs import TRAIN, read, settings, tiny

pytestmark = pytest.mark.usefixtures("cheap_curve")


def test_a_real_run_beats_random_play(drunkard, tmp_path, monkeypatch):
    monkeypatch.undo()  # This one draws its curve.
    flags = settings(steps="1e5", evaluation_games=2000)
    printed = drunkard("train", "--config", "quick.yaml", "--out", tmp_path, *flags)
    result = read(tmp_path / "result.json")
    assert (result["verdict"], result["games"], result["fair_rate"]) == ("better", 2000, 0.5)
    assert result["loser_rate"] < 0.25
    *_, verdict, low, heuristic, counter = printed.splitlines()
    assert verdict.endswith("over 2,000 games. Verdict: better than random play.")
    assert " low, which loses 1" in low
    assert heuristic.startswith("Worse than heuristic")
    paired = compare(tmp_path, "counter", games=2000).difference
    assert f": {100 * paired:+.1f} points" in counter
    assert result["baselines"]["counter"]["difference"] == paired
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        *("config.yaml", "run.json", "curve.csv", "curve.png", "tensorboard"),
        *("checkpoints", "policy.npz", "model.zip", "result.json"),
    }
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert "torch" in read(tmp_path / "run.json")["versions"]


# On loading a DQN, SB3 takes the n-step buffer that it chose itself for a custom one.
@pytest.mark.filterwarnings("ignore:`n_steps=3` is ignored")
@pytest.mark.parametrize(
    ("config", "algorithm", "options"),
    [
        ("ppo", PPO, {"steps": 2e4}),
        ("plain_ppo", PPO, {"steps": 6e4}),
        ("maskable_ppo", MaskablePPO, {"steps": 3e4}),
        ("maskable_ppo", MaskablePPO, {"steps": 2e4, "network": "ranks", "view": "table"}),
        ("quick", RecurrentPPO, {"steps": 4e4, "algorithm": "recurrent_ppo", "lstm_size": 16}),
        ("a2c", A2C, {"steps": 2e4}),
        ("dqn", DQN, {"steps": 2e4, "learning_starts": 2000, "target_update_interval": 4000}),
        ("dqn", DQN, {"steps": 6e4, "learning_starts": 2000, "network": "plain"}),
    ],
)
def test_each_learns_and_its_policy_plays_as_its_model_does(tmp_path, config, algorithm, options):
    run = train(config, out=tmp_path, envs=128, evaluation_games=200, **options)
    assert run.result.verdict == "better"
    model = algorithm.load(tmp_path / "model.zip")
    # One other pick would change the length of a game.
    theirs = evaluate(model, games=30).outcomes.tricks
    assert (theirs == run.result.outcomes.tricks[:30]).mean() > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"view": "events"},
        {"view": "open", "rules": {"ranks": 4, "suits": 3, "players": 3}},
        {"algorithm": "dqn", "learning_starts": 0, "rules": {"variant": "tie"}},
        {"algorithm": "recurrent_ppo", "view": "events", "opponent": "self", "sample": True},
    ],
)
def test_the_default_config_takes_other_games_and_learners(tmp_path, options):
    run = train(out=tmp_path, steps=1024, envs=32, n_steps=16, evaluation_games=24, **options)
    assert run.agent.view == options.get("view", "full_memory")
    assert run.agent.samples == options.get("sample", False)
    assert evaluate(run.agent, games=24, threads=2) == run.result


@pytest.mark.parametrize("mode", ["last_with_cards", "first_out"])
def test_a_head_start_plays_as_the_counter_or_by_the_gain_which_is_better(mode):
    rules = Rules(mode=mode, tie_choice=False)

    def untrained(view, head_start):
        options = {"rules": rules, "view": view, "network": "forecast", "head_start": head_start}
        config = TrainingConfig(envs=2, **options)
        return evaluate(network_of(build_model(config, training_env(config)), config), games=1000)

    counter = evaluate("counter", rules, 1000)
    alike = untrained("memory", [100, 0]).outcomes.tricks == counter.outcomes.tricks
    assert alike.mean() > 0.8
    assert untrained("full_memory", [0, 100]).loser_rate < counter.loser_rate - 0.02


def test_a_run_works_out_each_input_once_and_learns_the_same_from_it(monkeypatch):
    config = TrainingConfig(view="full_memory", network="forecast", envs=16, n_epochs=3)
    counts = []
    work_out = RankInputs.__call__
    monkeypatch.setattr(
        RankInputs, "__call__", lambda self, seen: counts.append(len(seen)) or work_out(self, seen)
    )

    def trained(keeps):
        counts.clear()
        model = build_model(config, training_env(config))
        if not keeps:
            model.policy.mlp_extractor.kept = None
        model.learn(1024, log_interval=None)
        return network_of(model, config).layers[0].weights.tobytes(), sum(counts)

    kept_weights, kept_count = trained(keeps=True)
    weights, count = trained(keeps=False)
    assert kept_weights == weights
    last_values = 2 * 16  # Each rollout ends by asking for the value of where it got to.
    assert (kept_count, count) == (1024 + last_values, 4 * 1024 + last_values)


def test_a_run_plays_its_final_games_once(tmp_path, monkeypatch):
    played = []

    def noted(agent, rules, games, *others):
        played.append((agent if isinstance(agent, str) else "policy", games))
        return evaluate(agent, rules, games, *others)

    monkeypatch.setattr(final_games, "evaluate", noted)
    monkeypatch.setattr(final_games, "_MOST_BASELINE_GAMES", 50)
    train(out=tmp_path, steps=64, envs=4, evaluation_games=80)
    assert [games for _, games in played] == [80, 50, 50, 50]
    stored = read(tmp_path / "result.json")["baselines"]["heuristic"]
    assert stored["difference"] == compare(tmp_path, "heuristic", games=50).difference


def test_a_learner_sees_its_own_view_and_gets_the_same_shaping_in_any():
    plain = DrunkardVecEnv(8, view="events")
    envs = [plain, *(training_env(TrainingConfig(envs=8, view=v)) for v in ("events", "memory"))]
    for env in envs:
        env.seed(0)
        env.reset()
    for step in range(200):
        unshaped, events, memory = (env.step(np.full(8, step % 9)) for env in envs)
        assert (events[0] == unshaped[0]).all()
        assert (events[1] == memory[1]).all()
    assert (events[1] != unshaped[1]).any()


def test_the_rank_policy_in_ones_own_code():
    env = gym.make("Drunkard-v0", players=3)
    model = PPO(RankPolicy, env, n_steps=64, policy_kwargs={"rules": Rules(players=3)}).learn(64)
    observation, info = env.reset(seed=0)
    assert all(info["action_mask"][model.predict(observation)[0]] for _ in range(20))
    with pytest.raises(ValueError, match="takes the memory view, with 111 numbers"):
        PPO(RankPolicy, env, policy_kwargs={"rules": Rules()}).predict(observation)


@pytest.mark.parametrize(("given", "layers"), [("pi", (2, 0)), ("vf", (1, 1))])
def test_the_rank_policy_takes_the_layers_of_only_one_side(given, layers):
    options = {"rules": Rules(), "net_arch": {given: [8]}}
    model = PPO(RankPolicy, gym.make("Drunkard-v0"), n_steps=64, policy_kwargs=options).learn(64)
    sides = model.policy.mlp_extractor.policy_net, model.policy.mlp_extractor.value_net
    assert tuple(len(layers_of(side)) for side in sides) == layers


def test_the_rank_q_policy_stays_on_its_device():
    env = gym.make("Drunkard-v0")
    network = DQN(RankQPolicy, env, buffer_size=1, policy_kwargs={"rules": Rules()}).q_net
    observations = torch.as_tensor(env.reset(seed=0)[0][None], device=network.device)
    with torch.device("meta"):  # A tensor that names no device now lands on another.
        values = network(observations)
    assert torch.equal(values, network(observations))


def test_torchs_checks_are_put_back_as_they_were(monkeypatch):
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    with torch_on_one_thread():
        pass
    assert torch.distributions.Bernoulli(probs=2.0).mean == 2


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
    assert again.partition(" has ")[2] in printed
    assert "over 200 games" in again


def test_a_killed_run_resumes_to_the_same_total_on_new_deals(drunkard, monkeypatch):
    flags = tiny(steps=10_240, checkpoint_seconds=0, opponent="[self, random]", snapshot_steps=2048)
    with subprocess.Popen([*TRAIN, "--out", "run", *flags]) as run:
        while run.poll() is None and not any(Path("run/checkpoints").glob("00000000[3-9]*.npz")):
            time.sleep(0.002)
        run.kill()
    assert not Path("run/result.json").exists()
    stopped_at = checkpoints.last_checkpoint(Path("run/checkpoints")).steps
    assert stopped_at >= 3000

    seeds, seed = [], DrunkardVecEnv.seed
    monkeypatch.setattr(
        DrunkardVecEnv, "seed", lambda env, value: seeds.append(value) or seed(env, value)
    )
    monkeypatch.setattr("torch.load", lambda *_, **__: pytest.fail("resuming must not unpickle"))
    drunkard("train", "--out", "run", "--resume")
    assert read("run/result.json")["steps"] == 10_240
    assert seeds[-1] == stream(0, "training", stopped_at) != stream(0, "training", 0)
    steps = np.loadtxt("run/curve.csv", delimiter=",", skiprows=1)[:, 0]
    assert (np.diff(steps) > 0).all()


@pytest.mark.parametrize("learner", ["ppo", "recurrent_ppo", "dqn"])
def test_after_a_full_disk_it_resumes_from_the_last_whole_one(drunkard, monkeypatch, learner):
    flags = (
        "train",
        *settings(algorithm=learner),
        "--out",
        "run",
        *tiny(checkpoint_seconds=0, n_steps=3, steps=1920),
        *(settings(learning_starts=0) if learner == "dqn" else ()),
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
    assert len({network.layers[0].weights.tobytes() for network in snapshots}) == 3


def test_a_best_response_reports_a_lower_bound(drunkard):
    printed = drunkard("train", "--out", "run", *tiny(opponent="[high, counter]", steps=16_000))
    high, counter = read("run/result.json")["opponents"].values()
    assert high["exploited_by_at_least"] == 0.5 - high["interval"][1] > 0
    assert "high can be exploited by at least" in printed
    assert counter["exploited_by_at_least"] == 0
    assert "counter can be exploited" not in printed


def test_train_takes_options_as_keywords_and_returns_the_run(tmp_path):
    options = {"steps": 2e3, "envs": 32, "layers": (8,), "evaluation_games": 200}
    options |= {"rules": Rules(players=3), "opponent": [make_agent("low"), "random"]}
    run = train("quick", "seed=4", out=tmp_path, **options)
    assert run.folder == tmp_path
    assert run.result == evaluate(run.agent, games=200, seed=4, opponent=Mix(["low", "random"]))
    assert "Against Low, the policy has" in str(run)
    assert train("quick", out=tmp_path, resume=True, seed=4, **options).result == run.result
    with pytest.raises(ValueError, match=r"your changes.*Did you mean 'rules\.players'"):
        train(players=3)


def test_the_only_update_of_an_annealed_run_has_the_whole_learning_rate(drunkard):
    for anneal in (True, False):
        drunkard("train", "--out", f"run-{anneal}", *tiny(steps=500, anneal=anneal))
    annealed, constant = (make_agent(f"run-{anneal}").layers[0].weights for anneal in (True, False))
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
