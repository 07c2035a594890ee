"""Forks, threads and signals."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_all_start_methods

import gymnasium as gym
import numpy as np
import pytest
from numba.core import event

from drunkard_env import Rules, simulate
from drunkard_env._engine.machine.jit import kernel
from drunkard_env._engine.machine.waiting import give_up_on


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


def last_step(envs):
    envs.reset(seed=0)
    return [envs.step(np.full(envs.num_envs, action)) for action in range(9)][-1][0]


@pytest.mark.parametrize(
    "start", [way for way in ("fork", "spawn") if way in get_all_start_methods()]
)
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


ENDLESS = {
    "simulate": "simulate(rules, 9999)",
    "evaluate": "from drunkard_training import evaluate; evaluate('low', rules, 9999)",
    "envs": "import gymnasium; gymnasium.make_vec('Drunkard-v0', 999, rules=rules).reset(seed=0)",
}


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_stops_games_that_would_take_days(call):
    """The first round has the same kernels loaded, and soon ends."""
    code = f"""
from drunkard_env import Rules, simulate
for put_back in ("random", "seat_order"):
    rules = Rules(reorder="off", tie_choice=False, put_back=put_back, max_tricks=10**9)
    {ENDLESS[call]}
    print(flush=True)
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


@pytest.mark.parametrize("thread", ["main", "worker"])
def test_ctrl_c_ends_a_compile_and_the_next_try_works(thread, tmp_path, monkeypatch):
    """In the main thread it comes inside code that swallows exceptions, as LLVM's callbacks do."""
    stop = [False]

    class Interrupt(event.Listener):
        def on_start(self, _):
            if thread == "main":
                with contextlib.suppress(KeyboardInterrupt):
                    signal.raise_signal(signal.SIGINT)
            stop[0] = True

        def on_end(self, _):
            pass

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    twice = kernel(double)
    with (
        ThreadPoolExecutor(1, initializer=give_up_on, initargs=(stop,)) as pool,
        event.install_listener("numba:compile", Interrupt()),
        pytest.raises(KeyboardInterrupt),
    ):
        twice(2) if thread == "main" else pool.submit(twice, 2).result()
    assert not list(tmp_path.rglob("*.nbc"))
    assert twice(2) == 4
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def double(number):
    return 2 * number
