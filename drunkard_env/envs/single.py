"""`Drunkard-v0` for `gym.make`. The other ids, but for the tabular one, only set its arguments."""

import copy
import dataclasses
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env.agent import AgentLike
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, whole_number
from drunkard_env.drawing import RENDER_FPS, RENDER_MODES, render
from drunkard_env.envs.episodes import (
    Episodes,
    FixedArguments,
    Lineup,
    check_action,
    hands_option,
    most_picks,
)
from drunkard_env.game import AskedAgents, Game
from drunkard_env.players import Opponents
from drunkard_env.policies.bound import make_info
from drunkard_env.recording import replay

Observation = NDArray[np.float32]


class DrunkardEnv(FixedArguments, gymnasium.Env[Observation, np.int64]):
    """One seat at a game of Drunkard. A step is one pick; all else is played in between.

    ## Action Space
    `Discrete(ranks)`: the rank to pick. A rank not on offer means the nearest one that is, the
    lower at equal distance. So `action_space.sample()` is legal, but it is not random play.
    `action_masks()` and `info["action_mask"]` mark the ranks on offer.

    ## Observation Space
    A flat float32 `Box` from 0 to 1. `observation_layout(rules, view)` names its parts.

    ## Rewards
    0 until the end, then `(1 - players × share) / (players - 1)`: -1 for a sole loser.
    A shaped `reward` adds each step's progress to that.

    ## Episode End
    Terminated when the game ends, if only at `max_tricks`, or when the learner goes out. A game
    with no decision for the learner is one step, which ignores its action.

    ## Arguments
    - Every field of `Rules`, `variant`, or `rules`, a whole `Rules` value.
    - `view`: `"memory"`, `"full_memory"`, `"forecast"`, `"table"`, `"events"`, or `"open"`, which
      is cheating.
    - `reward`: `"result"`, or one of the shaped rewards `"share"` and `"look_ahead"`.
    - `opponent`: any agent, a list with one for each seat after the learner's, or None for random.
    - `seat`: the learner's. By default it is drawn for each episode.
    - `history`: put all that the learner saw since its last step in `info["events"]`. With
      `"list"` that is a list, which Gymnasium's sync and async vector envs can hold. With
      `"json"` it is text, which Minari can store.
    - `render_mode`: `"ansi"`, `"human"` or `"rgb_array"`.

    `reset(options={"hands": ...})` replaces one deal. The learner then has seat 0, or `seat`.

    ## Version History
    - v0: the first version of `Drunkard`, `DrunkardEasy`, `DrunkardMemory` and `DrunkardClassic`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self._join(Episodes(1, True, render_mode=render_mode, **arguments), 0)

    def _join(self, episodes: Episodes, row: int) -> None:
        self._episodes, self._row, self._rows = episodes, row, np.array([row])
        self._fix(
            rules=episodes.rules, view=episodes.view, reward=episodes.reward, seat=episodes.seat
        )
        self.render_mode = episodes.render_mode
        self.observation_space, self.action_space = episodes.spaces
        self._asked = AskedAgents(episodes.view)
        self._actions: list[int] = []
        self._opponents_picks: list[int] = []
        self._hands: object = None
        self._seeder: np.random.Generator | None = None

    @property
    def opponent(self) -> Opponents:
        """Set it for a curriculum. A new one plays from the next game on."""
        return self._episodes.next_lineups[self._row].given

    @opponent.setter
    def opponent(self, opponent: Opponents) -> None:
        episodes = self._episodes
        episodes.seat_opponents(self._rows, Lineup(episodes.batch, episodes.view, opponent))

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "spec" and value and value.max_episode_steps is None:
            # d3rlpy needs a step limit. This one is never passed, so it needs no slow wrapper.
            value = dataclasses.replace(value, max_episode_steps=most_picks(self.rules))
        super().__setattr__(name, value)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        hands = hands_option(options)
        if hands is not None:  # Hands that are refused must leave the episode as it is.
            check_hands(hands, self.rules)
        self.reseed(seed)
        self._actions.clear()
        self._opponents_picks.clear()
        if hands is not self._hands:
            self._hands = copy.deepcopy(hands)
        self._episodes.begin(self._rows, hands)
        observation, *_, info = DrunkardEnv.step(self, 0, _deals=True)
        return observation, info

    def reseed(self, seed: int | None) -> None:
        """The deals follow a new seed, or a new `np_random`. With neither, they go on."""
        if seed is not None:
            super().reset(seed=whole_number("seed", seed, 0))
        elif self.np_random is self._seeder:
            return
        else:
            # A generator that a user has put there has no known seed.
            known = self.np_random_seed >= 0
            seed = self.np_random_seed if known else int(self.np_random.integers(2**63))
        self._episodes.batch.seed(self._rows, seed_bits(seed), seats=self._episodes.seat)
        self._seeder = self.np_random

    def step(
        self, action: Any, _deals: bool = False
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """`reset` comes here too, with `_deals`: a method in between would slow every step."""
        rank = check_action(action, self.rules.ranks)
        episodes = self._episodes
        if episodes.engine_only:
            observation, mask, columns = episodes.batch.step_one(self._row, rank, _deals)
        else:
            observation, mask, turn = episodes.lineups[self._row].step(
                self._row, rank, _deals, self._opponents_picks
            )
            columns = turn[-1]
        if not _deals:
            self._actions.append(rank)
        reward, share, terminated, seat, tricks = columns
        if episodes.shaper:
            reward = episodes.shaper.reward(self._row, observation, reward, _deals)
        events = episodes.events(self._row, seat) if episodes.history else None
        info = make_info(mask, seat, tricks, events, share)
        if self.render_mode == "human":
            self.render()
        return observation, reward, terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer, for MaskablePPO. With nothing on offer, all of them."""
        return self._episodes.batch.masks(self._rows).reshape(-1)

    def ask(self, agent: AgentLike) -> int:
        """The action that an agent would take now. It gets its own view, whatever the env's is."""
        batch = self._episodes.batch
        if not self._episodes.advised:
            raise ValueError("only an env from gym.make can ask an agent, not one of many")
        if batch.has_ended(self._row):
            raise ResetNeeded("the episode has ended or not begun: call reset() before ask()")
        state = batch.state(self._row)
        return self._asked.ask(agent, batch, self._row) if state.to_move == state.learner else 0

    def game(self) -> Game:
        """This episode so far as a `Game`, to save, replay or review. It holds all hidden cards."""
        episodes = self._episodes
        if not episodes.advised:
            raise ValueError("only an env from gym.make keeps its game, not one of many")
        if not episodes.batch.dealt(self._rows)[0]:
            raise ResetNeeded("there is no game yet: call reset() before game()")
        opponents = episodes.lineups[self._row].players[1:]
        at_random = [False, *(each is None for each in opponents)]
        picks = (self._actions, self._opponents_picks)
        bundled = [each.player.bundled if each else "random" for each in opponents]
        labels = [each.player.label if each else "random" for each in opponents]
        origin = episodes.batch.origin(self._row)
        return replay(self.rules, origin, at_random, picks, self._hands, bundled, [None, *labels])

    def render(self) -> Any:
        if not self._episodes.batch.dealt(self._rows)[0]:
            raise ResetNeeded("there is nothing to draw yet: call reset() before render()")
        state = self._episodes.batch.state(self._row)
        return render(self.render_mode, self.rules, state, state.learner)


class SubEnv(DrunkardEnv):
    """One game of many, as an env of its own."""

    def __init__(self, episodes: Episodes, row: int) -> None:
        self._join(episodes, row)

    def follow(self, seed: int) -> None:
        """Take note of the seed that its deals have been given."""
        gymnasium.Env.reset(self, seed=seed)
        self._seeder = self.np_random
