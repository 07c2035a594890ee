import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.training.runs import read, settings, tiny

FLAKY = """
import os
class Flaky:
    view = "table"
    def bind(self, rules):
        def policy(decisions):
            if not os.path.exists({flag!r}):
                raise RuntimeError("not today")
            return decisions.offers.argmax(axis=1)
        return policy
"""


def test_a_failed_job_spares_the_others_and_a_rerun_skips_the_finished(drunkard, tmp_path):
    Path("flaky_opponent.py").write_text(FLAKY.format(flag=str(tmp_path / "mended")))
    flags = (
        "train",
        "--workers",
        2,
        *tiny(seeds="[0, 1]", grid="{opponent: [random, 'flaky_opponent:Flaky']}"),
    )
    assert "not today" in drunkard(*flags, fails=True)
    assert [row["seeds"] for row in read("runs/ppo/result.json")["settings"]] == [[0, 1], []]
    finished = Path("runs/ppo/jobs/setting-1-seed-0/policy.npz").stat().st_mtime_ns

    Path("mended").touch()
    assert drunkard(*flags).count("95% interval across 2 seeds") == 2
    assert Path("runs/ppo/jobs/setting-1-seed-0/policy.npz").stat().st_mtime_ns == finished
    row = read("runs/ppo/result.json")["settings"][0]
    assert row["loser_rate"] == pytest.approx(sum(row["loser_rates"]) / 2)


def test_a_bad_grid_is_refused_before_anything_runs(drunkard):
    assert "Did you mean 'gamma'" in drunkard("train", *tiny(grid="{gama: [1]}"), fails=True)
    assert not Path("runs").exists()


@pytest.fixture
def scheduler(tmp_path_factory):
    """A real scheduler and two workers on loopback, each in a folder of its own."""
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
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        yield read(address)["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_runs_and_the_same_benchmark(drunkard, scheduler):
    drunkard("train", "--out", "rival", *tiny())
    drunkard("train", "--out", "here", *tiny(seed=1, opponent="rival"))
    drunkard(
        "train", "--out", "there", "--scheduler", scheduler, *tiny(seeds="[0, 1]", opponent="rival")
    )
    for name in ("policy.npz", "result.json"):
        assert (
            Path("there/jobs/setting-1-seed-1", name).read_bytes()
            == Path("here", name).read_bytes()
        )

    Path("travelling_agent.py").write_text(FLAKY.format(flag=os.sep))
    small = settings(
        agents="[rival, 'travelling_agent:Flaky']",
        players=2,
        variants="house",
        modes="first_out",
        games=100,
        exact="null",
        deal_games=100,
    )
    drunkard("benchmark", "--out", "local", *small)
    drunkard("benchmark", "--out", "remote", "--scheduler", scheduler, *small)
    assert read("local/results.json") == read("remote/results.json")


def test_a_sweep_leaves_an_earlier_run_alone_and_merges_nested_options(drunkard):
    drunkard("train", *tiny())
    drunkard(
        "train", "--workers", 1, *tiny(rules__mode="first_out", grid="{rules: [{players: 3}]}")
    )
    rules = read("runs/ppo-2/jobs/setting-1-seed-0/result.json")["rules"]
    assert (rules["players"], rules["mode"]) == (3, "first_out")
    assert read("runs/ppo/result.json")["games"] == 200
