"""All the events of a game. Its record holds only the latest."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.events import unpack_seen
from drunkard_env._engine.record import MAX_EVENTS, Records

MAX_HISTORY = 50_000_000


class History:
    def __init__(self) -> None:
        self._archives: dict[int, bytearray] = {}

    def archive(self, records: Records, row: int) -> None:
        """Copy out a game's new events, before its record overwrites them."""
        game = records[row]
        archived, count = int(game["events_archived"]), int(game["event_count"])
        if count > MAX_HISTORY:
            raise ValueError(
                f"a game's history may have {MAX_HISTORY:,} events, and this one goes on: "
                "lower max_tricks, or leave the history off"
            )
        if not archived or row not in self._archives:
            self._archives[row] = bytearray()
        places = np.arange(max(archived, count - MAX_EVENTS), count) % MAX_EVENTS
        self._archives[row] += game["events"][places].tobytes()
        game["events_archived"] = count

    def seen(self, records: Records, row: int, seat: int, since_pick: bool) -> NDArray[np.int8]:
        archive = np.frombuffer(self._archives.get(row, bytearray()), np.int16)
        seen = np.empty((len(archive) + MAX_EVENTS, 3), np.int8)
        return seen[: unpack_seen(records, row, seat, since_pick, False, archive, seen)].copy()
