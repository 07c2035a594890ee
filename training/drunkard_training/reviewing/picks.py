"""A seat's picks, each priced against the reference agent's from what that seat knew."""

import dataclasses
import functools
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.strategies.rollouts import Prices, price_picks, rollout_settings
from drunkard_env import Decision, Game, Rules, observation_layout
from drunkard_env._engine.batch import Batch
from drunkard_env.cards import rank_name
from drunkard_env.drawing.scene import Scene, scene_of
from drunkard_env.game import batch_of, game_of, saved_form, state_of
from drunkard_env.players import bind
from drunkard_env.policies import resolve
from drunkard_env.rules import DECISIONS

REFERENCE = "tracker"
"""Rollouts have a bias of their own, so their favourite would be a poor reference."""
WORLDS = 1000
MAX_PICKS = 20_000
_CLEAR_ERRORS, _LEAST_MISTAKE = 3, 0.001
"""A mistake costs at least so many standard errors, and at least so much."""
_WORLDS_PER_CALL = 64_000
"""Python handles Ctrl-C only between calls."""
_MOST_RANKS_MET = 4
DECISION_NAMES: dict[Decision, str] = {
    "tie": "ties",
    "trick": "orders of won cards",
    "deck": "orders of the deck",
}


class Position(NamedTuple):
    """A game as it waited for a pick. A review keeps thousands, so it is only the record."""

    rules: Rules
    record: bytes

    def game(self) -> Game:
        return game_of(as_batch([self]))

    def scene(self) -> Scene:
        """The table as the seat to move saw it."""
        state = state_of(self.game())
        return scene_of(self.rules, state, state.to_move)


@dataclasses.dataclass(frozen=True)
class Pick:
    """One pick and its price. Costs and chances are fractions, as a loser rate is."""

    trick: int
    decision: Decision
    rank: int
    cost: float
    """What it added to the chance of losing, beside the reference's pick. It may be below 0."""
    better: int | None
    """The reference's pick, if that is clearly ahead. Then this pick is a mistake."""
    chance: float
    """Of losing, after this pick."""
    _position: Position = dataclasses.field(init=False, repr=False, compare=False)

    def __str__(self) -> str:
        rules = self._position.rules
        verb = {"tie": "turned up", "trick": "put under", "deck": "placed"}[self.decision]
        better = "" if self.better is None else f"; {rank_name(self.better, rules)} was better"
        return (
            f"Trick {self.trick}: {verb} {rank_name(self.rank, rules)}{better}. "
            f"Cost: {points(self.cost)} points."
        )


def points(cost: float) -> str:
    return f"{100 * cost:z.1f}"


def position_of(batch: Batch) -> Position:
    return Position(batch.rules, batch.records.tobytes())


def picks_made(game: Game, seat: int) -> list[tuple[Position, int]]:
    """The game is played again as a bare batch, which is several times quicker."""
    saved, made = saved_form(game), list[tuple[Position, int]]()
    batch = batch_of(Game(saved.rules, saved.seed, saved.hands))
    for rank in saved.picks:
        if batch.run_on(batch.rows)[0] == seat:  # In a Game, a seat's role is its number.
            made.append((position_of(batch), rank))
        if len(made) > MAX_PICKS:
            raise ValueError(f"a review takes up to {MAX_PICKS:,} picks a game: lower max_tricks")
        batch.pick(batch.rows, np.array([rank]))
    return made


def prices_of(games: Batch, wanted: NDArray[np.bool_], worlds: int) -> Prices:
    """For the seat to move in each game. It draws on their random streams, so give it copies."""
    rules, seats = games.rules, games.pending(games.rows).seats
    # The luck of the rollouts too follows from what the seat knows, and from nothing else.
    seen = games.observe(games.rows, seats, "memory")
    seeds = np.array([zlib.crc32(each.tobytes()) for each in seen], np.uint64)
    known = games.redrawn(games.rows, seats, False, seeds)
    references = bind(resolve(REFERENCE), rules).picks(known, known.rows)
    return price_picks(rollout_settings(rules, worlds), known.records, seeds, references, wanted)


def priced(made: Sequence[tuple[Position, int]], worlds: int) -> Iterator[Pick]:
    at_once = _WORLDS_PER_CALL // worlds
    for first in range(0, len(made), at_once):
        positions, ranks = zip(*made[first : first + at_once], strict=True)
        games = as_batch(positions)
        prices = prices_of(games, np.eye(games.rules.ranks, dtype=bool)[list(ranks)], worlds)
        pending, one_hot = games.pending(games.rows), observation_layout(games.rules)["decision"]
        decisions = games.observe(games.rows, pending.seats, "table")[:, one_hot.slice].argmax(1)
        for row, rank in enumerate(ranks):
            cost, error = float(prices.costs[row, rank]), prices.errors[row, rank]
            is_mistake = cost > max(_CLEAR_ERRORS * error, _LEAST_MISTAKE)
            pick = Pick(
                trick=int(pending.tricks[row]),
                decision=DECISIONS[decisions[row]],
                rank=rank,
                cost=cost,
                better=int(prices.references[row]) if is_mistake else None,
                chance=float(prices.risks[row]) + cost,
            )
            object.__setattr__(pick, "_position", positions[row])
            yield pick


def cards_to_meet(game: Game) -> str:
    """A sentence on the card that the pick will meet, if the seat's card memory narrows it down."""
    rules, meets = game.rules, observation_layout(game.rules)["meets"]
    chances = game.observe(game.to_move or 0)[meets.slice][: rules.ranks].tolist()
    ranks = [f"{rank_name(rank, rules)} ({odds:.0%})" for rank, odds in enumerate(chances) if odds]
    if rules.players > 2 or not 0 < len(ranks) <= _MOST_RANKS_MET:
        return ""
    return f"By the cards seen so far, this card meets {' or '.join(ranks)}."


def as_batch(positions: Sequence[Position]) -> Batch:
    rules, records = positions[0].rules, bytearray().join(each.record for each in positions)
    return Batch(rules, np.frombuffer(records, _record_type()))


@functools.cache
def _record_type() -> np.dtype[Any]:
    return Batch(Rules(), 1).records.dtype
