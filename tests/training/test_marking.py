"""A class's files: each gets its own mark, whatever the others do."""

import copy
import csv
import gc
import io
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import gymnasium as gym
import numpy as np
import pytest
import torch

from drunkard_env import Mix
from drunkard_training import compare, evaluate
from tests.training.runs import read, settings

GAMES = 60
COMMAND = [sys.executable, "-c", "from drunkard_training.cli.app import main; main()"]
LAZY = "def policy(seen):\n    from helper import RANK\n    return RANK"
WEIGHTS = "import numpy\nRANK = numpy.load('weights.npy')\npolicy = lambda seen: RANK"
CRASH = "import os\npolicy = lambda seen: os._exit(3)"
NOTED = "open('../imports', 'a').write(__file__ + '\\n')\n" + LAZY
BATCH = """
class policy:
    view = "table"
    bind = lambda *_: lambda decisions: 0 * decisions.games
"""
# It and its child each hold a lock for as long as they live. Its loop never lets go of the GIL.
ENDLESS = """
import filelock, itertools, os, subprocess, sys, time
(lock := filelock.FileLock("../own")).acquire()
code = "import filelock, time; (lock := filelock.FileLock('../child')).acquire(); "
code += "open('../held', 'w'); time.sleep(200)"
def policy(seen):
    subprocess.Popen([sys.executable, "-c", code])
    return min(itertools.cycle([0, 1]))
"""


pytestmark = pytest.mark.usefixtures("in_a_new_folder")


def hand_in(student, code, rank=0):
    Path(student).mkdir(exist_ok=True)
    Path(student, "agent.py").write_text(code, encoding="utf-8")
    Path(student, "helper.py").write_text(f"RANK = {rank}")
    np.save(Path(student, "weights.npy"), rank)
    return f"{student}/agent.py"


def rates():
    return [evaluate(name, games=GAMES).loser_rate for name in ("low", "high")]


def wait_for_the_endless_to_end():
    for name in ("own", "child"):
        filelock.FileLock(name).acquire(timeout=60)


def stop_at_the_endless(how, *arguments):
    """Run the command until the endless agent plays, and stop it. Returns what it printed."""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=-1, stderr=-1, text=True) as run:
        while not Path("held").exists():
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.05)
        run.kill() if how == "kill" else run.send_signal(signal.SIGINT)
        printed, screen = run.communicate(timeout=60)
    assert "Traceback" not in screen
    wait_for_the_endless_to_end()
    return printed


def imports():
    return [Path(line).parent.name for line in Path("imports").read_text().splitlines()]


def test_the_whole_class_is_marked():
    files = [
        hand_in("Иван\u3000Ли\xa0", LAZY, 0),
        hand_in("=x;=1", LAZY, 8),
        hand_in("chatty", f"{WEIGHTS}\nfor _ in range(20_000): print('\\x1b[2J' + 'hi')", 8),
        hand_in("crash", CRASH),
        hand_in("greedy", "import time\nkept = b'x' * 900_000_000\ntime.sleep(100)"),
        hand_in("escape", "\nraise Exception('\\x1b[1A\\u202e')"),
    ]
    ran = subprocess.run(
        [*COMMAND, "compare", *files, "missing.py", f"--games={GAMES}", "--memory=900", "--csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert ran.stdout.startswith(b"\xef\xbb\xbf")
    assert b',"\'=x;=1/agent.py",' in ran.stdout
    table = csv.DictReader(io.StringIO(ran.stdout.decode("utf-8-sig")))
    rows = {row["agent"].partition("/")[0]: row for row in table}
    low, high = rates()
    marks = {name: float(row["loser_rate"]) for name, row in rows.items() if not row["error"]}
    assert marks == {"Иван\u3000Ли\xa0": low, "'=x;=1": high, "chatty": high}
    assert [rows["chatty"][each] for each in ("games", "seed", "players")] == ["60", "0", "2"]
    assert "its process ended with exit code 3" in rows["crash"]["error"]
    assert "more than the limit of 900 MB" in rows["greedy"]["error"]
    assert r"agent.py, line 2: Exception: \x1b[1A\u202e" in rows["escape"]["error"]
    assert "no file missing.py" in rows["missing.py"]["error"]
    screen = ran.stderr.decode("cp1252").replace("\r", "")
    assert "chatty/agent.py printed:\n    \\x1b[2Jhi\n" in screen
    assert screen.count("[2Jhi") == 5
    assert b"\x1b" not in ran.stdout + ran.stderr
    assert screen.endswith("4 of 7 agents failed; their rows say why\n")


def test_one_students_rules_and_games_are_not_those_of_the_class():
    odd = f"{BATCH}    from drunkard_env import Rules\n    rules = Rules(mode='first_out')"
    files = hand_in("odd", odd), hand_in("slow", f"{BATCH}    slow = True"), hand_in("fast", BATCH)
    compared = compare(*files, rules={"ranks": 2}, keep_going=True)
    rows = {row.agent: row for row in compared.rows}
    assert "made for other rules" in rows[files[0]].error
    assert rows[files[1]].result == evaluate("low", {"ranks": 2}, games=1000)
    assert rows[files[2]].result == evaluate("low", {"ranks": 2}, games=100_000)
    assert compared.pair(*files[1:]).difference == 0
    told = compare(files[0], "low", rules={"mode": "last_with_cards"}, games=GAMES)
    assert told.rows[0].result == told.rows[1].result


def test_the_seed_fixes_the_global_generators():
    code = "import random, numpy, torch\n"
    code += "policy = lambda _: (random.randrange(9) + numpy.random.randint(9) + SHIFT) % 9\n"
    code += "SHIFT = int(torch.randint(10**6, ()))"
    random.seed(7), np.random.seed(7), torch.manual_seed(7)
    exec(code, names := {})
    compared = compare(hand_in("a", code), games=GAMES, seed=7, keep_going=True)
    assert compared.rows[0].result == evaluate(names["policy"], games=GAMES, seed=7)
    coin = hand_in("b", "import random\npolicy = lambda seen: random.choice([0, 8])")
    alone = evaluate(coin, games=20, seed=7, opponent=coin)
    compared = compare(coin, games=20, seed=7, opponent=coin, keep_going=True)
    assert compared.rows[0].result == alone


def test_one_that_runs_over_gets_a_row_and_our_own_compiling_does_not_count():
    compiling = "import time\nfrom numba.core import event\n"
    compiling += f"with event.trigger_event('drunkard:compile'): time.sleep(5)\n{BATCH}"
    files = hand_in("compiling", compiling), hand_in("endless", ENDLESS)
    rows = compare(*files, games=4, timeout=4, threads=2, keep_going=True).rows
    assert (rows[0].agent, rows[0].error) == (files[0], None)
    assert "longer than the limit of 4 seconds" in rows[1].error
    wait_for_the_endless_to_end()


@pytest.mark.parametrize("how", ["kill"] if os.name == "nt" else ["kill", "Ctrl-C"])
def test_a_stopped_command_leaves_no_process_and_goes_on_from_its_rows(drunkard, how):
    files = hand_in("a", NOTED), hand_in("b", NOTED), hand_in("endless", ENDLESS)
    command = "compare", *files, "--games", GAMES, "--threads", 1, "--json"
    printed, (low, high) = stop_at_the_endless(how, *command), rates()
    if how == "Ctrl-C":
        a, _, endless = json.loads(printed)["agents"]
        assert (a["loser_rate"], endless["error"]) == (low, "it had not finished at Ctrl-C")
    Path("b/helper.py").write_text("RANK = 8")
    hand_in("endless", LAZY)
    rows = json.loads(drunkard(*command))["agents"]
    assert [(row["agent"][0], row["loser_rate"]) for row in rows] == [
        ("a", low),
        ("e", low),
        ("b", high),
    ]
    assert imports() == ["a", "b", "b"]
    drunkard(*command)  # Once it has ended, nothing is kept: the code may read any file.
    assert imports()[3:] == ["a", "b"]


def test_files_that_meet_or_follow_each_other_keep_their_own_modules(monkeypatch):
    low, high = hand_in("a", LAZY, 0), hand_in("b", f"{WEIGHTS}\n{LAZY}", 8)
    Path("helper.py").write_text("RANK = 4\ndef mine(_): return RANK\ndef wrap(env): return env")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(sys.modules, "helper", mine := __import__("helper"))
    before = list(sys.path), Path.cwd()
    assert evaluate(high, games=9, opponent=low) == evaluate("high", games=9, opponent="low")
    assert evaluate(high, games=9, wrappers=[mine.wrap]) == evaluate("high", games=9)
    compared = compare(high, games=9, opponent=mine.mine, keep_going=True)
    assert compared.rows[0].result == evaluate("high", games=9, opponent=mine.mine)
    envs = [gym.make("Drunkard-v0", opponent=Mix(each)) for each in ([low, high], ["low", "high"])]
    for env in envs:
        env.reset(seed=0)
    envs.append(copy.deepcopy(envs[0]))
    assert all(len({env.step(1)[0].tobytes() for env in envs}) == 1 for _ in range(9))
    Path("a/helper.py").write_text("RANK = 8")
    assert evaluate(low, games=GAMES).loser_rate == rates()[1]
    assert (sys.modules.pop("helper"), sys.path, Path.cwd()) == (mine, *before)


def test_a_process_ends_when_its_env_goes():
    holds = "import filelock\n(lock := filelock.FileLock('../own')).acquire()\n"
    gym.make("Drunkard-v0", opponent=hand_in("a", holds + LAZY))
    gc.collect()
    filelock.FileLock("own").acquire(timeout=60)


def test_the_benchmark_marks_them_too(drunkard):
    hand_in("a", LAZY, 0), hand_in("b", f"{WEIGHTS}\n{LAZY}", 8), hand_in("c", CRASH)
    options = settings(agents="[low, high, '*/agent.py']", rules="[{}]", games=20, exact="null")
    error = drunkard("benchmark", "--out", "out", "--timeout", 200, *options, fails=True)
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
