"""Many games, played pick by pick for every seat."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import NOBODY, Batch, Rows
from drunkard_env.checks import one_of, seed_bits, whole_number
from drunkard_env.layout import VIEWS, View
from drunkard_env.rules import Rules, check_rules

MAX_GAMES = 1 << 20


class Games:
    """`Game` for many at once. Every array has one row a game, and never changes afterwards.

    Game `i` is `Game(rules, seed + i)`. Without a seed the games are new each time.
    """

    def __init__(self, count: int, rules: Rules | None = None, seed: int | None = None) -> None:
        count = whole_number("count", count, 1, MAX_GAMES)
        rules = Rules() if rules is None else check_rules(rules)
        self._seed = seed_bits(None) if seed is None else whole_number("seed", seed, 0)
        self._batch = Batch(rules, count)
        self._batch.seat([list(VIEWS)] * rules.players)
        self._seed_offsets = np.arange(count)
        self._to_move = np.full(count, NOBODY, np.int64)
        self._deal(self._batch.rows)

    def __len__(self) -> int:
        return len(self._to_move)

    @property
    def rules(self) -> Rules:
        return self._batch.rules

    @property
    def over(self) -> NDArray[np.bool_]:
        return np.asarray(self._to_move == NOBODY)

    @property
    def to_move(self) -> NDArray[np.int64]:
        """The seat that must pick, or -1 once the game is over."""
        return self._to_move.copy()

    @property
    def offers(self) -> NDArray[np.int8]:
        """How many cards of each rank are on offer. A game that is over has none."""
        return self._offers.copy()

    @property
    def loser_share(self) -> NDArray[np.float64]:
        """Each seat's share of the loss: 0 while a game goes on, and summing to 1 at its end."""
        return self._batch.loser_shares()

    def observe(self, view: View = "memory") -> NDArray[np.float32]:
        """What the seat to move knows, or all 0 once the game is over. `"open"` is cheating."""
        seats, view = np.maximum(self._to_move, 0), one_of("view", view, VIEWS)
        observations = self._batch.observe(self._batch.rows, seats, view)
        if len(self._waiting) < len(self):
            observations[self.over] = 0
        return observations

    def choose(self, ranks: ArrayLike) -> None:
        """Pick a rank on offer in each game, and run on. A game that is over ignores its entry.

        If any rank is refused, no game changes.
        """
        given, rows = np.asarray(ranks), self._waiting
        if given.shape != (len(self),) or given.dtype.kind not in "iu":
            raise ValueError(
                f"ranks must be whole numbers, one for each of {len(self)} games, "
                f"not {given.dtype} in the shape {given.shape}"
            )
        picks = given[rows].astype(np.int64)
        known = picks % self.rules.ranks
        if np.count_nonzero(refused := (picks != known) | (self._offers[rows, known] == 0)):
            row = rows[refused][0]
            raise ValueError(
                f"rank {given[row]} is not on offer in game {row}: "
                f"pick one of {np.flatnonzero(self._offers[row]).tolist()}"
            )
        self._batch.pick(rows, picks)
        self._run_on(rows)

    def deal_finished(self) -> None:
        """Deal each game that is over anew, with its last seed + the number of games.

        A game in which nobody decides is over again at once.
        """
        if len(self._waiting) < len(self):
            (rows,) = self.over.nonzero()
            self._seed_offsets[rows] += len(self)
            self._deal(rows)

    def __repr__(self) -> str:
        return f"<Games: {len(self):,}, of which {self.over.sum():,} over>"

    def _deal(self, rows: Rows) -> None:
        seeds = [seed_bits(self._seed + offset) for offset in self._seed_offsets[rows].tolist()]
        self._batch.seed(rows, np.array(seeds, np.uint64), seats=0)
        self._batch.deal(rows)
        self._run_on(rows)

    def _run_on(self, rows: Rows) -> None:
        self._to_move[rows] = self._batch.run_on(rows)
        (self._waiting,) = (self._to_move != NOBODY).nonzero()
        self._known_offers: NDArray[np.int8] | None = None

    @property
    def _offers(self) -> NDArray[np.int8]:
        """Read when first needed, so only once for a `choose` and the deal after it."""
        if self._known_offers is None:
            offers = self._known_offers = self._batch.pending(self._waiting).offers
            if len(offers) < len(self):
                self._known_offers = np.zeros((len(self), self.rules.ranks), np.int8)
                self._known_offers[self._waiting] = offers
        return self._known_offers
