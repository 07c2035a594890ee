"""Many games under one set of rules."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine import rows as kernels
from drunkard_env._engine.forecast_view import ForecastWriter
from drunkard_env._engine.history import History
from drunkard_env._engine.machine import tally
from drunkard_env._engine.machine.bits import each_bit, has
from drunkard_env._engine.play import loser_share
from drunkard_env._engine.record import (
    ANY_SEAT,
    GAME,
    GAME_STREAM,
    MAX_SEATS,
    OVER,
    WAITING,
    new_records,
    rank_of,
)
from drunkard_env._engine.record import Rows as Rows
from drunkard_env.cards import card_name, check_hands
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import DECISIONS, Decision, Rules

NOBODY = kernels.NOBODY
_SHARES = np.array(
    [[loser_share(sharers, seat) for seat in range(MAX_SEATS)] for sharers in range(1 << MAX_SEATS)]
)


class Pending(NamedTuple):
    """The picks that some games wait for, one row a game."""

    offers: NDArray[np.int8]
    seeds: NDArray[np.uint64]
    game_seeds: NDArray[np.uint64]
    seats: Rows
    tricks: Rows
    games_begun: Rows
    """Rises with each deal in that row of the batch."""


class Outcomes(NamedTuple):
    """How some games ended for their learners."""

    loser_share: NDArray[np.float64]
    tricks: NDArray[np.int32]
    unfinished: NDArray[np.bool_]


class State(NamedTuple):
    """One game as it lies on the table. Its only secrets are the cards of the seat to move."""

    learner: int
    to_move: int | None
    decision: Decision | None
    picked: list[int]
    """The cards that it has already placed in this arrangement."""
    offer: list[int]
    pot: list[tuple[int, int | None]]
    """Each card with the seat that laid it. None lies face down."""
    tricks: int
    deck_sizes: list[int]
    playing: list[int]
    over: bool
    unfinished: bool
    losers: list[int]
    loser_share: list[float]

    @property
    def offered_ranks(self) -> list[int]:
        return [rank_of(card) for card in self.offer]


def nearest_on_offer(offer: Sequence[int], wish: int) -> int:
    return tally.nearest(sum(map(tally.one, offer)), wish)


class Batch:
    """A role is a seat counted from each game's learner, and `rows` names some of the games."""

    def __init__(self, rules: Rules, games: int | NDArray[Any]) -> None:
        self.rules = rules
        self.records = new_records(rules, games) if isinstance(games, int) else games
        """For kernels. Python reads them through this class alone."""
        self.rows = np.arange(len(self.records), dtype=np.int64)
        self.first_id = 0
        """Tells these games from those of other batches that an agent plays at the same time."""
        self.keeps_history, self._history = False, History()

    def seat(self, views: Sequence[Sequence[View]], rows: Rows | None = None) -> None:
        """Before a deal, name the views that each role reads. With none, it plays at random."""
        kinds = [[VIEWS[view] for view in theirs] for theirs in views]
        remembering = [any(kind.keeps_memory for kind in theirs) for theirs in kinds]
        rows = self.rows if rows is None else rows
        self.records["random_roles"][rows] = _mask([not theirs for theirs in kinds])
        self.records["remembering_roles"][rows] = _mask(remembering)
        self.records["notes_events"] |= any(kind.keeps_events for each in kinds for kind in each)

    def keep_all_memory(self) -> None:
        """Random play then lifts its cards as any seat does, so its picks show among its events."""
        self.records["remembering_roles"] = _mask([True] * self.rules.players)

    def keep_history(self) -> None:
        """From now on, lose no event."""
        self.keeps_history = self.records["notes_events"] = True

    def seed(self, rows: Rows, seeds: Any, numbers: Any = 0, seats: Any = None) -> None:
        """Set the seeds, the numbers of their next games, and the learners' seats if fixed."""
        self.records["seed"][rows], self.records["next_game"][rows] = seeds, numbers
        self.records["fixed_seat"][rows] = ANY_SEAT if seats is None else seats

    def origin(self, row: int) -> tuple[int, int, int]:
        """A game's seed, its number among that seed's games, and its learner's seat."""
        game = self.records[row]
        return int(game["seed"]), int(game["next_game"]) - 1, int(game["learner"])

    def deal(self, rows: Rows, hands: object = None, deals: Rows | None = None) -> None:
        """Start the next games: from given hands, or else from the deals of these numbers.

        With given hands, a learner who has no fixed seat takes seat 0.
        """
        dealt, numbers = check_hands(hands, self.rules), self.records["next_game"][rows]
        seats = self.records["fixed_seat"][rows]
        self.records["fixed_seat"][rows] = seats if hands is None else np.maximum(seats, 0)
        kernels.deal_rows(self.records, rows, dealt, numbers if deals is None else deals, numbers)
        self.records["fixed_seat"][rows] = seats

    def run_on(
        self, rows: Rows, for_learner: bool = False, cancelled: Callable[[], bool] = lambda: False
    ) -> NDArray[np.int8]:
        """Play until a pick is due, and return the role that each game waits for, or NOBODY."""
        roles = np.empty(len(rows), np.int8)
        kernels.run_rows(self.records, rows, for_learner, self.keeps_history, roles)
        while len(paused := (roles == kernels.PAUSED).nonzero()[0]) and not cancelled():
            for row in rows[paused].tolist() if self.keeps_history else ():
                self._archive(row)
            later = roles[paused]
            kernels.run_rows(self.records, rows[paused], for_learner, self.keeps_history, later)
            roles[paused] = later
        return roles

    def pending(self, rows: Rows) -> Pending:
        """Each call draws new `seeds` from the streams of the seats to move."""
        offers = np.empty((len(rows), self.rules.ranks), np.int8)
        seeds, game_seeds = np.empty((2, len(rows)), np.uint64)
        pending = Pending(offers, seeds, game_seeds, *np.empty((3, len(rows)), np.int64))
        kernels.ask_rows(self.records, rows, tuple(pending))
        return pending

    def pick(self, rows: Rows, ranks: Rows) -> None:
        kernels.pick_rows(self.records, rows, ranks)

    def learners(self, rows: Rows) -> Rows:
        return self.records["learner"][rows].astype(np.int64)

    def dealt_hands(self) -> list[list[str]]:
        """Each seat's cards by name, in a batch of one that has just been dealt."""
        game = self.records[0]
        decks = (game["deck"][seat, : game["size"][seat]] for seat in range(self.rules.players))
        return [[card_name(card, self.rules) for card in deck.tolist()] for deck in decks]

    def dealt_ranks(self) -> NDArray[np.uint8]:
        """Each learner's hand, in games that have just been shuffled and dealt."""
        decks: Any = self.records["deck"][self.rows, self.records["learner"]]
        return np.asarray(rank_of(decks[:, : self.rules.cards // self.rules.players]))

    def observe(self, rows: Rows, seats: Rows, view: View) -> NDArray[np.float32]:
        observations = np.empty((len(rows), observation_size(self.rules, view)), np.float32)
        kernels.observe_rows(self.records, rows, seats, VIEWS[view].number, observations)
        if view == "forecast":
            self._forecasts.write(self.records, rows, seats, observations)
        return observations

    def events(
        self, row: int, seat: int, since_pick: bool = True, ranks: bool = False
    ) -> NDArray[np.int8]:
        """What a seat saw since its last pick, or since the deal, as (kind, role, card or rank)."""
        return self._history.seen(self.records, row, seat, since_pick, ranks)

    def redrawn(self, rows: Rows, seats: Rows, cheat: bool, seeds: NDArray[np.uint64]) -> "Batch":
        """Copies with all that these seats cannot know drawn anew. A cheat knows the cards."""
        worlds = np.empty(len(rows), GAME)
        kernels.redraw_rows(self.records, rows, seats, cheat, seeds, worlds)
        return self._copies(worlds, rows, seats)

    def samples(self, row: int, seat: int, cheat: bool, count: int) -> "list[Batch]":
        """Such copies of one game, each in a batch of its own in which every seat is asked."""
        base = Batch(self.rules, self.records[row : row + 1].copy())
        base.records["random_seats"] = 0
        base.records["remembering_seats"] = _mask([True] * self.rules.players)
        chance = np.random.default_rng(int(base.records["streams"][0, GAME_STREAM]))
        seeds = chance.integers(2**64, size=count, dtype=np.uint64)
        worlds = base.redrawn(np.zeros(count, np.int64), np.full(count, seat), cheat, seeds)
        rows, seats = np.array([row]), np.array([seat])
        return [self._copies(world.copy(), rows, seats) for world in worlds.records.reshape(-1, 1)]

    def outcomes(self) -> Outcomes:
        games = self.records
        shares = _SHARES[games["sharers"], games["learner"]]
        return Outcomes(shares, games["tricks"].copy(), games["unfinished"].copy())

    def pick_digests(self) -> NDArray[np.int32]:
        """For each game, a checksum of the ranks that its agents really picked, in order."""
        return self.records["pick_digest"].copy()

    def loser_shares(self) -> NDArray[np.float64]:
        """By game and seat."""
        return np.asarray(_SHARES[self.records["sharers"], : self.rules.players])

    def simulate(self, hands: NDArray[np.int8], first: int, *outcomes_and_stop: Any) -> None:
        """Play whole games from number `first` on, in a copy of a batch of one."""
        kernels.simulate_games(self.records.copy(), hands, first, *outcomes_and_stop)

    def state(self, row: int) -> State:
        game, players = self.records[row], self.rules.players
        seat, decision, picked, offer = None, None, [], []
        if game["stage"] == WAITING:
            seat, decision = next(each_bit(int(game["undecided"]))), DECISIONS[game["decision"]]
            picked = game["offer"][seat, : game["picked"][seat]].tolist()
            offer = game["offer"][seat, game["picked"][seat] : game["offer_size"][seat]].tolist()
        pot = game["pot"][: game["pot_size"]].tolist()
        laid = zip(game["pot_seat"].tolist(), pot, strict=False)
        down, unfinished = int(game["pot_face_down"]), bool(game["unfinished"])
        return State(
            learner=int(game["learner"]),
            to_move=seat,
            decision=decision,
            picked=picked,
            offer=offer,
            pot=[(by, None if has(down, place) else card) for place, (by, card) in enumerate(laid)],
            tricks=int(game["tricks"]),
            deck_sizes=game["size"][:players].tolist(),
            playing=list(each_bit(int(game["playing"]))),
            over=bool(game["stage"] == OVER),
            unfinished=unfinished,
            losers=[] if unfinished else list(each_bit(int(game["sharers"]))),
            loser_share=_SHARES[game["sharers"], :players].tolist(),
        )

    @functools.cached_property
    def _forecasts(self) -> ForecastWriter:
        return ForecastWriter(self.rules)

    def _copies(self, worlds: NDArray[Any], rows: Rows, seats: Rows) -> "Batch":
        """A batch of games that were redrawn from these rows, with the past that the seats saw."""
        batch = Batch(self.rules, worlds)
        batch.keeps_history = self.keeps_history
        batch._history = self._history.as_seen(self.records, rows, seats, self.keeps_history)
        return batch

    def _archive(self, row: int) -> None:
        """Make room for more events in a game that has paused."""
        if self.keeps_history:
            self._history.archive(self.records, row)


def _mask(flags: Sequence[bool]) -> int:
    return sum(flag << place for place, flag in enumerate(flags))
