"""Drunkard for PettingZoo: every seat is an agent."""

from typing import Any, SupportsIndex, TypeAlias, Unpack

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from drunkard_env._engine.batch import nearest_on_offer
from drunkard_env._engine.steps import reward_for
from drunkard_env.checks import seed_bits, true_or_false
from drunkard_env.drawing import RENDER_FPS, RENDER_MODES, check_render_mode, render
from drunkard_env.envs.arguments import (
    FixedArguments,
    HistoryOption,
    RuleOptions,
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

Observation: TypeAlias = NDArray[np.float32] | dict[str, NDArray[np.float32] | NDArray[np.int8]]


def env(
    *,
    rules: Rules | None = None,
    view: View = "memory",
    mask_in_observation: bool = True,
    history: HistoryOption = False,
    render_mode: str | None = None,
    **options: Unpack[RuleOptions],
) -> AECEnv:
    """Make a PettingZoo env in which the agents `player_0`, `player_1`, ... take turns to pick.

    The actions and the rewards are those of `Drunkard-v0`.

    Args:
        rules: The rules of the game. By default, those of `Drunkard-v0`.
        view: What an agent observes, as for `Drunkard-v0`. `"open"` shows hidden cards, and so is
            cheating.
        mask_in_observation: With True, an observation is a dict of `observation` and
            `action_mask`, as in PettingZoo's classic games. With False it is the plain vector,
            and the mask is in the info.
        history: Whether an agent's `info["events"]` has all that it saw since its last step. True
            gives an array, `"list"` a list and `"json"` text.
        render_mode: How `render` shows the table: `"ansi"` returns text, `"rgb_array"` returns a
            picture, and `"human"` prints it after every step.
        **options: Single rules to change, such as `players=3` or `variant="reorder"`.

    Returns:
        An env with PettingZoo's AEC interface. Call its `reset` first.

    Raises:
        ValueError: If an option is unknown, or has a value that is not allowed.
    """
    game = DrunkardAEC(rules, view, mask_in_observation, history, render_mode, **options)
    return OrderEnforcingWrapper(game)


class DrunkardAEC(FixedArguments, AECEnv):  # type: ignore[misc]
    """The env that `env` makes, which explains the arguments.

    A game in which nobody decides is one step by `player_0`, which ignores its action.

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
        **options: Unpack[RuleOptions],
    ) -> None:
        super().__init__()
        rules = rules_from_keywords(options, rules)
        self._fix(rules=rules)
        self._view = view
        self.render_mode = check_render_mode(render_mode)
        self._mask_in_observation = true_or_false("mask_in_observation", mask_in_observation)
        self._history = check_history(history)
        self._seats = {f"player_{seat}": seat for seat in range(rules.players)}
        self.possible_agents = list(self._seats)
        # Each agent has spaces of its own, so that each can be seeded alone.
        self._observation_spaces = {agent: self._new_observation_space() for agent in self._seats}
        self._action_spaces = {agent: self._new_action_space() for agent in self._seats}
        width = rules.players * observation_size(rules, "open")
        self.state_space = spaces.Box(0.0, 1.0, (width,), np.float32)
        self._seeds = np.random.default_rng()

    def observation_space(self, agent: str) -> "spaces.Space[Any]":
        """A `Dict` if the mask is in the observation, and else a `Box`."""
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        """The ranks. One that is not on offer means the nearest one that is."""
        return self._action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game. Of the options it reads `hands`: PettingZoo wants the others ignored."""
        if seed is None:
            seed = int(self._seeds.integers(2**63))
        else:
            self._seeds = np.random.default_rng(seed_bits(seed))
        hands = (options or {}).get("hands")
        self._game = Game(self.rules, seed, hands)
        self.agents = list(self._seats)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None
        self._events_before_step = dict.fromkeys(self.agents, 0)
        """How many events each agent had seen when it last stepped."""
        self._start_turn()

    def step(self, action: SupportsIndex | None) -> None:
        """Pick for the selected agent. One that is terminated steps once more, with None."""
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        rank = check_action(action, self.rules.ranks)
        if self._history:
            self._events_before_step[agent] = len(self._game.events(self._seats[agent]))
        if not self._game.over:
            self._game.choose(nearest_on_offer(self._game.offer, rank))
        self._cumulative_rewards[agent] = 0.0
        self._terminate_those_out()
        self._start_turn()
        self._accumulate_rewards()
        self._deads_step_first()

    def observe(self, agent: str) -> Observation:
        """What the agent knows now, whether or not it is to move."""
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

    def _new_observation_space(self) -> "spaces.Space[Any]":
        vectors: spaces.Box = spaces_for(self.rules, self._view)[0]
        if not self._mask_in_observation:
            return vectors
        masks = spaces.Box(0, 1, (self.rules.ranks,), np.int8)
        return spaces.Dict({"observation": vectors, "action_mask": masks})

    def _new_action_space(self) -> "spaces.Discrete[np.int64]":
        _, actions = spaces_for(self.rules, self._view)
        return actions

    def _terminate_those_out(self) -> None:
        game = self._game
        for agent in self.agents:
            seat = self._seats[agent]
            if game.over or seat not in game.playing:
                self.terminations[agent] = True
                self.rewards[agent] = reward_for(game.loser_share[seat], self.rules.players)

    def _start_turn(self) -> None:
        """Select the agent that is to move, and write every agent's info."""
        self.agent_selection = self._agent_to_move()
        self.infos = {agent: self._info(agent) for agent in self.agents}
        if self.render_mode == "human":
            self.render()

    def _agent_to_move(self) -> str:
        """In a game that is over, it is `player_0`."""
        return self.possible_agents[self._game.to_move or 0]

    def _info(self, agent: str) -> dict[str, Any]:
        seat = self._seats[agent]
        share = self._game.loser_share[seat] if self.terminations[agent] else 0
        info: dict[str, Any] = {
            "tricks": np.int64(self._game.tricks),
            "loser_share": np.float64(share),
        }
        if not self._mask_in_observation:  # TorchRL fails on a mask that is in both.
            info["action_mask"] = self._mask(agent)
        if self._history:
            new_events = self._game.events(seat)[self._events_before_step[agent] :]
            info["events"] = events_as(self._history, new_events.copy())
        return info

    def _mask(self, agent: str) -> NDArray[np.int8]:
        """The ranks on offer to the agent: none, unless it is to move."""
        mask = np.zeros(self.rules.ranks, np.int8)
        is_in = agent in self.terminations and not self.terminations[agent]
        if agent != self._agent_to_move() or not is_in:
            return mask
        if self._game.over:  # Nobody had a pick, so any action will do.
            mask[:] = 1
        else:
            mask[self._game.offer] = 1
        return mask
