"""An evaluation's games as episodes of an env: for wrappers, and for one game at a time."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from drunkard_env import Rules
from drunkard_env.core import Batch, Outcomes, Rows
from drunkard_env.envs.episodes import Episodes
from drunkard_env.envs.single import SubEnv
from drunkard_env.players import Watcher, play
from drunkard_env.recording import PickLog
from drunkard_env.seating import SeatedPlayer
from drunkard_env.seating.failures import blaming
from drunkard_env.seating.functions import FunctionPolicy
from drunkard_env.seating.models import Wrappers
from drunkard_env.tabular.graph import ENDING_SHARES, ENDINGS
from drunkard_env.tabular.states import states_of
from drunkard_training.evaluation.seeds import stream


class _NumberedGame(SubEnv):
    """However a wrapper resets it, it deals the evaluation's game of this number."""

    def __init__(self, episodes: Episodes, row: int, seed: int, number: int) -> None:
        super().__init__(episodes, row)
        self.place = episodes.batch, self._rows
        self._deal = seed, number, number % self.rules.players
        self.follow(stream(seed, "evaluation", number))  # For wrappers that draw from np_random.

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._episodes.batch.seed(self._rows, *self._deal)
        return super().reset()

    def must_pick(self) -> bool:
        return bool(self._episodes.batch.run_on(self._rows, for_learner=True)[0] == 0)

    def state_number(self, _observation: Any) -> int:
        """What `DrunkardTabular-v0` would show now."""
        batch = self._episodes.batch
        if self.must_pick():
            return int(states_of(self.rules).of_games(batch, self._rows)[0])
        state = batch.state(self._row)
        ending = ENDING_SHARES.index(state.loser_share[state.learner])
        return ending if batch.ended(self._rows)[0] else ENDINGS + ending

    def finish(self, log: PickLog) -> None:
        """Once the episode has ended, those who are left play the game out."""
        if not self._episodes.batch.ended(self._rows)[0]:
            raise ValueError("a wrapper must not end an episode early")
        play(self._episodes.batch, self._rows, self._episodes.players, watchers=[log])
        log(None, self._rows.repeat(len(self._actions)), 0, np.array(self._actions, np.int64))


def play_in_envs(
    players: Sequence[SeatedPlayer | None],
    wrappers: Wrappers,
    rules: Rules,
    seed: int,
    numbers: Rows,
    log: PickLog,
    watchers: Sequence[Watcher],
    at_once: int,
) -> Outcomes:
    learner, *opponents = players
    assert learner
    player = learner.player
    options: dict[str, Any] = {"view": player.env_view, "history": player.history}
    episodes = Episodes(len(numbers), False, rules=rules, **options)
    episodes.seat_opponents(opponents)
    episodes.log = log

    def env_for(row: int) -> Any:
        env: Any = _NumberedGame(episodes, row, seed, int(numbers[row]))
        if player.view == "tabular":
            states = gymnasium.spaces.Discrete[np.int64](states_of(rules).count)
            env = gymnasium.wrappers.TransformObservation(env, env.state_number, states)
        for wrap in wrappers:  # New ones for each game, so that no state crosses over.
            env = wrap(env)
        return env

    with blaming(player.name):
        for first in range(0, len(numbers), at_once):
            envs = {row: env_for(row) for row in range(len(numbers))[first : first + at_once]}
            if isinstance(learner.policy, FunctionPolicy) and at_once == 1:
                _plain_loop(envs[first], learner.policy, player.folder, watchers)
            else:
                _side_by_side(envs, learner, episodes.batch)
            for env in envs.values():
                env.unwrapped.finish(log)
    return episodes.batch.outcomes()


def _plain_loop(env: Any, policy: FunctionPolicy, folder: Any, watchers: Sequence[Watcher]) -> None:
    (observation, info), (batch, rows), done = env.reset(), env.unwrapped.place, False
    with folder:
        act = policy.for_new_game()
        if not env.unwrapped.must_pick():
            # A loop shows it this game too. The action is ignored, so it need not have one.
            with contextlib.suppress(Exception):
                policy.picks([act], [observation], [info])
            env.unwrapped.step(0)
            return
    while not done:
        with folder:
            (action,) = policy.picks([act], [observation], [info])
        for watch in watchers:
            watch(batch, rows, 0, np.array([action]))
        observation, _, terminated, truncated, info = env.step(action)
        done = terminated or truncated


def _side_by_side(envs: dict[int, Any], learner: SeatedPlayer, batch: Batch) -> None:
    """The agent picks for all the games at once, which is much faster for a model."""
    seen, going = {row: env.reset() for row, env in envs.items()}, np.array(list(envs))
    for row in going[batch.run_on(going, for_learner=True) != 0].tolist():
        envs[row].unwrapped.step(0)  # It has no pick in this game.
    while len(going := going[batch.run_on(going, for_learner=True) == 0]):
        observations, infos = zip(*(seen[row] for row in going.tolist()), strict=True)
        decisions = learner.decisions(batch, going)
        decisions = dataclasses.replace(decisions, observations=np.array(observations), infos=infos)
        for row, action in zip(going.tolist(), learner.answer(decisions), strict=True):
            observation, _, terminated, truncated, info = envs[row].step(action)
            seen[row] = observation, info
            if terminated or truncated:
                going = going[going != row]
