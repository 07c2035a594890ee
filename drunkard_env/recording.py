"""Noting the agents' picks in a batch, and turning one of its games into a `Game`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import NOBODY, Batch, Rows, nearest_on_offer
from drunkard_env._engine.deal import seed_with_same_shuffles
from drunkard_env.game import Game, game_of, saved_form, state_of
from drunkard_env.layout import Event, View
from drunkard_env.rules import Rules

MAX_PICKS = 20_000_000
"""Games that go round in circles would fill the memory."""


class PickLog:
    """The picks in the first `games` rows of a batch, at three bytes each. It is a `Watcher`."""

    def __init__(self, games: int) -> None:
        self.games, self.size = games, 0
        self._noted: list[tuple[bool, NDArray[np.uint16], NDArray[np.int8]]] = []
        """Whether they are the learner's, the rows, and the ranks."""

    def __call__(self, _batch: Batch | None, rows: Rows, role: int, picks: Rows) -> None:
        if self.games and len(kept := (rows < self.games).nonzero()[0]):
            self._noted.append((role == 0, rows[kept].astype("u2"), picks[kept].astype("i1")))
            self.size += len(kept)
        if self.size > MAX_PICKS:
            self.games, self._noted = 0, []

    def picks(self, row: int) -> tuple[list[int], list[int]]:
        """A game's picks: the learner's, and those of the agents among its opponents."""
        own, others = list[int](), list[int]()
        for is_own, rows, ranks in self._noted:
            (own if is_own else others).extend(ranks[rows == row].tolist())
        return own, others


def replay(
    rules: Rules,
    origin: tuple[int, int, int],
    at_random: Sequence[bool],
    picks: tuple[Sequence[int], Sequence[int]],
    hands: Any = None,
    opponents: Sequence[str | None] = (),
) -> Game:
    """Play a game again, as far as the picks of its learner and of its opponents go.

    `origin` is its seed, its number and the learner's seat, and `at_random` the roles that the
    engine played. A `Game` asks those seats too, so a first round finds out what they picked.
    `opponents` are the names for the game to keep.
    """
    seed, number, learner = origin
    batch, table = Batch(rules, 1), list[View](["table"])
    batch.seat([[] if random else table for random in at_random])
    batch.keep_all_memory()
    batch.keep_history()
    batch.seed(batch.rows, seed, number, learner)
    batch.deal(batch.rows, hands)
    game = Game(rules, seed_with_same_shuffles(seed, number), batch.dealt_hands())
    # A random seat's pick shows once the decision is whole, so a few more picks may be needed.
    padded = [itertools.chain(each, [0] * rules.cards) for each in picks]
    while (role := int(batch.run_on(batch.rows)[0])) != NOBODY:
        if (rank := next(padded[role > 0], None)) is None:
            break
        batch.pick(batch.rows, np.array([rank]))
    orders = [_orders(game_of(batch).events(seat).tolist()) for seat in range(rules.players)]

    noted, order = [iter(each) for each in picks], list[int]()
    while (seat := game.to_move) is not None:
        if not at_random[role := (seat - learner) % rules.players]:
            if (rank := next(noted[role > 0], None)) is None:
                break
            game.choose(nearest_on_offer(game.offer, rank))
            continue
        placed = len(state_of(game).picked)
        order = order if placed else next(orders[seat])
        game.choose(order[-1 if game.decision == "tie" else placed])
    for role, name in enumerate(opponents, start=1):
        saved_form(game).agents[(learner + role) % rules.players] = name
    return game


def _orders(events: Iterable[list[int]]) -> Iterator[list[int]]:
    """The ranks that a seat put back, for each decision in which it had a choice."""
    for kind, group in itertools.groupby(events, key=lambda event: event[0]):
        if kind == Event.PUT and len(set(ranks := [rank for *_, rank in group])) > 1:
            yield ranks
