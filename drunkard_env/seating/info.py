"""The `info` that comes with an observation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env.core import Batch, Pending, Rows


def seen_events(batch: Batch, row: int, seat: int) -> NDArray[np.int8]:
    """`info["events"]`: (kind, role, rank) for all that the seat saw since its last pick."""
    events = batch.events(row, seat)
    events[:, 2] >>= 2
    return events


def pending_infos(batch: Batch, rows: Rows, pending: Pending) -> list[dict[str, Any]]:
    """What an env with `history=True` would give each seat to move."""
    masks = (pending.offers > 0).astype(np.int8)
    games = zip(rows.tolist(), masks, pending.seats.tolist(), pending.tricks.tolist(), strict=True)
    return [
        {
            "action_mask": mask,
            "seat": seat,
            "tricks": tricks,
            "events": seen_events(batch, row, seat),
        }
        for row, mask, seat, tricks in games
    ]
