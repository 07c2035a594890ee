"""Many games under one set of rules."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine import rows as kernels
from drunkard_env._engine.forecast_view import ForecastWriter
from drunkard_env._engine.history import History
from drunkard_env._engine.machine import tally
from drunkard_env._engine.machine.types import Floats
from drunkard_env._engine.play import loser_share
from drunkard_env._engine.record import (
    ANY_SEAT,
    GAME,
    GAME_STREAM,
    MAX_SEATS,
    MAX_SUITS,
    RecordArray,
    new_records,
)
from drunkard_env._engine.record import Rows as Rows
from drunkard_env._engine.rows import NOBODY as NOBODY
from drunkard_env._engine.rows import Pending as Pending
from drunkard_env._engine.state import State as State
from drunkard_env._engine.state import state_of
from drunkard_env.cards import card_name, check_hands
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import Rules

_SHARES = np.array(
    [[loser_share(sharers, seat) for seat in range(MAX_SEATS)] for sharers in range(1 << MAX_SEATS)]
)
"""Each seat's share of the loss, by the mask of those who share it."""


class Outcomes(NamedTuple):
    """How some games ended for their learners."""

    loser_share: NDArray[np.float64]
    """For each game, the learner's share of the loss, from 0 to 1."""
    tricks: NDArray[np.int32]
    """For each game, its number of tricks."""
    unfinished: NDArray[np.bool_]
    """For each game, whether it was stopped at `max_tricks`."""


def nearest_on_offer(offer: Sequence[int], wish: int) -> int:
    """The rank that a pick of `wish` takes from these ranks: the nearest, or the lower of two."""
    return tally.nearest(sum(map(tally.one, offer)), wish)


class Batch:
    """Games that are played side by side. `rows` names some of them, by their places here.

    One seat of each game is its *learner*, and a *role* is a seat counted from that one. To play,
    call `set_views`, `seed` and `deal`. Then call `run_on` and `pick` in turn, until nobody is to
    move.

    Args:
        rules: The rules of all the games.
        games: The number of new games, or the records of games under way, which are not copied.
        history: Where old events go, once `keep_history` is called. By default, a new one.
    """

    def __init__(
        self, rules: Rules, games: int | RecordArray, history: History | None = None
    ) -> None:
        self.rules = rules
        self.records = new_records(rules, games) if isinstance(games, int) else games
        """For kernels. Python reads them through this class alone."""
        self.rows: Rows = np.arange(len(self.records), dtype=np.int64)
        """Every row."""
        self.first_id = 0
        """Tells these games from those of other batches that an agent plays at the same time."""
        self.history = history or History()
        self.keeps_history = False

    # Before the deal

    def set_views(self, views: Sequence[Sequence[View]], rows: Rows | None = None) -> None:
        """Name the views that each role reads. The engine plays a role with none at random."""
        if rows is None:
            rows = self.rows
        at_random = []
        remembering = []
        for role_views in views:
            at_random.append(not role_views)
            remembering.append(any(VIEWS[view].keeps_memory for view in role_views))
            if any(VIEWS[view].keeps_events for view in role_views):
                self.records["notes_events"] = True
        self.records["random_roles"][rows] = _mask(at_random)
        self.records["remembering_roles"][rows] = _mask(remembering)

    def keep_all_memory(self) -> None:
        """Random play then lifts its cards as any seat does, so its picks show among its events."""
        self.records["remembering_roles"] = self._everyone

    def keep_history(self) -> None:
        """From now on, lose no event."""
        self.keeps_history = True
        self.records["notes_events"] = True

    def seed(
        self, rows: Rows, seeds: ArrayLike, numbers: ArrayLike = 0, seats: ArrayLike | None = None
    ) -> None:
        """Set the seeds, the numbers of their next games, and the learners' seats if fixed.

        Each is one number for all the rows, or one for each.
        """
        self.records["seed"][rows] = seeds
        self.records["next_game"][rows] = numbers
        self.records["fixed_seat"][rows] = ANY_SEAT if seats is None else seats

    # Playing

    def deal(self, rows: Rows, hands: object = None, deals: Rows | None = None) -> None:
        """Start the next games: from given hands, or else from the deals of these numbers.

        By default a deal has its game's number. With given hands, a learner who has no fixed seat
        takes seat 0.
        """
        cards = check_hands(hands, self.rules)
        game_numbers = self.records["next_game"][rows]
        if deals is None:
            deals = game_numbers
        fixed_seats = self.records["fixed_seat"][rows]
        if hands is not None:
            self.records["fixed_seat"][rows] = np.maximum(fixed_seats, 0)
        kernels.deal_rows(self.records, rows, cards, deals, game_numbers)
        self.records["fixed_seat"][rows] = fixed_seats

    def run_on(
        self, rows: Rows, for_learner: bool = False, cancelled: Callable[[], bool] = lambda: False
    ) -> NDArray[np.int8]:
        """Play until a pick is due, and return the role that each game waits for, or NOBODY.

        With `for_learner`, a game stops when its learner goes out. A long game asks `cancelled`
        now and then. If that says so, it is left with the role PAUSED.
        """
        roles = np.empty(len(rows), np.int8)
        kernels.run_rows(self.records, rows, for_learner, self.keeps_history, roles)
        while True:
            (paused,) = (roles == kernels.PAUSED).nonzero()
            if not len(paused) or cancelled():
                return roles
            if self.keeps_history:
                for row in rows[paused].tolist():
                    self.history.archive(self.records, row)
            later = roles[paused]
            kernels.run_rows(self.records, rows[paused], for_learner, self.keeps_history, later)
            roles[paused] = later

    def pending(self, rows: Rows) -> Pending:
        """The picks that these games wait for. Each call draws new `seeds` for them."""
        offers = np.empty((len(rows), self.rules.ranks), np.int8)
        seeds, game_seeds = np.empty((2, len(rows)), np.uint64)
        seats, tricks, games_begun = np.empty((3, len(rows)), np.int64)
        pending = Pending(offers, seeds, game_seeds, seats, tricks, games_begun)
        kernels.ask_rows(self.records, rows, tuple(pending))
        return pending

    def pick(self, rows: Rows, ranks: Rows) -> None:
        """Pick for the seat to move in each game. A rank not on offer means the nearest one."""
        kernels.pick_rows(self.records, rows, ranks)

    def simulate(
        self,
        hands: NDArray[np.int8],
        first: int,
        tricks: NDArray[np.int32],
        shares: NDArray[np.float64],
        unfinished: NDArray[np.bool_],
        stop: NDArray[np.bool_],
    ) -> None:
        """Play whole games from number `first` on, in a copy of a batch of one.

        Each fills a row of `tricks`, `shares` and `unfinished`. Setting `stop[0]` ends the call.
        """
        kernels.simulate_games(self.records.copy(), hands, first, tricks, shares, unfinished, stop)

    # What a seat may know

    def observe(self, rows: Rows, seats: Rows, view: View) -> Floats:
        """One observation for each game, as these seats see them."""
        observations = np.empty((len(rows), observation_size(self.rules, view)), np.float32)
        kernels.observe_rows(self.records, rows, seats, VIEWS[view].number, observations)
        if view == "forecast":
            self._forecasts.write(self.records, rows, seats, observations)
        return observations

    def events(
        self, row: int, seat: int, since_pick: bool = True, ranks: bool = False
    ) -> NDArray[np.int8]:
        """What a seat saw since its last pick, or since the deal, as (kind, role, card or rank)."""
        return self.history.seen(self.records, row, seat, since_pick, ranks)

    def redrawn(self, rows: Rows, seats: Rows, cheat: bool, seeds: NDArray[np.uint64]) -> "Batch":
        """Copies with all that these seats cannot know drawn anew. A cheat knows the cards."""
        worlds = np.empty(len(rows), GAME)
        kernels.redraw_rows(self.records, rows, seats, cheat, seeds, worlds)
        return self._batch_of_worlds(worlds, rows, seats)

    def samples(self, row: int, seat: int, cheat: bool, count: int) -> "list[Batch]":
        """Redrawn copies of one game, each in a batch of its own in which every seat is asked."""
        base = Batch(self.rules, self.records[row : row + 1].copy())
        base.records["random_seats"] = 0
        base.records["remembering_seats"] = self._everyone
        chance = np.random.default_rng(int(base.records["streams"][0, GAME_STREAM]))
        seeds = chance.integers(2**64, size=count, dtype=np.uint64)
        worlds = base.redrawn(np.zeros(count, np.int64), np.full(count, seat), cheat, seeds)
        rows = np.array([row])
        seats = np.array([seat])
        each_world = worlds.records.reshape(count, 1)
        return [self._batch_of_worlds(world.copy(), rows, seats) for world in each_world]

    # Reading the games

    def state(self, row: int) -> State:
        """One game as it lies on the table."""
        return state_of(self.records[row], self.rules.players)

    def origin(self, row: int) -> tuple[int, int, int]:
        """A game's seed, its number among that seed's games, and its learner's seat."""
        game = self.records[row]
        return int(game["seed"]), int(game["next_game"]) - 1, int(game["learner"])

    def learners(self, rows: Rows) -> Rows:
        """The learner's seat in each game."""
        return self.records["learner"][rows].astype(np.int64)

    def dealt_hands(self) -> list[list[str]]:
        """Each seat's cards by name, in a batch of one that has just been dealt."""
        game = self.records[0]
        hands = []
        for seat in range(self.rules.players):
            cards = game["deck"][seat, : game["size"][seat]].tolist()
            hands.append([card_name(card, self.rules) for card in cards])
        return hands

    def dealt_ranks(self) -> NDArray[np.uint8]:
        """Each learner's hand, in games that have just been shuffled and dealt."""
        hand_size = self.rules.cards // self.rules.players
        hands = self.records["deck"][self.rows, self.records["learner"], :hand_size]
        return np.asarray(hands // MAX_SUITS)

    def outcomes(self) -> Outcomes:
        """How every game ended for its learner."""
        games = self.records
        shares = _SHARES[games["sharers"], games["learner"]]
        return Outcomes(shares, games["tricks"].copy(), games["unfinished"].copy())

    def loser_shares(self) -> NDArray[np.float64]:
        """The share of the loss, by game and seat."""
        return np.asarray(_SHARES[self.records["sharers"], : self.rules.players])

    def pick_digests(self) -> NDArray[np.int32]:
        """For each game, a checksum of the ranks that its agents really picked, in order."""
        return self.records["pick_digest"].copy()

    @property
    def _everyone(self) -> int:
        return (1 << self.rules.players) - 1

    @functools.cached_property
    def _forecasts(self) -> ForecastWriter:
        return ForecastWriter(self.rules)

    def _batch_of_worlds(self, worlds: RecordArray, rows: Rows, seats: Rows) -> "Batch":
        """A batch of games that were redrawn from these rows, with the past that the seats saw."""
        history = self.history.as_seen(self.records, rows, seats, self.keeps_history)
        batch = Batch(self.rules, worlds, history)
        batch.keeps_history = self.keeps_history
        return batch


def _mask(flags: Iterable[bool]) -> int:
    return sum(flag << place for place, flag in enumerate(flags))
