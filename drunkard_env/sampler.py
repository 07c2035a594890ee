"""What a planner gets in place of the real games."""

from typing import Any

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.checks import whole_number

MAX_SAMPLES = 100_000


class Sampler:
    """Copies of the pending games, with all that the seat to move cannot know drawn anew.

    It holds one such copy of each game and draws from that, so it has no real hidden card in it.
    """

    def __init__(self, worlds: Batch, seats: Rows, cheat: bool) -> None:
        self.worlds = worlds
        """Those copies, for the bundled planners, which are compiled."""
        self._seats, self._cheat = seats, cheat

    def __len__(self) -> int:
        return len(self._seats)

    def games(self, index: int, count: int) -> list[Any]:
        """`count` copies of game number `index`, each a `Game`. The same call gives the same."""
        from drunkard_env.game import game_of  # Not at the top, since a Game asks planners too.

        index = whole_number("index", index, 0, len(self) - 1)
        count = whole_number("count", count, 1, MAX_SAMPLES)
        samples = self.worlds.samples(index, int(self._seats[index]), self._cheat, count)
        return [game_of(sample) for sample in samples]
