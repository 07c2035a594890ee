"""A class's files: each gets its own mark, whatever the others do."""

import copy
import csv
import ctypes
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
from stable_baselines3 import PPO

from drunkard_env import Mix
from drunkard_training import compare, evaluate
from tests.training.runs import read, settings

GAMES = 60
IS_WINE = os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version")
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


def test_the_mark_is_the_same_whatever_was_imported_first():
    """The opponent brings torch into the process before the agent's file is run."""
    draws = hand_in("a", "import torch\npolicy = lambda _: int(torch.randint(9, ()))")
    PPO("MlpPolicy", gym.make("Drunkard-v0"), seed=0).save("teacher.zip")
    torch.manual_seed(3)
    looped = evaluate(lambda _: int(torch.randint(9, ())), None, 6, 3, opponent="teacher.zip")
    compared = compare(draws, games=6, seed=3, opponent="teacher.zip", keep_going=True)
    assert compared.rows[0].result == looped


def test_an_object_in_a_process_is_seeded_and_the_caller_is_not():
    coin = lambda _: random.choice([0, 8])  # noqa: E731
    random.seed(5)
    looped = evaluate(coin, games=GAMES, seed=5)
    state = random.getstate()
    rows = compare(coin, coin, games=GAMES, seed=5, timeout=600).rows
    assert [row.result for row in rows] == [looped, looped]
    assert random.getstate() == state


@pytest.mark.parametrize(
    "code",
    [
        "def policy(seen): raise KeyboardInterrupt",
        "def policy(seen): raise GeneratorExit",
        "raise BaseException('early')",
        "def __getattr__(name): raise KeyError(name)",
        "class Odd:\n    def __getattr__(self, name): raise KeyError(self)\npolicy = Odd()",
        "class Odd(Exception):\n    __str__ = None\ndef policy(seen): raise Odd",
        "class Odd(ValueError): pass\n" + BATCH + "    def bind(self, rules): raise Odd(self)",
    ],
)
def test_whatever_an_agent_raises_is_its_row(code):
    sound, odd = compare(hand_in("odd", code), "low", games=4, keep_going=True).rows
    assert (sound.agent, sound.error) == ("low", None)
    assert odd.agent == "odd/agent.py"
    assert odd.error


def test_a_class_that_the_file_pickled_as_a_script_is_found():
    code = "import pickle\nclass Table: rank = 8\n"
    code += "if __name__ == '__main__': pickle.dump(Table(), open('table', 'wb'))\n"
    code += "else: table = pickle.load(open('table', 'rb'))\npolicy = lambda _: table.rank"
    file = hand_in("a", code)
    subprocess.run([sys.executable, "agent.py"], cwd="a", check=True)
    assert evaluate(file, games=GAMES).loser_rate == rates()[1]


@pytest.mark.parametrize("how", ["kill"] if os.name == "nt" else ["kill", "Ctrl-C"])
def test_a_stopped_command_leaves_no_process_and_no_row_behind(drunkard, how):
    files = hand_in("a", NOTED), hand_in("endless", ENDLESS)
    command = "compare", *files, "--games", GAMES, "--threads", 1, "--json"
    printed = stop_at_the_endless(how, *command)
    if how == "Ctrl-C":
        a, endless = json.loads(printed)["agents"]
        assert (a["loser_rate"], endless["error"]) == (rates()[0], "it had not finished at Ctrl-C")
    hand_in("endless", LAZY)
    drunkard(*command)
    assert imports() == ["a", "a"]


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
    assert c["failure"]["cause"] == "its process ended with exit code 3, after 0 of 60 games"
    pairs = {(p["agent"][0], p["against"][0]): p.get("mean_tricks") for p in results["round_robin"]}
    assert pairs["a", "b"] == pairs["l", "h"]


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), "60", True])
def test_a_bad_timeout(timeout):
    with pytest.raises(ValueError, match="timeout must be a number of seconds"):
        compare("low", "high", timeout=timeout)
