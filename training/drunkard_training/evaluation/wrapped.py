"""An evaluation's games in a real env, with the user's Gymnasium wrappers around it."""

import contextlib
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from drunkard_env import Rules
from drunkard_env.envs.arguments import Settings
from drunkard_env.envs.episodes import Episodes
from drunkard_env.envs.single import Observation, SubEnv
from drunkard_env.info import Info
from drunkard_env.players import ByRole
from drunkard_env.policies import AgentError
from drunkard_env.policies.bound import BoundBatchPlayer, BoundFunctionPlayer
from drunkard_env.policies.failures import blaming
from drunkard_env.policies.player import FromModel, GamePolicy
from drunkard_env.policies.wrappers import Env, Wrappers
from drunkard_env.tabular.positions import ENDINGS
from drunkard_env.tabular.states import states_of
from drunkard_env.turns import Turns
from drunkard_training.evaluation.one_by_one import ROW, OneByOne
from drunkard_training.evaluation.seeds import stream


class InWrappers(OneByOne):
    """The learner sees and acts only through the wrappers."""

    def __init__(self, players: ByRole, rules: Rules, seed: int, wrappers: Wrappers) -> None:
        learner, *opponents = players
        assert isinstance(learner, BoundBatchPlayer | BoundFunctionPlayer)  # A mix was refused.
        self._learner = learner
        player = learner.player
        self._takes_mask = isinstance(player, FromModel) and player.takes_mask
        episodes = Episodes(Settings(rules, player.env_view, history=player.history))
        batch = episodes.batch
        episodes.set_turns(batch.rows, Turns(batch, [None, *opponents], player.env_view))
        super().__init__(batch, players, seed)

        self._innermost = _EnvOfOneGame(episodes, self)
        self._env: Env = self._innermost
        if player.view == "tabular":
            states = gymnasium.spaces.Discrete[np.int64](states_of(rules).count)
            self._env = gymnasium.wrappers.TransformObservation(self._env, self._state, states)
        for wrap in wrappers:
            self._env = wrap(self._env)

    def _play_learners_part(self, number: int, deal: int) -> None:
        self._innermost.game_due = (number, deal)
        # A wrapper may draw random numbers from the env's `np_random`.
        self._innermost.note_seed(stream(self._seed, "evaluation", number))
        with blaming(self._learner.player.name):
            policy = self._policy_for_new_game()
            observation, info = self._env.reset()
            if not self.learner_has_pick():
                self._env.step(self._ignored_action(policy, observation, info))
            while not self.batch.has_ended(ROW):
                action = policy(observation, info)
                observation, _, terminated, truncated, info = self._env.step(action)
                if (terminated or truncated) and not self.batch.has_ended(ROW):
                    raise ValueError("a wrapper must not end an episode early")

    def _policy_for_new_game(self) -> GamePolicy:
        if isinstance(self._learner, BoundBatchPlayer):
            return self._ask_batch_player
        policy = self._learner.new_game()
        if self._takes_mask:
            return lambda observation, _: policy(observation, {"action_mask": self._outer_mask()})
        return policy

    def _ask_batch_player(self, observation: Any, info: Info | None) -> Any:
        """Its answer goes to the wrappers unchecked, since they may have actions of their own."""
        assert isinstance(self._learner, BoundBatchPlayer)
        decisions = self._learner.decisions(self.batch, self.batch.rows)
        decisions.observations = np.array([observation])
        decisions.infos = [info or {}]
        if self._takes_mask:
            decisions.offers = self._outer_mask()[None]
        answers: Any = self._learner.answer(decisions)
        return answers[0]

    def _ignored_action(self, policy: GamePolicy, observation: Any, info: Info) -> int:
        """For a game with no pick. A function is still called, as in a loop, but it may fail."""
        if isinstance(self._learner, BoundFunctionPlayer):
            with contextlib.suppress(AgentError):
                return policy(observation, info)
        return 0

    def _outer_mask(self) -> NDArray[np.int8]:
        """The mask of the outermost wrapper that has one, which is what sb3-contrib asks for."""
        mask = self._env.get_wrapper_attr("action_masks")()
        return np.asarray(mask, np.bool_).astype(np.int8)

    def _state(self, _observation: Observation) -> int:
        """What `DrunkardTabular-v0` would show now."""
        state = states_of(self.batch.rules).of_game(self.batch, ROW, self.learner_has_pick())
        if self.batch.has_ended(ROW):
            return state - ENDINGS  # The ending itself, and not the first state that leads to it.
        return state


class _EnvOfOneGame(SubEnv):
    """However a wrapper resets this env, it deals the game that is due."""

    def __init__(self, episodes: Episodes, games: OneByOne) -> None:
        super().__init__(episodes, ROW)
        self.game_due = (0, 0)
        """Its number, and that of its deal."""
        self._games = games

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        self._games.deal(*self.game_due)
        self._actions = self._games.learners_picks
        self._opponents_picks = self._games.opponents_picks
        return self._play_to_first_pick()
