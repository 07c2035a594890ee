"""All the events of a game. Its record holds only the latest."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.events import unpack_seen
from drunkard_env._engine.record import MAX_EVENTS, Records

MAX_HISTORY = 50_000_000


class History:
    def __init__(self) -> None:
        self._archives: dict[int, bytearray] = {}

    def archive(self, records: Records, row: int) -> bytearray:
        """Copy out a game's new events, and return all that there are."""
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
        return self._archives[row]

    def seen(self, records: Records, row: int, seat: int, since_pick: bool) -> NDArray[np.int8]:
        events, game = np.frombuffer(self.archive(records, row), np.int16), records[row]
        if since_pick:
            events = events[
                max(len(events) - game["event_count"] + game["events_at_pick"][seat], 0) :
            ]
        seen = np.empty((len(events), 3), np.int8)
        return seen[: unpack_seen(records, events, seat, seen)]
