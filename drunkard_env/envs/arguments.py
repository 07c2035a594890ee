"""What all envs share: their arguments, their spaces, and the checks on what callers pass in."""

import dataclasses
import json
import operator
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from drunkard_env.checks import one_of, whole_number
from drunkard_env.drawing import check_render_mode
from drunkard_env.envs.rewards import Reward, RewardName, check_reward
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import Mode, PutBack, Reorder, Rules, TieBreak, TiePlayers
from drunkard_env.stamps import stamped

HistoryOption: TypeAlias = bool | Literal["list", "json"]
"""Whether `info` has the events, and whether as an array, as a list or as JSON text."""


class RuleOptions(TypedDict, total=False):
    """The fields of `Rules` as an env's keywords, listed here so that an editor can show them."""

    variant: str
    players: int
    mode: Mode
    tie_break: TieBreak
    tie_choice: bool
    reorder: Reorder
    put_back: PutBack
    face_down_cards: int
    tie_players: TiePlayers
    six_beats_ace: bool
    ranks: int
    suits: int
    max_tricks: int


@dataclasses.dataclass(frozen=True)
class Settings:
    """The arguments of an env that never change. `DrunkardEnv` explains them."""

    rules: Rules
    view: View = "memory"
    reward: RewardName | Reward = "result"
    seat: int | None = None
    history: HistoryOption = False
    render_mode: str | None = None

    def checked(self) -> "Settings":
        """The same, with plain Python values. Raises ValueError for one that is not allowed."""
        check_reward(self.reward)
        seat = self.seat
        if seat is not None:
            seat = whole_number("seat", seat, 0, self.rules.players - 1)
        return dataclasses.replace(
            self,
            view=one_of("view", self.view, VIEWS),
            seat=seat,
            history=check_history(self.history),
            render_mode=check_render_mode(self.render_mode),
        )


_ARGUMENTS = {
    *RuleOptions.__annotations__,
    *("rules", "view", "reward", "opponent", "seat", "history"),
    *("threads", "max_episode_steps", "mask_in_observation"),
}


class FixedArguments:
    """An env reads its arguments once, so setting one would do nothing. This refuses it.

    An argument that can change, such as `opponent`, is a property of the env's class.
    """

    rules: Rules

    def _fix(self, **arguments: object) -> None:
        """Make these arguments attributes that can be read, but not set."""
        for name, value in arguments.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _ARGUMENTS and not hasattr(type(self), name):
            raise AttributeError(
                f"{name} cannot be set on this env: make a new one. What can change is the "
                "opponent of Drunkard-v0, by env.unwrapped.opponent or a vector env's set_attr"
            )
        super().__setattr__(name, value)

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Gymnasium would put a name that the env lacks on a wrapper, where nothing reads it."""
        is_ours = force or name in _ARGUMENTS or hasattr(self, name)
        if is_ours:
            setattr(self, name, value)
        return is_ours


def spaces_for(rules: Rules, view: View) -> tuple[Any, "spaces.Discrete[np.int64]"]:
    """The observation space and the action space.

    Both are stamped with the rules and the view, so that a model that keeps them knows its game.
    The first is a `Box`, whose type differs between Gymnasium's releases.
    """
    observations = spaces.Box(0.0, 1.0, (observation_size(rules, view),), np.float32)
    actions: spaces.Discrete[np.int64] = spaces.Discrete(rules.ranks)
    return stamped(observations, rules, view), stamped(actions, rules, view)


def most_picks(rules: Rules) -> int:
    """A bound for a game: in a trick, a card is picked at most once each for tie and order."""
    return 2 * rules.cards * rules.max_tricks


def check_action(action: Any, ranks: int) -> int:
    """The action as an int. It may be of any type that can be an index."""
    try:
        rank = operator.index(action)
    except TypeError:
        rank = -1
    if not 0 <= rank < ranks:
        raise ValueError(f"action must be a rank from 0 to {ranks - 1}, not {action!r}")
    return rank


def check_history(history: object) -> HistoryOption:
    """The argument `history` as a plain Python value."""
    if isinstance(history, bool | np.bool_):
        return bool(history)
    if history == "list":
        return "list"
    if history == "json":
        return "json"
    raise ValueError(f"history must be True, False, 'list' or 'json', not {history!r}")


def events_as(history: HistoryOption, events: NDArray[np.int8]) -> object:
    """The events in the form that `history` asks for."""
    if history == "list":
        return [tuple(event) for event in events.tolist()]
    if history == "json":
        return json.dumps(events.tolist())
    return events


def hands_option(options: dict[str, Any] | None) -> object:
    """The hands in the options of a `reset`, not yet checked. None if there are none."""
    if not options:
        return None
    for name in options:
        if name != "hands":
            raise ValueError(f"unknown reset option {name!r}: the only one is 'hands'")
    return options["hands"]
