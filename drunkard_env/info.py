"""The `info` that comes with each observation."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Info: TypeAlias = dict[str, Any]
"""Gymnasium's type. A wrapper may add anything to it."""

# Making a NumPy number takes a twentieth of a step, so the usual ones are made once.
_MADE_ONCE = 2048
_NUMBERS = tuple(np.arange(_MADE_ONCE, dtype=np.int64))
_NO_SHARE = np.float64(0)


def make_info(
    mask: NDArray[np.int8], seat: int, tricks: int, events: object = None, loser_share: float = 0
) -> Info:
    """A step's info. TorchRL needs the same keys at every step, and a NumPy type for each value."""
    info: Info = {
        "action_mask": mask,
        "seat": _NUMBERS[seat],
        "tricks": _NUMBERS[tricks] if tricks < _MADE_ONCE else np.int64(tricks),
        "loser_share": np.float64(loser_share) if loser_share else _NO_SHARE,
    }
    if events is not None:
        info["events"] = events
    return info
