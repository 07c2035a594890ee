"""All the events of a game. Its record holds only the latest."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.events import is_seen_by, unpack_seen, without_card
from drunkard_env._engine.record import MAX_EVENTS, Records, Rows

MAX_HISTORY = 50_000_000
_NO_SEAT = -2
_NO_EVENTS = np.empty(0, np.int16)


class History:
    """At `MAX_HISTORY` events a game's archive starts afresh, unless all of it is `needed`."""

    def __init__(self, needed: bool = False) -> None:
        self._needed = needed
        self._archives: dict[int, bytearray] = {}
        self._dropped: dict[int, int] = {}
        """By row, the number of the first event that is still there."""
        self._past_for: Rows | None = None
        """By row of redrawn games, the one seat whose past they share with their originals."""

    def archive(self, records: Records, row: int) -> None:
        """Copy out a game's new events, before its record overwrites them."""
        archived, count = records["events_archived"].item(row), records["event_count"].item(row)
        if not archived or row not in self._archives:
            self._archives[row], self._dropped[row] = bytearray(), 0
        if count - self._dropped[row] > MAX_HISTORY:
            if self._needed:
                raise _too_long("lower max_tricks, or leave the history off")
            self._archives[row], self._dropped[row] = bytearray(), archived
        places = np.arange(max(archived, count - MAX_EVENTS), count)
        self._archives[row] += records["events"][row].take(places, mode="wrap").tobytes()
        records["events_archived"][row] = count

    def seen(
        self, records: Records, row: int, seat: int, since_pick: bool, ranks: bool
    ) -> NDArray[np.int8]:
        if not since_pick and self._past_for is not None and self._past_for[row] != seat:
            raise ValueError(
                f"this resampled game has no past for seat {seat}: it has only that of the seat "
                "it was drawn for, and only if the original kept its history"
            )
        if self._dropped.get(row) and records["events_archived"][row]:
            first = records["events_at_pick"][row, seat] if since_pick else 0
            if first < self._dropped[row]:
                raise _too_long("its first events are gone")
        archive = self._events_of(row)
        seen = np.empty((len(archive) + MAX_EVENTS, 3), np.int8)
        return seen[: unpack_seen(records, row, seat, since_pick, ranks, archive, seen)].copy()

    def as_seen(self, records: Records, rows: Rows, seats: Rows, whole: bool) -> "History":
        """For redrawn copies of these games: the past, less the cards that the seats never saw."""
        copy, sharing = History(), seats if self._past_for is None else self._past_for[rows]
        copy._past_for = np.where((sharing == seats) & whole, seats, _NO_SEAT)
        for new, row in enumerate(rows.tolist() if self._archives else ()):
            if row in self._archives and records["events_archived"][row]:
                events = self._events_of(row)
                seen = np.where(is_seen_by(events, seats.item(new)), events, without_card(events))
                copy._archives[new], copy._dropped[new] = bytearray(seen), self._dropped[row]
        return copy

    def _events_of(self, row: int) -> NDArray[np.int16]:
        return np.frombuffer(self._archives[row], np.int16) if row in self._archives else _NO_EVENTS


def _too_long(advice: str) -> ValueError:
    return ValueError(
        f"a game's history may have {MAX_HISTORY:,} events, and this one has more: {advice}"
    )
