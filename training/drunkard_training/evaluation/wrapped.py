"""Evaluation through Gymnasium wrappers: the same games, each behind an env of its own."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np

from drunkard_env import Rules
from drunkard_env.core import Outcomes
from drunkard_env.envs.episodes import Episodes
from drunkard_env.envs.single import SubEnv
from drunkard_env.players import Player, play
from drunkard_env.seating.blame import blaming
from drunkard_training.evaluation.seeds import stream

Wrappers: TypeAlias = Sequence[Callable[[gymnasium.Env[Any, Any]], gymnasium.Env[Any, Any]]]

_GAMES_AT_ONCE = 512


class _OneGame(SubEnv):
    """However a wrapper resets it, it deals the evaluation's game of this number."""

    def __init__(self, episodes: Episodes, row: int, seed: int, number: int) -> None:
        super().__init__(episodes, row)
        self._deal = seed, number, number % self.rules.players
        self.follow(stream(seed, "evaluation", number))  # For wrappers that draw from np_random.

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._episodes.batch.seed(self._rows, *self._deal)
        return super().reset()


def play_wrapped(
    players: list[Player | None], wrappers: Wrappers, rules: Rules, games: int, seed: int
) -> Iterator[Outcomes]:
    player, *opponents = players
    assert player
    size = min(games, _GAMES_AT_ONCE)
    episodes = Episodes(
        size, False, rules=rules, view=player.view, opponent=opponents, history=player.history
    )
    batch = episodes.batch
    for first in range(0, games, size):
        rows, envs, seen = batch.rows[: games - first], [], {}
        with blaming(player.name):
            for row in rows.tolist():
                env: Any = _OneGame(episodes, row, seed, first + row)
                for wrap in wrappers:  # New ones for each game, so that no state crosses over.
                    env = wrap(env)
                envs.append(env)
                seen[row] = env.reset()
        going = rows
        while len(going := going[batch.run_on(going, for_learner=True) == 0]):
            observations, infos = zip(*(seen[row] for row in going.tolist()), strict=True)
            decisions = player.decisions(batch, going)
            decisions = dataclasses.replace(
                decisions, observations=np.array(observations), infos=infos
            )
            actions = player.answer(decisions)
            with blaming(player.name):
                for row, action in zip(going.tolist(), actions, strict=True):
                    observation, _, terminated, truncated, info = envs[row].step(action)
                    seen[row] = observation, info
                    if (terminated or truncated) != batch.ended(batch.rows[row : row + 1])[0]:
                        raise ValueError("a wrapper must not end an episode early, or hide its end")
        play(batch, rows, episodes.players)  # Those who are left play the game out.
        yield Outcomes._make(column[: len(rows)] for column in batch.outcomes())
