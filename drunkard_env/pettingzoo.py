"""Drunkard for PettingZoo: every seat is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from drunkard_env._engine.batch import nearest_on_offer
from drunkard_env._engine.steps import reward_for
from drunkard_env.checks import seed_bits, true_or_false
from drunkard_env.drawing import RENDER_FPS, RENDER_MODES, check_render_mode, render
from drunkard_env.envs.episodes import (
    FixedArguments,
    HistoryOption,
    check_action,
    check_history,
    events_as,
    spaces_for,
)
from drunkard_env.game import Game, state_of
from drunkard_env.layout import View, observation_size
from drunkard_env.rules import Rules, rules_from_keywords

try:
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper
except ModuleNotFoundError as error:
    error.add_note(
        "PettingZoo declares no support for Python 3.15 or later, so it is left out there. "
        "To use it all the same: pip install --ignore-requires-python pettingzoo"
    )
    raise

__all__ = ["env"]


def env(**arguments: Any) -> AECEnv:
    """An AEC env with the agents `player_0`, `player_1`, ... It takes `Drunkard-v0`'s arguments.

    An observation is a dict of `observation` and `action_mask`, as in PettingZoo's classic games.
    With `mask_in_observation=False` it is the plain vector, and the mask is in the info.
    """
    return OrderEnforcingWrapper(DrunkardAEC(**arguments))


class DrunkardAEC(FixedArguments, AECEnv):  # type: ignore[misc]
    """A game in which nobody decides is one step by `player_0`, which ignores its action.

    ## Version History
    - v1: the mask is in the observation, and a game scored at `max_tricks` is terminated.
    - v0: the first version.
    """

    metadata = {  # noqa: RUF012
        "name": "drunkard_v1",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: Rules | None = None,
        view: View = "memory",
        mask_in_observation: bool = True,
        history: HistoryOption = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        rules = rules_from_keywords(options, rules)
        self._fix(rules=rules)
        self._view, self.render_mode = view, check_render_mode(render_mode)
        self._mask_in_observation = true_or_false("mask_in_observation", mask_in_observation)
        self._history = check_history(history)
        self._seats = {f"player_{seat}": seat for seat in range(rules.players)}
        self.possible_agents = list(self._seats)
        self._spaces = {agent: self._new_spaces() for agent in self._seats}
        width = rules.players * observation_size(rules, "open")
        self.state_space = spaces.Box(0.0, 1.0, (width,), np.float32)
        self._seeds = np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self._spaces[agent][1]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Of the options it reads `hands`. PettingZoo wants the others to be ignored."""
        if seed is None:
            seed = int(self._seeds.integers(2**63))
        else:
            self._seeds = np.random.default_rng(seed_bits(seed))
        self._game = Game(self.rules, seed, (options or {}).get("hands"))
        self.agents = list(self._seats)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None
        self._events_told = dict.fromkeys(self.agents, 0)  # up to each agent's last step
        self._hand_over()

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        game, rank = self._game, check_action(action, self.rules.ranks)
        if not game.over:
            game.choose(nearest_on_offer(game.offer, rank))
        self._cumulative_rewards[self.agent_selection] = 0.0
        told = self.infos[self.agent_selection].get("events", ())
        self._events_told[self.agent_selection] += len(told)
        for agent in self.agents:
            seat = self._seats[agent]
            if game.over or seat not in game.playing:
                self.terminations[agent] = True
                self.rewards[agent] = reward_for(game.loser_share[seat], self.rules.players)
        self._hand_over()
        self._accumulate_rewards()
        self._deads_step_first()

    def observe(self, agent: str) -> Any:
        observation = self._game.observe(self._seats[agent], self._view)
        if self._mask_in_observation:
            return {"observation": observation, "action_mask": self._mask(agent)}
        return observation

    def state(self) -> NDArray[np.float32]:
        """Every seat's `open` view, in seat order. It sees all cards: never give it to a policy."""
        return np.concatenate([self._game.observe(seat, "open") for seat in self._seats.values()])

    def render(self) -> Any:
        """The table as the seat to move sees it."""
        return render(self.render_mode, self.rules, state_of(self._game), self._game.to_move)

    def close(self) -> None:
        """There is nothing to release."""

    def _new_spaces(self) -> tuple[Any, "spaces.Discrete[np.int64]"]:
        observations, actions = spaces_for(self.rules, self._view)
        if self._mask_in_observation:
            masks = spaces.Box(0, 1, (self.rules.ranks,), np.int8)
            observations = spaces.Dict({"observation": observations, "action_mask": masks})
        return observations, actions

    def _mask(self, agent: str) -> NDArray[np.int8]:
        """All 0 for an agent that is not to move. In a game with no pick, any action will do."""
        game, mask = self._game, np.zeros(self.rules.ranks, np.int8)
        if self._seats[agent] == (game.to_move or 0) and not self.terminations.get(agent, True):
            mask[game.offer or slice(None)] = 1
        return mask

    def _hand_over(self) -> None:
        game = self._game
        self.agent_selection = self.possible_agents[game.to_move or 0]
        self.infos: dict[str, dict[str, Any]] = {}
        for agent in self.agents:
            share = game.loser_share[self._seats[agent]] if self.terminations[agent] else 0
            self.infos[agent] = {"tricks": np.int64(game.tricks), "loser_share": np.float64(share)}
            if not self._mask_in_observation:  # TorchRL fails on a mask that is in both.
                self.infos[agent]["action_mask"] = self._mask(agent)
            if self._history:
                new = game.events(self._seats[agent])[self._events_told[agent] :].copy()
                self.infos[agent]["events"] = events_as(self._history, new)
        if self.render_mode == "human":
            self.render()
