import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from drunkard_env.checks import thread_count
from drunkard_training import train
from drunkard_training.jobs import Job, run_jobs
from tests.training.runs import read, settings, tiny
from tests.training.test_marking import (
    CRASH,
    ENDLESS,
    IS_WINE,
    LAZY,
    WEIGHTS,
    hand_in,
    stop_at_the_endless,
)


def test_a_failed_job_spares_the_others_and_a_rerun_skips_the_finished(drunkard):
    Path("in_the_way").touch()
    picky = "import os, random\nfirst = random.random()\n"  # It is over 0.5 in the run of seed 1.
    picky += "assert first < 0.5 or not os.path.exists('../in_the_way'), 'not today'\n"
    picky += "policy = lambda seen: random.choice([0, 8])"
    options = {"steps": 256, "evaluation_games": 20, "opponent": hand_in("picky", picky)}
    flags = ("train", "--workers", 1, *tiny(seeds="[0, 1]", **options))
    assert "not today" in drunkard(*flags, fails=True)
    assert read("runs/ppo/result.json")["settings"][0]["seeds"] == [0]
    finished = Path("runs/ppo/jobs/setting-1-seed-0/policy.npz").stat().st_mtime_ns

    Path("in_the_way").unlink()
    assert "95% interval across 2 seeds" in drunkard(*flags)
    assert Path("runs/ppo/jobs/setting-1-seed-0/policy.npz").stat().st_mtime_ns == finished
    row = read("runs/ppo/result.json")["settings"][0]
    assert row["loser_rate"] == pytest.approx(sum(row["loser_rates"]) / 2)


def test_a_run_of_a_sweep_is_the_single_run_of_its_seed(drunkard):
    coin = hand_in("coin", "import random\npolicy = lambda seen: random.choice([0, 8])")
    options = {"steps": 256, "evaluation_games": 20, "opponent": coin}
    drunkard("train", "--out", "sweep", "--workers", 2, *tiny(seeds="[0, 1]", **options))
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    drunkard("train", "--out", "alone", *tiny(seed=1, **options))
    after = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    for name in ("policy.npz", "result.json"):
        in_sweep = Path("sweep/jobs/setting-1-seed-1", name)
        assert in_sweep.read_bytes() == Path("alone", name).read_bytes()
    assert before == after


def test_a_bad_grid_is_refused_before_anything_runs(drunkard):
    assert "Did you mean 'gamma'" in drunkard("train", *tiny(grid="{gama: [1]}"), fails=True)
    assert not Path("runs").exists()


@pytest.fixture
def scheduler(tmp_path_factory):
    """A real scheduler and a worker with two threads on loopback, each in a folder of its own."""
    if IS_WINE:
        pytest.skip("under Wine, Dask never starts: it waits for a clock as coarse as Windows'")
    folder, processes = tmp_path_factory.mktemp("cluster"), []
    address = folder / "scheduler.json"

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--scheduler-file", address, "--dashboard-address", "127.0.0.1:0"]
        # Dask's own nanny sets such a hash seed.
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder), "PYTHONHASHSEED": "7"}
        processes.append(
            subprocess.Popen(
                command,
                cwd=tmp_path_factory.mktemp("node"),
                env=environment,
                stderr=subprocess.DEVNULL,
            )
        )

    try:
        start("scheduler", "--port", "0")
        while not (address.exists() and address.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        start("worker", "--nthreads", "2", "--no-nanny")
        yield read(address)["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_runs_and_the_same_benchmark(drunkard, scheduler):
    drunkard("train", "--out", "rival", *tiny())
    drunkard("train", "--out", "here", *tiny(seed=1, opponent="rival"))
    drunkard("train", "--out", "there", "--scheduler", scheduler, *tiny(seed=1, opponent="rival"))
    for name in ("policy.npz", "result.json"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes()

    hand_in("a", LAZY, 0), hand_in("b", f"{WEIGHTS}\n{LAZY}", 8), hand_in("c", CRASH)
    hand_in("configs", "policy = lambda seen: hash('any text') % 9")
    Path("configs/mine.yaml").write_text(
        "agents: [rival, a/agent.py, b/agent.py, c/agent.py, 'agent:policy']"
    )
    small = "--config", "configs/mine.yaml"
    small += tuple(settings(rules="[{}]", games=30, exact="null", round_robin="null"))
    drunkard("benchmark", "--out", "local", *small, fails=True)
    drunkard("benchmark", "--out", "remote", "--scheduler", scheduler, *small, fails=True)
    assert read("local/results.json") == read("remote/results.json")
    failed = [
        cell["agent"][0] for cell in read("remote/results.json")["cells"] if "failure" in cell
    ]
    assert failed == ["c"]

    endless = hand_in("endless", ENDLESS.replace("../", f"{Path.cwd().as_posix()}/"))
    only = settings(agents=endless, rules="[{}]", exact="null", round_robin="null")
    stop_at_the_endless("kill", "benchmark", "--scheduler", scheduler, *only)


def test_a_sweep_leaves_an_earlier_run_alone_and_merges_nested_options(drunkard):
    drunkard("train", *tiny())
    sweep = train(
        "ppo", *tiny()[1::2], rules={"mode": "first_out"}, grid={"rules": [{"players": 3}]}
    )
    assert [run.folder for run in sweep.runs] == [Path("runs/ppo-2/jobs/setting-1-seed-0")]
    assert sweep.settings[0]["loser_rate"] == sweep.runs[0].result.loser_rate
    assert sweep.runs[0].agent.rules.changes() == {"players": 3, "mode": "first_out"}
    assert read("runs/ppo/result.json")["games"] == 200


def test_a_killed_worker_fails_only_its_own_job():
    works = {"a": lambda: os._exit(9), "b": lambda: 2, "c": lambda: 1 / 0, "d": lambda: 4}
    jobs = [Job(name, work, (), {}, "process") for name, work in works.items()]
    ended = {job.name: value or str(error) for job, value, error in run_jobs(jobs, 2, None)}
    assert ended == {
        "a": "its process ended with exit code 9",
        "b": 2,
        "c": "ZeroDivisionError: division by zero",
        "d": 4,
    }


def test_the_default_number_of_workers_keeps_to_a_quota(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads it beside the container's quota.
    assert thread_count(None) == 1
