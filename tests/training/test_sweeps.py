import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from drunkard_env.checks import thread_count
from drunkard_training import train
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.models import build_model
from tests.training.runs import read, settings, tiny
from tests.training.test_marking import CRASH, ENDLESS, LAZY, WEIGHTS, hand_in, stop_at_the_endless

pytestmark = pytest.mark.usefixtures("cheap_curve")


def test_a_failed_job_spares_the_others_and_a_rerun_skips_the_finished(drunkard, monkeypatch):
    def flaky(config, *others):
        if config.gamma == 1:
            raise RuntimeError("not today")
        return build_model(config, *others)

    flags = ("train", "--workers", 1, *tiny(steps=512, seeds="[0, 1]", grid="{gamma: [0.9, 1]}"))
    with monkeypatch.context() as broken:
        broken.setattr("drunkard_training.learning.models.build_model", flaky)
        assert "not today" in drunkard(*flags, fails=True)
    assert [row["seeds"] for row in read("runs/ppo/result.json")["settings"]] == [[0, 1], []]
    finished = Path("runs/ppo/jobs/setting-1-seed-0/policy.npz").stat().st_mtime_ns

    assert drunkard(*flags).count("95% interval across 2 seeds") == 2
    assert Path("runs/ppo/jobs/setting-1-seed-0/policy.npz").stat().st_mtime_ns == finished
    row = read("runs/ppo/result.json")["settings"][0]
    assert row["loser_rate"] == pytest.approx(sum(row["loser_rates"]) / 2)


def test_worker_processes_give_the_same_runs(drunkard):
    for workers in (1, 2):
        drunkard("train", "--out", f"by-{workers}", "--workers", workers, *tiny(seeds="[0, 1]"))
    assert read("by-1/result.json") == read("by-2/result.json")


def test_a_bad_grid_is_refused_before_anything_runs(drunkard):
    assert "Did you mean 'gamma'" in drunkard("train", *tiny(grid="{gama: [1]}"), fails=True)
    assert not Path("runs").exists()


@pytest.fixture
def scheduler(tmp_path_factory):
    """A real scheduler and a worker with two threads on loopback, each in a folder of its own."""
    if os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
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
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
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
    hand_in("configs", LAZY, 4)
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
        "c": "division by zero",
        "d": 4,
    }


def test_the_default_number_of_workers_keeps_to_a_quota(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads it beside the container's quota.
    assert thread_count(None) == 1
