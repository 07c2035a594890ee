"""A class's files: each gets its own mark, whatever the others do."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import gymnasium as gym
import numpy as np
import pytest

from drunkard_training import compare, evaluate
from drunkard_training.workers import Workers
from tests.training.runs import read, settings

GAMES = 60
COMMAND = [sys.executable, "-c", "from drunkard_training.cli.app import main; main()", "compare"]
LAZY = "def policy(seen):\n    from helper import RANK\n    return RANK"
EAGER = "from helper import RANK\npolicy = lambda seen: RANK"
DYNAMIC = "import importlib\npolicy = lambda seen: importlib.import_module('helper').RANK"
WEIGHTS = "import numpy\nRANK = numpy.load('weights.npy')\npolicy = lambda seen: RANK"
# Its child holds a lock for as long as it lives.
ENDLESS = """
import os, subprocess, sys, time
code = "import filelock, time; (lock := filelock.FileLock('lock')).acquire(); "
code += "open('held', 'w'); time.sleep(200)"
subprocess.Popen([sys.executable, "-c", code])
while not os.path.exists("held"): time.sleep(0.01)
def policy(seen):
    while True: pass
"""


pytestmark = pytest.mark.usefixtures("in_a_new_folder")


def hand_in(student, code, rank=0):
    Path(student).mkdir()
    Path(student, "agent.py").write_text(code, encoding="utf-8")
    Path(student, "helper.py").write_text(f"RANK = {rank}")
    np.save(Path(student, "weights.npy"), rank)
    return f"{student}/agent.py"


def rates():
    return [evaluate(name, games=GAMES).loser_rate for name in ("low", "high")]


def test_the_whole_class_is_marked():
    files = [
        hand_in("Иван", EAGER, 0),
        hand_in("=lazy", LAZY, 8),
        hand_in("chatty", f"{WEIGHTS}\nfor _ in range(50_000): print('\\x1b[2J' + 'hi')", 8),
        hand_in("crash", "import os\npolicy = lambda seen: os._exit(3)"),
        hand_in("escape", "\nraise Exception('\\x1b[1A\\u202e')"),
    ]
    ran = subprocess.run(
        [*COMMAND, *files, "missing.py", "--chdir", "--games", str(GAMES), "--csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert ran.stdout.startswith(b"\xef\xbb\xbf")
    table = csv.DictReader(io.StringIO(ran.stdout.decode("utf-8-sig")))
    rows = {row["agent"].partition("/")[0]: row for row in table}
    low, high = rates()
    marks = {name: float(row["loser_rate"]) for name, row in rows.items() if not row["error"]}
    assert marks == {"Иван": low, "'=lazy": high, "chatty": high}
    assert "its process ended with exit code 3" in rows["crash"]["error"]
    assert r"agent.py, line 2: Exception: \x1b[1A\u202e" in rows["escape"]["error"]
    assert "no file missing.py" in rows["missing.py"]["error"]
    screen = ran.stderr.decode("cp1252").replace("\r", "")
    assert "Playing crash/agent.py" in screen
    assert "chatty/agent.py printed:\n    \\x1b[2Jhi\n" in screen
    assert len(screen.splitlines()) < 25
    assert b"\x1b" not in ran.stdout + ran.stderr
    assert screen.endswith("3 of 6 agents failed; their rows say why\n")


def test_one_that_runs_over_gets_a_row_and_leaves_no_process():
    endless = hand_in("endless", ENDLESS)
    rows = compare(endless, games=4, timeout=4, chdir=True, keep_going=True).rows
    assert "longer than the limit of 4 seconds" in rows[0].error
    if Path("endless/held").exists():  # On a busy machine its time may have ended before that.
        filelock.FileLock("endless/lock").acquire(timeout=60)


def test_our_own_compiling_does_not_count():
    def compile_slowly():
        from numba.core import event

        with event.trigger_event("drunkard:compile"):
            time.sleep(3)
        return "done"

    assert Workers().call(compile_slowly, 2, []) == "done"


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_prints_the_finished_rows():
    files = hand_in("good", EAGER), hand_in("endless", ENDLESS)
    flags = "--games", str(GAMES), "--threads", "1", "--chdir", "--json"
    with subprocess.Popen([*COMMAND, *files, *flags], stdout=-1, stderr=-1, text=True) as run:
        while not Path("endless/held").exists():
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        printed, screen = run.communicate(timeout=60)
    good, endless = json.loads(printed)["agents"]
    assert (good["loser_rate"], endless["error"]) == (rates()[0], "it had not finished at Ctrl-C")
    assert "Traceback" not in screen
    filelock.FileLock("endless/lock").acquire(timeout=60)


def test_one_students_rules_and_games_are_not_those_of_the_class():
    odd = "from drunkard_env import Rules\nclass policy:\n    view, slow = 'table', True\n"
    odd += "    rules = Rules(mode='first_out')\n    bind = lambda *_: lambda d: 0 * d.games"
    compared = compare(hand_in("odd", odd), hand_in("plain", EAGER, 8))
    assert (compared.rules.mode, compared.games) == ("last_with_cards", 1000)
    assert [row.result for row in compared.rows] == [
        evaluate(name, games=1000) for name in ("low", "high")
    ]


@pytest.mark.parametrize("code", [EAGER, LAZY, DYNAMIC])
def test_files_that_share_a_process_keep_their_own_modules(code, monkeypatch):
    low, high = hand_in("a", code, 0), hand_in("b", code, 8)
    Path("helper.py").write_text("RANK = 4")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(sys.modules, "helper", mine := __import__("helper"))
    before = list(sys.path)
    env = gym.make("Drunkard-v0", opponent=low)
    assert evaluate(high, games=20, opponent=low) == evaluate("high", games=20, opponent="low")
    plain = gym.make("Drunkard-v0", opponent="low")
    for each in (env, plain):
        each.reset(seed=0)
    assert all((env.step(1)[0] == plain.step(1)[0]).all() for _ in range(9))
    assert (sys.modules.pop("helper"), sys.path) == (mine, before)


def test_a_data_file_beside_the_agent_is_found(drunkard):
    file, here = hand_in("a", WEIGHTS, 8), Path.cwd()
    assert evaluate(file, games=GAMES, chdir=True).loser_rate == rates()[1]
    assert Path.cwd() == here


def test_the_benchmark_marks_them_too(drunkard):
    hand_in("a", LAZY, 0), hand_in("b", f"{WEIGHTS}\n{LAZY}", 8)
    hand_in("c", "import os\npolicy = lambda seen: os._exit(3)")
    options = settings(agents="[low, high, '*/agent.py']", rules="[{}]", games=40, exact="null")
    error = drunkard("benchmark", "--out", "out", "--chdir", "--timeout", 200, *options, fails=True)
    assert "agent.py failed: its process ended with exit code 3" in error
    results = read("out/results.json")
    _, low, high, a, b, c = results["cells"]
    assert (a["mean_tricks"], b["mean_tricks"]) == (low["mean_tricks"], high["mean_tricks"])
    assert c["failure"] == {"place": None, "cause": "its process ended with exit code 3"}
    pairs = {(p["agent"][0], p["against"][0]): p.get("mean_tricks") for p in results["round_robin"]}
    assert pairs["a", "b"] == pairs["l", "h"]


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "60", True])
def test_a_bad_timeout(timeout):
    with pytest.raises(ValueError, match="timeout must be a number of seconds"):
        compare("low", "high", timeout=timeout)
