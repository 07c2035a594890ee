"""Forks, threads and signals."""

import contextlib
import functools
import json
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

NEW_PROCESS = """
import json, os, sys, gymnasium as gym, drunkard_env
from numba.core import event

found = {"extras": sorted({"pyspiel", "pettingzoo"} & set(sys.modules))}

env = gym.make("Drunkard-v0")
env.reset(), env.step(0)
parts = ("processes", "remote", "models", "traces", "tabular", "resolving")
found["loaded_by_make"] = [name for name in sys.modules if name.startswith("drunkard_") and any(
    part in name for part in parts
)]
with event.install_recorder("numba:compiler_lock") as loads:
    for players in (3, 4):
        gym.make("Drunkard-v0", players=players, ranks=6, view="events").reset()
    found["loads_for_other_rules"] = len(loads.buffer)
    gym.make("Drunkard-v0").unwrapped.action_masks()
    found["loads_for_another_kernel"] = len(loads.buffer)

import drunkard_agents, drunkard_env.pettingzoo
drunkard_env.Game(seed=0).ask(drunkard_agents.make_agent("ppo"))
found["torch"] = "torch" in sys.modules

if hasattr(os, "fork"):
    envs = gym.make_vec("Drunkard-v0", 4096, threads=2)
    envs.reset(seed=0)
    child = os.fork()
    found["step"] = int(envs.step([0] * 4096)[0].sum())
    if not child:
        os.write(1, b"%d\\n" % found["step"])
        os._exit(0)
    os.waitpid(child, 0)
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def new_process():
    """What one fresh interpreter finds. A start for each test would cost a second more."""
    printed = subprocess.check_output([sys.executable, "-c", NEW_PROCESS], text=True, timeout=600)
    *from_child, found = map(json.loads, printed.splitlines())
    return found | {"from_child": from_child}


def test_the_package_itself_imports_neither_openspiel_nor_pettingzoo(new_process):
    assert new_process["extras"] == []


def test_an_env_imports_nothing_for_processes_models_or_tables(new_process):
    assert new_process["loaded_by_make"] == []


def test_the_game_and_the_agents_load_no_torch(new_process):
    assert not new_process["torch"]


def test_one_compile_serves_any_number_of_players(new_process):
    assert new_process["loads_for_other_rules"] == 0 < new_process["loads_for_another_kernel"]


def last_step(envs):
    envs.reset(seed=0)
    return [envs.step(np.full(envs.num_envs, action)) for action in range(9)][-1][0]


@pytest.mark.parametrize(
    "start", [way for way in ("fork", "spawn") if way in get_all_start_methods()]
)
def test_async_vector_env(start):
    expected = last_step(gym.make_vec("Drunkard-v0", 4096, threads=2))[:1]
    make = functools.partial(gym.make, "drunkard_env:Drunkard-v0")
    envs = gym.vector.AsyncVectorEnv([make], context=start)
    try:
        assert (last_step(envs) == expected).all()
    finally:
        envs.close()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_steps_with_threads_of_its_own(new_process):
    assert new_process["from_child"] == [new_process["step"]]


def test_several_python_threads():
    def work(_):
        envs = gym.make_vec("Drunkard-v0", 2048)
        return last_step(envs).tobytes(), simulate(Rules(), 5000).tricks.tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(work, range(4)))) == 1


ENDLESS = """
import gymnasium
from drunkard_env import Rules, simulate
from drunkard_training import evaluate

def rules(put_back):
    return Rules(reorder="off", tie_choice=False, put_back=put_back, max_tricks=10**9)

for play in (
    lambda rules: simulate(rules, 9999),
    lambda rules: evaluate("low", rules, 9999),
    lambda rules: gymnasium.make_vec("Drunkard-v0", 999, rules=rules).reset(seed=0),
):
    play(rules("random"))  # It loads the same kernels, and soon ends.
    try:
        print("playing", flush=True)
        play(rules("seat_order"))
    except KeyboardInterrupt:
        print("stopped", flush=True)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_stops_games_that_would_take_days():
    with (
        subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=-1, text=True) as run,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            for _ in range(3):
                assert run.stdout.readline() == "playing\n"
                with pytest.raises(subprocess.TimeoutExpired):
                    run.wait(0.5)
                run.send_signal(signal.SIGINT)
                assert reader.submit(run.stdout.readline).result(timeout=60) == "stopped\n"
            assert run.wait(60) == 0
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
