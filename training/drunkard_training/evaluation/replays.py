"""What it takes to play the games of a match again."""

from collections.abc import Sequence

import numpy as np

from drunkard_env import Game, Rules
from drunkard_env._engine.for_training import Batch
from drunkard_env.checks import seed_bits
from drunkard_env.policies import Player
from drunkard_env.recording import MAX_PICKS, PickLog, replay

Picks = tuple[Sequence[int], Sequence[int]]
"""In one game: the learner's, and those of the agents among its opponents."""


class Replays:
    """The picks of a match's first games. It holds no agent, so it can leave their process.

    Args:
        rules: The match's.
        seed: That of its deals.
        players: The learner and then its opponents. None is random play.
        games_per_deal: So many games in a row have the same deal.
    """

    def __init__(
        self, rules: Rules, seed: int, players: Sequence[Player | None], games_per_deal: int
    ) -> None:
        self._rules = rules
        self._seed = seed_bits(seed)
        self._games_per_deal = games_per_deal
        self._at_random = [player is None for player in players]
        self._names = [_label(player) for player in players]
        self._bundled = [_bundled_name(opponent) for opponent in players[1:]]
        self._logs: list[PickLog] = []
        self._is_full = False

    def __len__(self) -> int:
        return sum(log.games for log in self._logs)

    def add(self, log: PickLog, games: int) -> None:
        """Add the log of the next so many games. None is added after one that lacks a game."""
        if self._is_full or sum(each.size for each in self._logs) + log.size > MAX_PICKS:
            self._is_full = True
            return
        self._logs.append(log)
        self._is_full = log.games < games

    def game(self, number: int) -> Game:
        """One of the games that were added."""
        row = number
        for log in self._logs:
            if row < log.games:
                return self.game_with(number, log.picks(row))
            row -= log.games
        raise IndexError(number)

    def game_with(self, number: int, picks: Picks) -> Game:
        """Any game of the match, as far as these picks go."""
        origin = (self._seed, number, number % self._rules.players)
        batch = Batch(self._rules, 1)
        batch.seed(batch.rows, *origin)
        batch.deal(batch.rows, deals=np.array([number // self._games_per_deal]))
        hands = batch.dealt_hands()
        return replay(
            self._rules, origin, self._at_random, picks, hands, self._bundled, self._names
        )


def _label(player: Player | None) -> str:
    if player is None:
        return "random"
    return player.label


def _bundled_name(player: Player | None) -> str | None:
    if player is None:
        return "random"
    return player.bundled
