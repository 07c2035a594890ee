"""An evaluation's games one after another, as in a user's own loop."""

import contextlib
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from drunkard_env import Rules
from drunkard_env._engine.batch import NOBODY, Batch, Outcomes
from drunkard_env.envs.episodes import Episodes
from drunkard_env.envs.single import SubEnv
from drunkard_env.players import Watcher, play, seat
from drunkard_env.policies import AgentError, BoundPolicy
from drunkard_env.policies.failures import blaming
from drunkard_env.policies.player import Act
from drunkard_env.policies.wrappers import Wrappers
from drunkard_env.tabular.positions import ENDINGS
from drunkard_env.tabular.states import states_of
from drunkard_env.turns import Turns
from drunkard_training.evaluation.seeds import stream


class OneByOne(SubEnv):
    """Plays numbered games. It is an env too, so that the user's wrappers can lie around it."""

    def __init__(
        self,
        players: Sequence[BoundPolicy | None],
        rules: Rules,
        seed: int,
        wrappers: Wrappers,
        watchers: Sequence[Watcher],
    ) -> None:
        assert players[0]
        self._learner, self._players, player = players[0], players, players[0].player
        episodes = Episodes(1, False, rules=rules, view=player.env_view, history=player.history)
        episodes.seat_opponents(
            episodes.batch.rows, Turns(episodes.batch, [None, *players[1:]], episodes.view)
        )
        super().__init__(episodes, 0)
        self.batch, self._seed, self._watchers = episodes.batch, seed, watchers
        seat(self.batch, players)
        self._turns = Turns(self.batch, players, player.env_view)
        needs_more = player.history or player.members or player.view == "tabular" or watchers
        self._needs_only_observations = player.one_at_a_time and not (
            needs_more or any(players[1:])
        )
        self._wrapped: Any = self if wrappers else None
        if wrappers and player.view == "tabular":
            states = gymnasium.spaces.Discrete[np.int64](states_of(rules).count)
            self._wrapped = gymnasium.wrappers.TransformObservation(self, self._state, states)
        for wrap in wrappers:
            self._wrapped = wrap(self._wrapped)

    def play(self, number: int, deal: int) -> tuple[Outcomes, list[int], list[int]]:
        """Returns how the game ended, the learner's picks and those of its opponents."""
        self._number, self._deal = number, deal
        if self._wrapped:
            with blaming(self._learner.player.name):
                self._play_wrapped()
        elif self._needs_only_observations:
            self._play_against_engine()
        else:
            self._play_bare()
        others = self._opponents_picks
        if self.rules.players > 2:  # The learner may be out, and those who are left play on.
            noting: Watcher = lambda _batch, _rows, _role, picks: others.append(int(picks[0]))  # noqa: E731
            play(self.batch, self._rows, self._players, watchers=[noting])
        return self.batch.outcomes(), self._actions, others

    def picks_so_far(self) -> tuple[list[int], list[int]]:
        """The learner's picks and its opponents' in the latest game, even if an agent failed."""
        return self._actions, self._opponents_picks

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """However a wrapper resets it, it deals the game that is due."""
        self._deal_cards()
        observation, *_, info = self.step(0, _deals=True)
        return observation, info

    def _deal_cards(self) -> None:
        self.batch.seed(self._rows, self._seed, self._number, self._number % self.rules.players)
        self.batch.deal(self._rows, deals=np.array([self._deal]))
        self._actions, self._opponents_picks = [], []

    def _play_against_engine(self) -> None:
        """The common case, by the env's own step, which is faster than one for any seat."""
        self._deal_cards()
        act, step, own = self._learner.new_game(), self.batch.step_one, self._actions
        observation, ended = step(0, 0, False)[0], False
        if not self._has_pick():
            with contextlib.suppress(AgentError):
                act(observation, None)
            return
        while not ended:
            own.append(rank := act(observation, None))
            observation, _, (_, _, ended, _, _) = step(0, rank, False)

    def _play_bare(self) -> None:
        self._deal_cards()
        step, own, others, positions = self._turns.step, self._actions, self._opponents_picks, []
        observation, offer, turn = step(0, 0, False, others)
        pick = self._turns.pickers[0][0]
        if turn[0] == NOBODY and not self._learner.members and self._learner.player.one_at_a_time:
            # A loop shows it this game too. The action is ignored, so it need not have one.
            with contextlib.suppress(AgentError):
                pick(observation, offer, turn)
        while turn[0] != NOBODY:
            own.append(pick(observation, offer, turn))
            if self._watchers:
                positions.append(self.batch.records.tobytes())
            observation, offer, turn = step(0, own[-1], False, others)
        for watch in self._watchers if own else ():  # All at once, which is far faster.
            records = np.frombuffer(bytearray().join(positions), self.batch.records.dtype)
            watch(Batch(self.rules, records), np.arange(len(own)), 0, np.array(own))

    def _play_wrapped(self) -> None:
        self.follow(stream(self._seed, "evaluation", self._number))  # For wrappers that draw.
        one_at_a_time = self._learner.player.one_at_a_time
        act = self._new_wrapped_game() if one_at_a_time else self._ask_batch
        observation, info = self._wrapped.reset()
        if not self._has_pick():
            action = 0
            if one_at_a_time:
                with contextlib.suppress(AgentError):
                    action = act(observation, info)
            self._wrapped.step(action)
        while not self.batch.has_ended(0):
            observation, _, terminated, truncated, info = self._wrapped.step(act(observation, info))
            if (terminated or truncated) and not self.batch.has_ended(0):
                raise ValueError("a wrapper must not end an episode early")

    def _new_wrapped_game(self) -> Act:
        act = self._learner.new_game()
        if self._learner.player.takes_mask:
            return lambda observation, _info: act(observation, {"action_mask": self._outer_mask()})
        return act

    def _ask_batch(self, observation: Any, info: Any) -> Any:
        decisions = self._learner.decisions(self.batch, self._rows)
        decisions.observations = np.array([observation])
        decisions.infos = [info]
        if self._learner.player.takes_mask:
            decisions.offers = self._outer_mask()[None]
        return self._learner.answer(decisions)[0]

    def _outer_mask(self) -> NDArray[np.int8]:
        """The mask of the outermost wrapper that has one, which is what sb3-contrib asks for."""
        mask = self._wrapped.get_wrapper_attr("action_masks")()
        return np.asarray(mask, np.bool_).astype(np.int8)

    def _has_pick(self) -> bool:
        return bool(self.batch.run_on(self._rows, for_learner=True)[0] == 0)

    def _state(self, _observation: Any) -> int:
        """What `DrunkardTabular-v0` would show now."""
        state = states_of(self.rules).of_game(self.batch, 0, self._has_pick())
        return state - ENDINGS if self.batch.has_ended(0) else state
