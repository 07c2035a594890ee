"""Many games, played pick by pick for every seat."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import NOBODY, Batch, Rows
from drunkard_env.checks import one_of, seed_bits, whole_number
from drunkard_env.layout import VIEWS, View
from drunkard_env.rules import Rules, check_rules

MAX_GAMES = 1 << 20


class Games:
    """Many games side by side, for a self-play loop of your own. It is `Game` for many at once.

    Each call of `choose` makes one pick in every game, for the seat that is to move there. Every
    array that you get has one row a game, and never changes afterwards.

    Args:
        count: The number of games, from 1 to 2²⁰.
        rules: The rules of all the games. By default, those of `Drunkard-v0`.
        seed: A whole number from 0 up. Game `i` is the same as `Game(rules, seed + i)`. Without a
            seed, the games are new each time.

    Raises:
        ValueError: If `count` or `seed` is out of range, or the deck cannot be dealt evenly.
    """

    def __init__(self, count: int, rules: Rules | None = None, seed: int | None = None) -> None:
        count = whole_number("count", count, 1, MAX_GAMES)
        if rules is None:
            rules = Rules()
        if seed is None:
            seed = seed_bits(None)
        self._batch = Batch(check_rules(rules), count)
        self._batch.set_views([list(VIEWS)] * rules.players)  # Any seat may be asked for any view.
        self._seed = whole_number("seed", seed, 0)
        self._seed_offsets = np.arange(count)
        self._to_move = np.full(count, NOBODY, np.int64)
        self._waiting = self._batch.rows
        """The rows of the games that are not over."""
        self._known_offers: NDArray[np.int8] | None = None
        self._deal(self._batch.rows)

    def __len__(self) -> int:
        return len(self._to_move)

    @property
    def rules(self) -> Rules:
        """The rules that all these games follow."""
        return self._batch.rules

    @property
    def over(self) -> NDArray[np.bool_]:
        """Whether each game has ended."""
        return np.asarray(self._to_move == NOBODY)

    @property
    def to_move(self) -> NDArray[np.int64]:
        """The seat that must pick, or -1 once the game is over."""
        return self._to_move.copy()

    @property
    def offers(self) -> NDArray[np.int8]:
        """(games, ranks): how many cards of each rank are on offer. A finished game has none."""
        return self._offers.copy()

    @property
    def loser_share(self) -> NDArray[np.float64]:
        """(games, players): each seat's share of the loss. It is 0 until a game ends."""
        return self._batch.loser_shares()

    def observe(self, view: View = "memory") -> NDArray[np.float32]:
        """What the seat to move knows in each game.

        Args:
            view: The kind of observation, as for `Drunkard-v0`. `"open"` shows hidden cards, and
                so is cheating.

        Returns:
            One observation a game. That of a game that is over is all 0.

        Raises:
            ValueError: If there is no such view.
        """
        view = one_of("view", view, VIEWS)
        seats = np.maximum(self._to_move, 0)  # Any seat will do in a game that is over.
        observations = self._batch.observe(self._batch.rows, seats, view)
        if self._any_over:
            observations[self.over] = 0
        return observations

    def choose(self, ranks: ArrayLike) -> None:
        """Make one pick in each game, and play on until its next pick is due or it is over.

        Args:
            ranks: A whole number for each game: a rank that is on offer there, where 0 is the
                lowest of the deck. A game that is over ignores its number.

        Raises:
            ValueError: If a rank is not on offer, or there is not one for each game. No game
                changes then.
        """
        picks = self._checked_picks(np.asarray(ranks))
        self._batch.pick(self._waiting, picks)
        self._run_on(self._waiting)

    def deal_finished(self) -> None:
        """Deal each game that is over anew, with its last seed + the number of games.

        A game in which nobody decides is over again at once.
        """
        if self._any_over:
            (rows,) = self.over.nonzero()
            self._seed_offsets[rows] += len(self)
            self._deal(rows)

    def __repr__(self) -> str:
        return f"<Games: {len(self):,}, of which {self.over.sum():,} over>"

    @property
    def _any_over(self) -> bool:
        return len(self._waiting) < len(self._to_move)

    def _checked_picks(self, ranks: NDArray[np.generic]) -> NDArray[np.int64]:
        """The ranks for the games that wait for a pick."""
        if ranks.shape != (len(self),) or ranks.dtype.kind not in "iu":
            raise ValueError(
                f"ranks must be whole numbers, one for each of {len(self)} games, "
                f"not {ranks.dtype} in the shape {ranks.shape}"
            )
        rows = self._waiting
        picks = ranks[rows].astype(np.int64)
        in_range = picks % self.rules.ranks  # So that any number can be looked up.
        is_refused = (picks != in_range) | (self._offers[rows, in_range] == 0)
        if np.count_nonzero(is_refused):
            row = rows[is_refused][0]
            raise ValueError(
                f"rank {ranks[row]} is not on offer in game {row}: "
                f"pick one of {np.flatnonzero(self._offers[row]).tolist()}"
            )
        return picks

    def _deal(self, rows: Rows) -> None:
        seeds = [seed_bits(self._seed + offset) for offset in self._seed_offsets[rows].tolist()]
        self._batch.seed(rows, np.array(seeds, np.uint64), seats=0)
        self._batch.deal(rows)
        self._run_on(rows)

    def _run_on(self, rows: Rows) -> None:
        self._to_move[rows] = self._batch.run_on(rows)
        (self._waiting,) = (self._to_move != NOBODY).nonzero()
        self._known_offers = None

    @property
    def _offers(self) -> NDArray[np.int8]:
        """Read when first needed, so only once for a `choose` and the deal after it."""
        if self._known_offers is None:
            self._known_offers = self._read_offers()
        return self._known_offers

    def _read_offers(self) -> NDArray[np.int8]:
        pending_offers = self._batch.pending(self._waiting).offers
        if not self._any_over:
            return pending_offers
        offers = np.zeros((len(self), self.rules.ranks), np.int8)
        offers[self._waiting] = pending_offers
        return offers
