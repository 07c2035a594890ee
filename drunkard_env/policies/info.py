"""The `info` that comes with an observation, for the envs and for agents alike."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch, Pending, Rows

HistoryOption: TypeAlias = bool | Literal["list"]
"""Whether `info` has the events, and whether as an array or as a list."""


def make_info(
    mask: Any, seat: Any, tricks: Any, events: Any = None, loser_share: Any = None
) -> dict[str, Any]:
    """Of one game, or with an array in each place, of many."""
    info = {"action_mask": mask, "seat": seat, "tricks": tricks}
    if loser_share is not None:
        info["loser_share"] = loser_share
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
