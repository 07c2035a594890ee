"""All the events of a game. Its record holds only the latest."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.events import hide_lifted_cards, unpack_seen
from drunkard_env._engine.record import MAX_EVENTS, RecordArray, Rows

MAX_HISTORY = 50_000_000
_NO_SEAT = -2
_NO_EVENTS = np.empty(0, np.int16)


@dataclasses.dataclass
class _Archive:
    """The events that were copied out of one game's record."""

    packed: bytearray
    dropped: int
    """The number of earlier events that were dropped to make room."""


class History:
    """The archived events of a batch's games, by row.

    Args:
        must_be_whole: Whether a game that passes the limit is an error. If not, its archive
            starts afresh, and only asking for the lost events is an error.
        limit: The most events to keep for one game. By default, `MAX_HISTORY`.
    """

    def __init__(self, *, must_be_whole: bool = False, limit: int | None = None) -> None:
        self._must_be_whole = must_be_whole
        self._limit = limit or MAX_HISTORY
        self._archives: dict[int, _Archive] = {}
        self._past_for: Rows | None = None
        """By row of redrawn games, the one seat whose past they share with their originals."""

    def archive(self, records: RecordArray, row: int) -> None:
        """Copy out a game's new events, before its record overwrites them."""
        archived = records["events_archived"].item(row)
        count = records["event_count"].item(row)
        if self._archive_of(records, row) is None:
            self._archives[row] = _Archive(bytearray(), dropped=0)
        if count - self._archives[row].dropped > self._limit:
            if self._must_be_whole:
                raise self._too_long("lower max_tricks, or leave the history off")
            self._archives[row] = _Archive(bytearray(), dropped=archived)
        numbers = np.arange(max(archived, count - MAX_EVENTS), count)
        self._archives[row].packed += records["events"][row].take(numbers, mode="wrap").tobytes()
        records["events_archived"][row] = count

    def archived(self, row: int) -> NDArray[np.int16]:
        """The packed events that were last archived for this row, of all seats."""
        if row not in self._archives:
            return _NO_EVENTS
        return np.frombuffer(self._archives[row].packed, np.int16)

    def seen(
        self, records: RecordArray, row: int, seat: int, since_pick: bool, ranks: bool
    ) -> NDArray[np.int8]:
        """What `Batch.events` returns. It is an error if some of those events are not there."""
        if not since_pick and self._past_for is not None and self._past_for[row] != seat:
            raise ValueError(
                f"this resampled game has no past for seat {seat}: it has only that of the seat "
                "it was drawn for, and only if the original kept its history"
            )
        archive = self._archives.get(row)
        # This runs at each step, and `_archive_of` reads the record, which is slow. So it is last.
        if archive and archive.dropped and self._archive_of(records, row):
            first_wanted = records["events_at_pick"][row, seat] if since_pick else 0
            if first_wanted < archive.dropped:
                raise self._too_long("its first events are gone")

        earlier = self.archived(row)
        seen = np.empty((len(earlier) + MAX_EVENTS, 3), np.int8)
        count = unpack_seen(records, row, seat, since_pick, ranks, earlier, seen)
        return seen[:count].copy()

    def as_seen(self, records: RecordArray, rows: Rows, seats: Rows, whole: bool) -> "History":
        """For redrawn copies of these games: the past, less the cards that the seats never saw.

        Unless these games kept their `whole` history, the copies have no past.
        """
        copy = History(limit=self._limit)
        copy._past_for = np.where(whole, seats, _NO_SEAT)
        if self._past_for is not None:  # These games are redrawn copies themselves.
            copy._past_for[self._past_for[rows] != seats] = _NO_SEAT
        if not self._archives:
            return copy
        for new_row, row in enumerate(rows.tolist()):
            archive = self._archive_of(records, row)
            if archive is not None:
                seen = hide_lifted_cards(self.archived(row), seats.item(new_row))
                copy._archives[new_row] = _Archive(bytearray(seen), archive.dropped)
        return copy

    def _archive_of(self, records: RecordArray, row: int) -> _Archive | None:
        """The archive of the game in this row, unless it is left over from an earlier game."""
        if row in self._archives and records["events_archived"][row]:
            return self._archives[row]
        return None

    def _too_long(self, advice: str) -> ValueError:
        return ValueError(
            f"a game's history may have {self._limit:,} events, and this one has more: {advice}"
        )
