"""The cache of compiled code."""

import os
import shutil
from pathlib import Path

import pytest

import drunkard_env
from tests.env.test_processes import python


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


def test_table_sizes_cached_by_different_processes_are_not_mixed_up(installed, tmp_path):
    package, _ = installed
    (package / "engine" / "probe.py").write_text(
        "from drunkard_env.engine.base.jit import kernel\n"
        "from drunkard_env.engine.deal import deal\n"
        "@kernel\ndef probe(games):\n    deal(games[0], 0, 0)\n    return games[0].playing\n"
    )

    def players_at(*tables):
        code = f"""
import numpy as np
from drunkard_env.engine.probe import probe
from drunkard_env.engine.record import game_type
print([probe(np.zeros(1, game_type(players))) for players in {tables}])
"""
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return python(code, cwd=package.parent, env=settings).strip()

    assert [players_at(2), players_at(3), players_at(2, 3)] == ["[3]", "[7]", "[3, 7]"]
    # Two processes that save at the same moment can leave each other's code under a name.
    two, three = sorted((tmp_path / "cache").rglob("*.nbc"))
    shutil.copy(two, three)
    assert players_at(3) == "[7]"


def test_cached_kernels_run_without_loading_the_compiler():
    code = """
import sys, gymnasium as gym, drunkard_env
env = gym.make("Drunkard-v0")
env.reset(seed=0)
print(env.step(0)[0].sum(), "numba.np.arraymath" in sys.modules)
"""
    first, cached = python(code).split(), python(code).split()
    assert cached == [first[0], "False"]
