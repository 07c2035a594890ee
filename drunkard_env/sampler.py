"""What a planner gets in place of the real games."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import Decisions
from drunkard_env.checks import whole_number
from drunkard_env.engine.record import Records
from drunkard_env.engine.rows import redraw_rows
from drunkard_env.rules import Rules

if TYPE_CHECKING:
    from drunkard_env.game import Game

MAX_SAMPLES = 100_000


def redrawn(
    games: Records,
    rows: NDArray[np.int64],
    viewers: NDArray[np.int8],
    cheat: bool,
    seeds: NDArray[np.uint64],
) -> Records:
    worlds = np.empty(len(rows), games.dtype)
    redraw_rows(games, rows, viewers, cheat, seeds, worlds)
    return worlds


class Sampler:
    """Copies of the pending games, with all that the seat to move cannot know drawn anew.

    It holds one such copy of each game and draws from that, so it has no real hidden card in it.
    """

    def __init__(
        self, rules: Rules, worlds: Records, viewers: NDArray[np.int8], cheat: bool
    ) -> None:
        self._rules, self._worlds, self._viewers, self._cheat = rules, worlds, viewers, cheat

    def __len__(self) -> int:
        return len(self._worlds)

    def games(self, index: int, count: int) -> "list[Game]":
        """`count` copies of game number `index`. The same call gives the same copies."""
        from drunkard_env.game import Game  # Game asks agents, so it imports this module.

        index = whole_number("index", index, 0, len(self._worlds) - 1)
        count = whole_number("count", count, 1, MAX_SAMPLES)
        base = self._worlds[index : index + 1].copy()
        base["random_seats"], base["remembering_seats"] = 0, (1 << self._rules.players) - 1
        chance = np.random.default_rng(int(base["streams"][0, -1]))
        seeds = chance.integers(2**64, size=count, dtype=np.uint64)
        viewers = np.full(count, self._viewers[index])
        worlds = redrawn(base, np.zeros(count, np.int64), viewers, self._cheat, seeds)
        return [Game._from_record(self._rules, world.copy()) for world in worlds.reshape(-1, 1)]


def worlds_of(decisions: Decisions) -> Records:
    """The sampler's own copies, for planners that are compiled."""
    if decisions.sampler is None:
        raise ValueError("this agent plans, and the decisions came without a sampler")
    return decisions.sampler._worlds
