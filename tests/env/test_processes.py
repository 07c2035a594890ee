"""Forks, threads, signals and the cache of compiled code."""

import functools
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import drunkard_env
from drunkard_env import Rules, simulate


def python(code, **arguments):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True, **arguments).stdout


def test_the_game_and_the_agents_load_no_torch():
    code = """
import sys, drunkard_agents, drunkard_env.pettingzoo
drunkard_env.Game(seed=0).ask(drunkard_agents.make_agent("ppo"))
print("torch" in sys.modules)
"""
    assert python(code) == "False\n"


def test_cached_kernels_run_without_loading_the_compiler():
    code = """
import sys, gymnasium as gym, drunkard_env
env = gym.make("Drunkard-v0")
env.reset(seed=0)
print(env.step(0)[0].sum(), "numba.np.arraymath" in sys.modules)
"""
    first, cached = python(code).split(), python(code).split()
    assert cached == [first[0], "False"]


def last_step(envs):
    envs.reset(seed=0)
    return [envs.step(np.full(envs.num_envs, action)) for action in range(9)][-1][0]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_async_vector_env(start):
    expected = last_step(gym.make_vec("Drunkard-v0", 4096, threads=2))[:2]
    make = functools.partial(gym.make, "drunkard_env:Drunkard-v0")
    envs = gym.vector.AsyncVectorEnv([make] * 2, context=start)
    try:
        assert (last_step(envs) == expected).all()
    finally:
        envs.close()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_steps_with_threads_of_its_own():
    code = """
import os, gymnasium as gym, drunkard_env
envs = gym.make_vec("Drunkard-v0", 4096, threads=2)
envs.reset(seed=0)
child = os.fork()
os.write(1, b"%d\\n" % envs.step([0] * 4096)[0].sum())
os.waitpid(child, 0) if child else os._exit(0)
"""
    first, second = python(code, timeout=200).split()
    assert first == second


def test_several_python_threads():
    def work(_):
        envs = gym.make_vec("Drunkard-v0", 2048)
        return last_step(envs).tobytes(), simulate(Rules(), 5000).tricks.tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(4)))) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_stops_a_simulation_that_would_take_days():
    code = """
from drunkard_env import Rules, simulate
rules = Rules(reorder="off", tie_choice=False,
    put_back="winner_first", six_beats_ace=False, max_tricks=10**9)
simulate(Rules(), 1)
print(flush=True)
simulate(rules, 100_000, hands=[[0, 3], [4, 1, 2]])
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=-1, stderr=-1, text=True) as run:
        try:
            run.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(0.5)
            run.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in run.communicate(timeout=60)[1]
        finally:
            run.kill()


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with one tiny kernel, which calls into another file."""
    package = tmp_path / "site" / "drunkard_env"
    shutil.copytree(
        Path(drunkard_env.__file__).parent, package, ignore=shutil.ignore_patterns("*.pyc")
    )
    (package / "engine" / "probe.py").write_text(
        "from drunkard_env.engine.base.jit import kernel\n"
        "from drunkard_env.engine.record import rank_of\n"
        "@kernel\ndef probe():\n    return rank_of(32)\n"
    )

    def run(cache):
        code = "from drunkard_env.engine.probe import probe\n"
        code += "print(probe(), len(probe.stats.cache_hits))"
        settings = {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        return python(code, cwd=package.parent, env=os.environ | settings).split()

    return package, run


def test_a_change_in_a_callees_file_is_never_served_from_the_cache(installed, tmp_path):
    package, run = installed
    assert [run(tmp_path / "cache"), run(tmp_path / "cache")] == [["8", "0"], ["8", "1"]]
    record = package / "engine" / "record.py"
    record.write_text(record.read_text().replace("card >> 2", "card >> 3"))
    assert run(tmp_path / "cache") == ["4", "0"]


def test_it_writes_nothing_into_the_install_and_needs_no_cache(installed, tmp_path):
    package, run = installed
    files = sorted(package.rglob("*"))
    (tmp_path / "a file").touch()
    assert run(tmp_path / "a file" / "cache") == ["8", "0"]
    assert sorted(package.rglob("*")) == files
