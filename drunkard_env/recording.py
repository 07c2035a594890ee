"""Noting the agents' picks in a batch, and turning one of its games into a `Game`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import NOBODY, Batch, Rows, nearest_on_offer
from drunkard_env._engine.deal import seed_with_same_shuffles
from drunkard_env.game import Game, game_of, saved_form, state_of
from drunkard_env.layout import Event, View
from drunkard_env.rules import Rules

MAX_PICKS = 20_000_000
"""Games that go round in circles would fill the memory."""


class _NotedPicks(NamedTuple):
    """Those that one role made at one time, in several games."""

    by_learner: bool
    rows: NDArray[np.uint16]
    ranks: NDArray[np.int8]


class PickLog:
    """The picks in the first `games` rows of a batch, at three bytes each. It is a `Watcher`."""

    def __init__(self, games: int) -> None:
        self.games = games
        self.size = 0
        self._noted: list[_NotedPicks] = []

    def __call__(self, _batch: Batch | None, rows: Rows, role: int, picks: Rows) -> None:
        """Note a role's picks in these rows. Past `MAX_PICKS`, forget all games."""
        if not self.games:
            return
        (kept,) = (rows < self.games).nonzero()
        if len(kept):
            kept_rows = rows[kept].astype(np.uint16)
            self._noted.append(_NotedPicks(role == 0, kept_rows, picks[kept].astype(np.int8)))
            self.size += len(kept)
        if self.size > MAX_PICKS:
            self.games = 0
            self._noted = []

    def picks(self, row: int) -> tuple[list[int], list[int]]:
        """A game's picks: the learner's, and those of the agents among its opponents."""
        own: list[int] = []
        others: list[int] = []
        for noted in self._noted:
            ranks = noted.ranks[noted.rows == row].tolist()
            if noted.by_learner:
                own += ranks
            else:
                others += ranks
        return own, others


def replay(
    rules: Rules,
    origin: tuple[int, int, int],
    at_random: Sequence[bool],
    picks: tuple[Sequence[int], Sequence[int]],
    hands: object = None,
    opponents: Sequence[str | None] = (),
    names: Sequence[str | None] = (),
) -> Game:
    """Play a game of a batch again, as far as the picks of its learner and its opponents go.

    A role is a seat counted from the learner's, so role 0 is the learner.

    Args:
        rules: Those of the batch.
        origin: The game's seed, its number among that seed's games, and the learner's seat.
        at_random: For each role, whether the engine picked for it. Such picks are not noted.
        picks: The learner's picks, and those of the agents among its opponents.
        hands: Those that replaced the deal, if any.
        opponents: For each role after the learner's, the bundled agent that played it, or None.
        names: For each role, the name to show, or None. By default, those of `opponents`.

    Returns:
        The game. It knows the learner's seat and the names.
    """
    seed, number, learner = origin
    batch = _dealt_again(rules, origin, at_random, hands)
    game = Game(rules, seed_with_same_shuffles(seed, number), batch.dealt_hands())
    game.seat = learner

    # A `Game` asks the random seats too, so first let the engine show what they picked.
    _play_noted_picks(batch, picks)
    played = game_of(batch)
    orders = [_orders(played.events(seat).tolist()) for seat in range(rules.players)]
    _choose_all(game, at_random, picks, orders)

    agents = [None, *opponents]
    saved_form(game).agents = _by_seat(agents, game)
    game.names = _by_seat(names or agents, game)
    return game


def _dealt_again(
    rules: Rules, origin: tuple[int, int, int], at_random: Sequence[bool], hands: object
) -> Batch:
    table: list[View] = ["table"]
    batch = Batch(rules, 1)
    batch.set_views([[] if is_random else table for is_random in at_random])
    batch.keep_all_memory()
    batch.keep_history()
    batch.seed(batch.rows, *origin)
    batch.deal(batch.rows, hands)
    return batch


def _play_noted_picks(batch: Batch, picks: tuple[Sequence[int], Sequence[int]]) -> None:
    # A random seat's pick shows once the decision is whole, so a few more picks may be needed.
    padding = [0] * batch.rules.cards
    own, others = (itertools.chain(noted, padding) for noted in picks)
    while True:
        role = int(batch.run_on(batch.rows)[0])
        rank = next(own if role == 0 else others, None)
        if role == NOBODY or rank is None:
            return
        batch.pick(batch.rows, np.array([rank]))


def _choose_all(
    game: Game,
    at_random: Sequence[bool],
    picks: tuple[Sequence[int], Sequence[int]],
    orders: Sequence[Iterator[list[int]]],
) -> None:
    """Agents make their noted `picks`, and random seats follow their `orders`."""
    own, others = map(iter, picks)
    order: list[int] = []
    while game.to_move is not None:
        role = (game.to_move - game.seat) % game.rules.players
        if at_random[role]:
            placed = len(state_of(game).picked)
            if not placed:
                order = next(orders[game.to_move])
            if game.decision == "tie":
                game.choose(order[-1])  # The card to turn up goes back last.
            else:
                game.choose(order[placed])
            continue
        wish = next(own if role == 0 else others, None)
        if wish is None:
            return
        game.choose(nearest_on_offer(game.offer, wish))


def _by_seat(by_role: Sequence[str | None], game: Game) -> list[str | None]:
    players = game.rules.players
    by_seat: list[str | None] = [None] * players
    for role, name in enumerate(by_role):
        by_seat[(game.seat + role) % players] = name
    return by_seat


def _orders(events: Iterable[list[int]]) -> Iterator[list[int]]:
    """The ranks that a seat put back, for each decision in which it had a choice."""
    for kind, group in itertools.groupby(events, key=lambda event: event[0]):
        ranks = [rank for _, _, rank in group]
        if kind == Event.PUT and len(set(ranks)) > 1:
            yield ranks
