"""Limits on an agent's time and memory, and processes on other people's machines."""

import os
import pickletools
import subprocess
import sys
from pathlib import Path

import pytest

from drunkard_env import Rules
from drunkard_env.policies.code import find_code
from drunkard_training import compare
from drunkard_training.cluster import pickled_for_any_machine
from drunkard_training.evaluation.measuring import measure
from drunkard_training.evaluation.rows import warm_up
from drunkard_training.job_process import count_games
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.limits import Limits
from tests.training.test_marking import (
    BATCH,
    COMMAND,
    CRASH,
    ENDLESS,
    IS_WINE,
    LAZY,
    hand_in,
    wait_for_the_endless_to_end,
)

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
needs_processor_times = pytest.mark.skipif(
    IS_WINE, reason="asked for another process's times, Wine gives those of the asker"
)

WORK = """
import time
def work(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until: pass
"""
ENDLESS_IN_GAME_3 = """
class policy:
    games = 0
    def __init__(self): policy.games += 1
    def act(self, seen):
        while policy.games > 2: pass
        return 0
"""


def errors_of(*agents, **options):
    rows = compare(*agents, keep_going=True, **options).rows
    return {row.agent.partition("/")[0]: row.error for row in rows}


def job_of(*files, limits):
    """Its work is a closure, so that the job's process need not import this file and torch."""

    def play(first, second=None):
        return measure(first, [second], Rules(), 4, 0, 1, count_games)

    agents = tuple(find_code(file, None, True) for file in files)
    return Job("job", play, agents, {}, "process", limits, prepare=warm_up)


@needs_processor_times
def test_only_an_agents_own_processor_time_counts():
    compiling = f"{WORK}\nfrom numba.core import event\nimport sys\n"
    compiling += "with event.trigger_event('drunkard:compile'): work(1.5)\n"
    errors = errors_of(
        hand_in("compiling", compiling + BATCH),
        hand_in("waiting", f"import time\ntime.sleep(1.5)\n{BATCH}"),
        hand_in("endless", ENDLESS),
        games=4,
        timeout=1,
        threads=3,
    )
    assert "longer than the limit of 1 seconds of processor time" in errors.pop("endless")
    assert errors == {"compiling": None, "waiting": None}
    wait_for_the_endless_to_end()


@needs_processor_times
def test_a_slow_opponent_in_the_same_process_costs_nothing():
    exec(WORK, names := {})
    slow = [1.5]
    opponent = lambda seen: names["work"](slow.pop() if slow else 0) or 0  # noqa: E731
    assert errors_of(lambda seen: 0, games=4, timeout=1, opponent=opponent) == {"lambda": None}


@needs_processor_times
def test_one_that_sleeps_is_stopped_by_the_clock():
    sleeper = hand_in("a", "import time\npolicy = lambda seen: time.sleep(600)")
    assert "2.5 seconds by the clock" in errors_of(sleeper, games=4, timeout=0.5)["a"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        pytest.param(
            ENDLESS_IN_GAME_3,
            "processor time, after 2 of 4 games. Make it faster",
            marks=needs_processor_times,
        ),
        (CRASH, "exit code 3"),
        ("import time\nkept = b'x' * 700_000_000\ntime.sleep(600)", "limit of 700 MB"),
    ],
    ids=["time", "crash", "memory"],
)
def test_in_a_pair_the_one_at_fault_is_named(order, code, cause):
    files = [hand_in("sound", LAZY), hand_in("faulty", code)][::order]
    limits = Limits(1 if "time" in cause else 600, 700)
    ((_, _, error),) = run_jobs([job_of(*files, limits=limits)], 1, None)
    assert error.name == "faulty/agent.py"
    assert cause in error.cause


def test_a_crash_comes_with_the_agents_own_traceback():
    file = hand_in("a", "def deep(): 1 / 0\ndef policy(seen): deep()")
    ((_, _, error),) = run_jobs([job_of(file, limits=Limits(600, 999))], 1, None)
    frames = [line.split(", ")[1:] for line in error.traceback.splitlines() if "File" in line]
    assert frames == [["line 2", "in policy"], ["line 1", "in deep"]]
    assert error.traceback.endswith("ZeroDivisionError: division by zero")


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_memory_that_children_share_counts_once():
    code = "import multiprocessing, time\nkept = b'x' * 200_000_000\n"
    code += f"pool = multiprocessing.get_context('fork').Pool(8)\ntime.sleep(1.5)\n{LAZY}"
    assert errors_of(hand_in("a", code), games=4, memory=1000) == {"a": None}


def test_our_notice_of_compiling_is_not_the_students(capsys):
    code = "import sys\nfrom numba.core import event\nprint('mine')\n"
    code += "with event.trigger_event('drunkard:compile'): print('ours', file=sys.stderr)\n"
    errors_of(hand_in("a", code + LAZY), games=4)
    screen = capsys.readouterr().err
    assert "a/agent.py printed:\n    mine\n" in screen
    assert "    ours" not in screen


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_python_behind_a_link_with_a_long_tmpdir(tmp_path):
    """Homebrew's Python names its standard library by one path, and imports it by another."""
    Path("linked").symlink_to(sys.base_prefix)
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        f"import sys\nsys.base_prefix = sys.base_exec_prefix = {str(tmp_path / 'linked')!r}"
    )
    Path("t" * 120).mkdir()
    code = "import random\nassert random.random() == random.Random(0).random()\n"
    settings = {"PYTHONPATH": str(tmp_path / "site"), "TMPDIR": str(tmp_path / ("t" * 120))}
    command = [*COMMAND, "evaluate", hand_in("a", code + LAZY), "--games", "4"]
    ran = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert "over 4 games" in ran.stdout, ran.stderr


def test_a_job_for_a_cluster_names_no_path_of_this_system():
    code = find_code(hand_in("a", LAZY), None, True)
    pickled, folders = pickled_for_any_machine([code, Path("runs/ppo")])
    words = {operand for _, operand, _ in pickletools.genops(pickled)}
    assert "Path" in words
    assert not words & {"PosixPath", "WindowsPath"}
    assert folders == {Path("a").resolve()}
