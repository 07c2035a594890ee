"""Small work runs as plain Python, and gives what the machine code gives."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from drunkard_env import Game, Rules
from drunkard_env._engine import steps
from drunkard_env._engine.learner_batch import LearnerBatch
from drunkard_env._engine.machine import jit, plain, waiting
from drunkard_env._engine.machine.bits import is_machine_code

COMPILES = "the probe"
NOTICE = "drunkard-env: compiling the probe, to run fast from now on.\n"
CASES = [
    {},
    {"players": 3, "reorder": "deck", "face_down_cards": 3, "max_tricks": 40},
    {"players": 4, "ranks": 13, "tie_players": "tied", "mode": "first_out", "max_tricks": 40},
    {"reorder": "off", "put_back": "high_first", "ranks": 5},
    {"variant": "classic", "put_back": "seat_order", "max_tricks": 2500},
]


def run(code, cache):
    settings = os.environ | {"NUMBA_CACHE_DIR": str(cache), "DRUNKARD_COMPILE_AT_ONCE": "0"}
    ran = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=settings,
        capture_output=True,
        encoding="utf-8",
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.split(), ran.stderr


def probe(work):
    return is_machine_code()


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Gives a kernel and its allowance as a process starts with them. Only the disk is shared."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("DRUNKARD_COMPILE_AT_ONCE", "0")

    def start():
        waiting._announce.cache_clear()
        monkeypatch.setattr(jit, "ALLOWANCE", plain.Allowance())
        kernel = jit.lazy_kernel(probe)
        return lambda size=1: kernel(np.zeros(size)), jit.ALLOWANCE

    return start


def test_it_compiles_once_the_time_is_spent_and_later_processes_load_at_once(new_process, capsys):
    is_compiled, allowance = new_process()
    assert not is_compiled()
    allowance.spend(1.5)
    assert not is_compiled()
    allowance.spend(0.5)
    assert (is_compiled(), capsys.readouterr().err) == (True, NOTICE)
    is_compiled, _ = new_process()
    assert (is_compiled(), capsys.readouterr().err) == (True, "")


def test_large_work_compiles_at_once(new_process, capsys):
    is_compiled, _ = new_process()
    assert (is_compiled(10**6), is_compiled(), capsys.readouterr().err) == (True, True, NOTICE)


def test_short_processes_do_not_stay_slow_for_ever(new_process, capsys):
    is_compiled, allowance = new_process()
    assert not is_compiled()
    allowance.spend(14.5)
    is_compiled, allowance = new_process()
    assert (is_compiled(), capsys.readouterr().err) == (False, "")
    allowance.spend(0.6)
    assert (is_compiled(), capsys.readouterr().err) == (True, NOTICE)


def digests():
    """Of all that envs and games show, under rules that reach every part of the engine."""
    for options in CASES:
        shown, chance = [], np.random.default_rng(0)
        for view in ("memory", "open", "events"):
            env = gym.make("Drunkard-v0", view=view, history=view == "events", **options)
            shown.append(env.reset(seed=1))
            for _ in range(30 if options.get("variant") is None else 0):
                shown.append(env.step(chance.integers(env.action_space.n)))
                if shown[-1][2] or shown[-1][3]:
                    shown.append(env.reset())
        envs = gym.make_vec("Drunkard-v0", 3, **options)
        shown += [envs.reset(seed=2), envs.step(np.zeros(3, int)), envs.action_masks()]
        game = Game(env.unwrapped.rules, seed=3)
        while not game.over and game.tricks < 15:
            shown.append(game.resample(game.to_move, seed=4).observe(1))
            game.choose(game.ask("low"))
        shown.append(game.events(0))
        with np.printoptions(floatmode="unique", threshold=10**6):
            yield hashlib.sha256(repr(shown).encode()).hexdigest()


def test_plain_python_shows_the_same_bits_and_compiles_nothing(tmp_path):
    code = "from tests.env.test_plain_start import *\n"
    code += "plain.SECONDS_PER_PROCESS = plain.SECONDS_PER_MACHINE = 1e9; print(*digests())"
    assert run(code, tmp_path) == (list(digests()), "")


def first_step(monkeypatch, kernels, **rules):
    """A step whose calls go to these kernels in turn. Returns what it gives, and the calls."""
    batch, calls = LearnerBatch(Rules(**rules), 1, "memory"), []
    batch.set_views([["memory"], []])

    def step_one(*arguments):
        calls.append(kernels[min(len(calls), len(kernels) - 1)])
        return calls[-1](*arguments)

    monkeypatch.setattr(steps, "step_one", step_one)
    batch.deal(batch.rows, [[0, 3], [4, 1, 2]])
    observation, _, columns = batch.step_one(0, 0, True)
    return (observation.tolist(), columns, batch.records.tobytes()), len(calls)


def test_a_game_that_goes_round_in_circles_switches_in_the_middle_of_a_step(monkeypatch):
    compiled = steps.step_one
    kernels = [lambda *arguments: plain.run_plain(compiled.__wrapped__, *arguments), compiled]
    rules = {"reorder": "off", "tie_choice": False, "put_back": "winner_first"}
    rules |= {"six_beats_ace": False, "max_tricks": 10**6}
    whole, _ = first_step(monkeypatch, [compiled], **rules)
    assert whole[1][-1] == 10**6
    assert first_step(monkeypatch, kernels, **rules) == (whole, 2)


def test_ctrl_c_in_plain_python_leaves_the_games_as_they_were():
    def interrupted(games):
        games[0].tricks = 5
        raise KeyboardInterrupt

    records = LearnerBatch(Rules(), 1, "table").records
    with pytest.raises(KeyboardInterrupt):
        plain.run_plain(interrupted, records)
    assert records["tricks"] == 0
