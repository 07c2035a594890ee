"""Trials of start-up time and memory. Each takes a fresh process."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import Trial

_START = "import gymnasium as gym, drunkard_env; env = gym.make('Drunkard-v0')\n"
_START += "env.reset(seed=0); env.step(0)"
# Unlike `ru_maxrss`, this peak is not inherited from the parent process.
_STATUS = Path("/proc/self/status")
_PEAK_KB = f"def peak(): return int(open('{_STATUS}').read().split('VmHWM:')[1].split()[0])\n"
_JOURNEY = """
from drunkard_agents import solve
from drunkard_env import Game, Rules, simulate
from drunkard_training import evaluate
game = Game(seed=0); game.observe(0); game.choose(game.offer[0])
gym.make_vec("Drunkard-v0", 8).reset(seed=0)
for name in "random low high heuristic counter ppo self_play tracker search".split():
    evaluate(name, games=2, threads=1)
simulate(Rules(), 100)
gym.make("DrunkardTabular-v0").reset(seed=0)
solve(Rules(ranks=3, suits=2))
"""


def seconds_to_run(code: str, cold: bool = False, **settings: str) -> Trial:
    """In a new process. With `cold` it has an empty cache, and so must compile."""

    def trial() -> float:
        with tempfile.TemporaryDirectory() as empty:
            start = time.perf_counter()
            environment = os.environ | settings | ({"NUMBA_CACHE_DIR": empty} if cold else {})
            subprocess.run(
                [sys.executable, "-c", code], env=environment, check=True, stdout=subprocess.DEVNULL
            )
            return time.perf_counter() - start

    return trial


def seconds_to_first_step(cold: bool) -> Trial:
    """With an empty cache it is plain Python. Otherwise the round to warm up fills the cache."""
    return seconds_to_run(_START, cold=cold, DRUNKARD_COMPILE_AT_ONCE="0" if cold else "1")


def seconds_to_try_everything(at_once: bool) -> Trial:
    """Each main feature once, from an empty cache. `at_once` leaves nothing to plain Python."""
    return seconds_to_run(_START + _JOURNEY, cold=True, DRUNKARD_COMPILE_AT_ONCE=f"{at_once:d}")


def seconds_to_stop() -> Trial:
    """From Ctrl-C in a long simulation to the end of the process."""
    # A process started in the background would ignore the signal.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code += "from drunkard_env import *; simulate(Rules(), 1); print(flush=True)\n"
    code += "simulate(Rules(), 10**8)"

    def trial() -> float:
        with subprocess.Popen(
            [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as run:
            assert run.stdout
            run.stdout.readline()
            time.sleep(0.5)
            start = time.perf_counter()
            run.send_signal(signal.SIGINT)
        return time.perf_counter() - start

    return trial


def bytes_per_game() -> Trial:
    """The growth of the peak memory with a large vector env, one step's results included."""
    return _printed_by(
        "import gymnasium as gym, numpy as np, drunkard_env\n"
        "def play(count):\n"
        "    envs = gym.make_vec('Drunkard-v0', count); envs.reset(seed=0)\n"
        "    for _ in range(20): envs.step(np.zeros(count, int))\n"
        "    return peak()\n"
        "few = play(1); print((play(500_000) - few) * 1024 / 500_000)"
    )


def megabytes_to_evaluate(games: int) -> Trial:
    """The peak memory of a new process that evaluates so many games."""
    return _printed_by(
        "from drunkard_agents import make_agent; from drunkard_env import Rules\n"
        "from drunkard_training import evaluate\n"
        f"evaluate(make_agent('low'), Rules(reorder='off'), {games}); print(peak() / 1024)"
    )


def _printed_by(code: str) -> Trial:
    if not _STATUS.exists():
        raise ImportError("measuring memory needs Linux")
    return lambda: float(subprocess.check_output([sys.executable, "-c", _PEAK_KB + code]))
