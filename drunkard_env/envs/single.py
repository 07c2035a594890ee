"""`Drunkard-v0` for `gym.make`. The other ids, but for the tabular one, only set its arguments."""

import copy
import dataclasses
from typing import Any, SupportsIndex, Unpack

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env.agent import AgentLike, Opponents
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, whole_number
from drunkard_env.drawing import RENDER_FPS, RENDER_MODES, render
from drunkard_env.envs.arguments import (
    FixedArguments,
    HistoryOption,
    RuleOptions,
    Settings,
    check_action,
    hands_option,
    most_picks,
)
from drunkard_env.envs.episodes import Episodes
from drunkard_env.envs.rewards import Reward, RewardName
from drunkard_env.game import Game, game_of
from drunkard_env.info import Info, make_info
from drunkard_env.layout import View
from drunkard_env.policies.asking import AskedAgents
from drunkard_env.recording import replay
from drunkard_env.rules import Rules, rules_from_keywords
from drunkard_env.turns import NO_PICK, OUTCOME

Observation = NDArray[np.float32]


class DrunkardEnv(FixedArguments, gymnasium.Env[Observation, np.int64]):
    """One seat at a game of Drunkard. A step is one pick; all else is played in between.

    An action is the rank to pick. A rank that is not on offer means the nearest one that is, and
    the lower of two that are equally near. So `action_space.sample()` is legal, but it is not
    random play.

    An observation is a flat array of numbers from 0 to 1. `observation_layout` names its parts.

    The reward is 0 until the end, and then `(1 - players × share) / (players - 1)`, where `share`
    is the learner's share of the loss. A sole loser gets -1.

    An episode is terminated when the game ends, if only at `max_tricks`, or when the learner goes
    out. A game with no decision for the learner is one step, which ignores its action.

    Args:
        render_mode: `"ansi"`, `"human"` or `"rgb_array"`.
        rules: The rules to start from. By default those of `Rules()`.
        view: What the learner sees: `"memory"`, `"full_memory"`, `"forecast"`, `"table"`,
            `"events"`, or `"open"`, which is cheating.
        reward: `"result"`, or one of the shaped rewards `"share"` and `"look_ahead"`, which add
            each step's progress to the result.
        opponent: Any agent, or a list with one for each seat after the learner's. None is random
            play.
        seat: The learner's. By default it is drawn for each episode.
        history: Put all that the learner saw since its last step in `info["events"]`. With
            `"list"` that is a list, which Gymnasium's sync and async vector envs can hold. With
            `"json"` it is text, which Minari can store.
        **options: Rules to change, such as `players=3` or `variant="tie"`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    view: View
    """What the learner sees. It cannot be changed."""

    def __init__(
        self,
        render_mode: str | None = None,
        *,
        rules: Rules | None = None,
        view: View = "memory",
        reward: RewardName | Reward = "result",
        opponent: Opponents = None,
        seat: int | None = None,
        history: HistoryOption = False,
        **options: Unpack[RuleOptions],
    ) -> None:
        rules = rules_from_keywords(options, rules)
        settings = Settings(rules, view, reward, seat, history, render_mode)
        self._set_up(Episodes(settings, opponent=opponent, keeps_all_views=True), row=0)

    def _set_up(self, episodes: Episodes, row: int) -> None:
        """Make this the env of one game of `episodes`. A vector env does so for its games too."""
        settings = episodes.settings
        self._fix(
            rules=settings.rules, view=settings.view, reward=settings.reward, seat=settings.seat
        )
        self.render_mode = settings.render_mode
        self.observation_space = episodes.observation_space
        self.action_space = episodes.action_space
        self._episodes = episodes
        self._row = row
        self._rows = np.array([row])  # For the methods that take many games.
        self._gives_events = bool(settings.history)
        self._spec: EnvSpec | None = None
        self._asked = AskedAgents(game_of, settings.view)
        self._generator_followed: np.random.Generator | None = None
        """The `np_random` that the deals were last seeded from."""
        # What `game` needs to play this episode again:
        self._hands: object = None
        self._actions: list[int] = []
        self._opponents_picks: list[int] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Deal a new game, and play on to the learner's first pick.

        Args:
            seed: Fixes this game and all later ones.
            options: `{"hands": ...}` replaces this one deal. The learner then has seat 0, unless
                the env was given a `seat`.

        Returns:
            The observation and the info.
        """
        hands = hands_option(options)
        if hands is not None:  # Hands that are refused must leave the episode as it is.
            check_hands(hands, self.rules)
        self._follow_seed(seed)
        self._actions.clear()
        self._opponents_picks.clear()
        if hands is not self._hands:  # Both are mostly None, and even that is slow to copy.
            self._hands = copy.deepcopy(hands)
        self._episodes.begin(self._rows, hands)
        return self._play_to_first_pick()

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, Info]:
        """Make the learner's pick, and play on to its next one or to the end.

        Args:
            action: The rank to pick.

        Returns:
            The observation, the reward, whether the episode is terminated, False for whether it
            is truncated, and the info.
        """
        rank = check_action(action, self.rules.ranks)
        episodes = self._episodes
        row = self._row
        if episodes.all_opponents_random:
            observation, mask, outcome = episodes.batch.step_one(row, rank, deals=False)
        else:
            observation, mask, turn = episodes.opponents[row].step(row, rank, self._opponents_picks)
            outcome = turn[OUTCOME]
        self._actions.append(rank)

        reward, loser_share, terminated, seat, tricks = outcome
        if episodes.shaper:
            reward = episodes.shaper.reward(row, observation, reward, began=False)
        events = episodes.events(row, seat) if self._gives_events else None
        info = make_info(mask, seat, tricks, events, loser_share)
        if self.render_mode == "human":
            self.render()
        return observation, reward, terminated, False, info

    def _play_to_first_pick(self) -> tuple[Observation, Info]:
        """Deal, unless that has been done, and play until the learner must pick.

        This repeats much of `step`. A method that both called would slow each step by 2%.
        """
        episodes = self._episodes
        row = self._row
        if episodes.all_opponents_random:
            observation, mask, outcome = episodes.batch.step_one(row, NO_PICK, deals=True)
        else:
            opponents = episodes.opponents[row]
            observation, mask, turn = opponents.step(
                row, NO_PICK, self._opponents_picks, deals=True
            )
            outcome = turn[OUTCOME]

        reward, _loser_share, _terminated, seat, tricks = outcome
        if episodes.shaper:  # It notes where the learner stands at the start.
            episodes.shaper.reward(row, observation, reward, began=True)
        events = episodes.events(row, seat) if self._gives_events else None
        info = make_info(mask, seat, tricks, events)
        if self.render_mode == "human":
            self.render()
        return observation, info

    def _follow_seed(self, seed: int | None) -> None:
        """Seed the engine, which has random generators of its own.

        It takes the `seed`, or else an `np_random` that it has not seen yet. With neither, its
        series of deals goes on.
        """
        if seed is not None:
            super().reset(seed=whole_number("seed", seed, 0))
        elif self.np_random is self._generator_followed:
            return
        elif self.np_random_seed >= 0:
            seed = self.np_random_seed
        else:  # A generator that a user has put there has no known seed.
            seed = int(self.np_random.integers(2**63))
        self._episodes.batch.seed(self._rows, seed_bits(seed), seats=self._episodes.settings.seat)
        self._generator_followed = self.np_random

    @property
    def opponent(self) -> Opponents:
        """The opponent as it was given. Set it for a curriculum: it plays from the next game on."""
        return self._episodes.next_opponents[self._row].given

    @opponent.setter
    def opponent(self, opponent: Opponents) -> None:
        self._episodes.set_opponent(self._rows, opponent)

    @property
    def spec(self) -> EnvSpec | None:
        """How Gymnasium made this env. It always has a step limit, since d3rlpy needs one."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec and spec.max_episode_steps is None:
            # No episode passes this limit, so it needs no slow `TimeLimit` wrapper.
            spec = dataclasses.replace(spec, max_episode_steps=most_picks(self.rules))
        self._spec = spec

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer, for MaskablePPO. With nothing on offer, all of them."""
        return self._episodes.batch.masks(self._rows).reshape(-1)

    def ask(self, agent: AgentLike) -> int:
        """The action that an agent would take now.

        Args:
            agent: An agent of any form. It gets its own view, whatever the env's is.
        """
        batch = self._episodes.batch
        if not self._episodes.keeps_all_views:
            raise ValueError("only an env from gym.make can ask an agent, not one of many")
        if batch.has_ended(self._row):
            raise ResetNeeded("the episode has ended or not begun: call reset() before ask()")
        state = batch.state(self._row)
        if state.to_move != state.learner:
            return 0  # The learner has no pick in this game, so any action will do.
        return self._asked.ask(agent, batch, self._row)

    def game(self) -> Game:
        """This episode so far as a `Game`, to save, replay or review. It holds all hidden cards."""
        episodes = self._episodes
        if not episodes.keeps_all_views:
            raise ValueError("only an env from gym.make keeps its game, not one of many")
        if not self._is_dealt():
            raise ResetNeeded("there is no game yet: call reset() before game()")
        _learner, *opponents = episodes.opponents[self._row].players
        at_random = [False, *(each is None for each in opponents)]
        picks = (self._actions, self._opponents_picks)
        bundled = [each.player.bundled if each else "random" for each in opponents]
        labels = [each.player.label if each else "random" for each in opponents]
        origin = episodes.batch.origin(self._row)
        return replay(self.rules, origin, at_random, picks, self._hands, bundled, [None, *labels])

    def render(self) -> Any:
        """The table as the learner sees it: text for `"ansi"`, and a picture for `"rgb_array"`."""
        if not self._is_dealt():
            raise ResetNeeded("there is nothing to draw yet: call reset() before render()")
        state = self._episodes.batch.state(self._row)
        return render(self.render_mode, self.rules, state, state.learner)

    def _is_dealt(self) -> bool:
        return bool(self._episodes.batch.dealt(self._rows).item())


class SubEnv(DrunkardEnv):
    """One game of many, as an env of its own."""

    def __init__(self, episodes: Episodes, row: int) -> None:
        self._set_up(episodes, row)

    def note_seed(self, seed: int) -> None:
        """Its deals have been given this seed from outside, so its `np_random` gets it too."""
        gymnasium.Env.reset(self, seed=seed)
        self._generator_followed = self.np_random

    def follow_own_generator(self) -> None:
        """If a user has set its `np_random`, the deals follow that from now on."""
        self._follow_seed(None)
