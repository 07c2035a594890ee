"""Compiling, and the cache of compiled code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import drunkard_env

PROBE = """
from drunkard_env._engine.machine.jit import kernel
from drunkard_env._engine.record import rank_of
@kernel
def probe(card):
    return rank_of(card)
"""
COMPILED, LOADED = ("8", 1), ("8", 0)


@pytest.fixture
def package(tmp_path):
    """A copy of the package with one tiny kernel, which calls into another file."""
    package = tmp_path / "site" / "drunkard_env"
    ignored = shutil.ignore_patterns("*.pyc")
    shutil.copytree(Path(drunkard_env.__file__).parent, package, ignore=ignored)
    (package / "_engine" / "probe.py").write_text(PROBE)
    return package


def run(package, cache, first=""):
    """What the kernel returns in a new process, and the lines that it writes to stderr."""
    code = f"{first}\nfrom drunkard_env._engine.probe import probe\nprint(probe(32))"
    settings = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", code],
        cwd=package.parent,
        env=settings,
        capture_output=True,
        text=True,
    )
    return ran.stdout.strip(), len(ran.stderr.splitlines())


def test_damaged_or_outdated_code_is_compiled_again_and_only_a_compile_says_so(package, tmp_path):
    cache = tmp_path / "cache"
    assert run(package, cache) == COMPILED
    (code,) = cache.rglob("*.nbc")
    code.write_bytes(code.read_bytes()[:500] + bytes(500) + code.read_bytes()[1000:])
    assert [run(package, cache), run(package, cache)] == [COMPILED, LOADED]
    record = package / "_engine" / "record.py"
    record.write_text(record.read_text().replace("card >> 2", "card >> 3"))
    assert run(package, cache) == ("4", 1)


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file sizes")
def test_it_writes_nothing_into_the_install_and_needs_no_cache(package, tmp_path):
    files = sorted(package.rglob("*"))
    (tmp_path / "a file").touch()
    assert run(package, tmp_path / "a file" / "cache") == COMPILED
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert run(package, tmp_path / "cache", full_disk) == COMPILED
    assert sorted(package.rglob("*")) == files
