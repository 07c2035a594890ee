"""The `info` that comes with an observation, for the envs and for agents alike."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch, Pending, Rows

HistoryOption: TypeAlias = bool | Literal["list"]
"""Whether `info` has the events, and whether as an array or as a list."""
# Making a NumPy number takes a twentieth of a step, so the usual ones are made once.
_NUMBERS, _NO_SHARE = tuple(np.arange(2048, dtype=np.int64)), np.float64(0)


def make_info(
    mask: Any, seat: int, tricks: int, events: Any = None, loser_share: float = 0
) -> dict[str, Any]:
    """TorchRL needs the same keys at every step, and a NumPy type for each value."""
    info = {
        "action_mask": mask,
        "seat": _NUMBERS[seat],
        "tricks": _NUMBERS[tricks] if tricks < 2048 else np.int64(tricks),
        "loser_share": np.float64(loser_share) if loser_share else _NO_SHARE,
    }
    if events is not None:
        info["events"] = events
    return info


def pending_infos(batch: Batch, rows: Rows, pending: Pending) -> list[dict[str, Any]]:
    """What an env with `history=True` would give each seat to move."""
    masks, seats = (pending.offers > 0).astype(np.int8), pending.seats.tolist()
    events = [batch.events(*each, ranks=True) for each in zip(rows.tolist(), seats, strict=True)]
    return list(map(make_info, masks, seats, pending.tricks.tolist(), events))


def events_as(history: HistoryOption, events: NDArray[np.int8]) -> Any:
    return list(map(tuple, events.tolist())) if history == "list" else events


def check_history(history: Any) -> HistoryOption:
    if isinstance(history, bool | np.bool_):
        return bool(history)
    if history != "list":
        raise ValueError(f"history must be True, False or 'list', not {history!r}")
    return "list"
