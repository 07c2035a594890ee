"""Room for a forecast to work in, since compiled code here never allocates."""

import threading

from drunkard_env._engine.counting.forecast import new_scratch
from drunkard_env._engine.counting.projection import new_projection


class _Scratch(threading.local):
    """Each thread has its own. Making it anew would take longer than a pick."""

    def __init__(self) -> None:
        self.arrays = (*new_scratch(), *new_projection())
        """The `terms` and `slots` of `forecast`, then `project`'s last three arguments."""


SCRATCH = _Scratch()
