"""Room for a forecast to work in, since compiled code here never allocates."""

import threading
from typing import TypeAlias

from drunkard_env._engine.counting.forecast import new_scratch
from drunkard_env._engine.counting.projection import new_projection
from drunkard_env._engine.machine.types import Floats

Scratch: TypeAlias = tuple[Floats, Floats, Floats, Floats, Floats]
"""`terms` and `slots` for `forecast`, then `prospects`, `cards` and `opens` for `project`."""


class _ScratchPerThread(threading.local):
    """Each thread has its own. Making it anew would take longer than a pick."""

    def __init__(self) -> None:
        self.arrays: Scratch = (*new_scratch(), *new_projection())


SCRATCH = _ScratchPerThread()
