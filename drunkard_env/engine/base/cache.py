"""Where machine code is kept, and the repairs that make Numba's cache safe to share.

Numba misses a change in a callee's file. So the cache folder is named after a hash of all the
source that a kernel can call, and it lies outside the install, which may be read-only.
"""

import functools
import hashlib
import itertools
import os
import tempfile
from pathlib import Path
from typing import Any

import numba
from numba.core.bytecode import FunctionIdentity
from numba.core.runtime import rtsys

_ENGINE = Path(__file__).parents[1]


@functools.cache
def cache_folder(source_folder: Path) -> str:
    """Empty when there is nowhere to write: every process then compiles for itself."""
    digest = hashlib.sha256(f"boundscheck={numba.config.BOUNDSCHECK}".encode())
    for source in sorted({*_ENGINE.rglob("*.py"), *source_folder.glob("*.py")}):
        digest.update(source.read_bytes())
    try:
        root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(root, "drunkard-env", digest.hexdigest()[:16])
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return ""
    return str(folder)


def replace_loader(cache: Any) -> None:
    """Numba's own loader imports the whole compiler and SciPy, which doubles the time to start."""

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            code = cache._load_overload(signature, context)
        # Two processes that save at the same moment can pick the same file name.
        return code if code is not None and code.signature.args == tuple(signature) else None

    if hasattr(cache, "_load_overload"):
        cache.load_overload = load


def _make_symbols_unique() -> None:
    """Numba numbers its symbols from 1 in every process.

    Two table sizes cached by two processes could get one name, and run each other's code.
    """
    FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(7)))


_make_symbols_unique()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_make_symbols_unique)
