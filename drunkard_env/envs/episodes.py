"""What the envs share: their spaces and checks, and a learner's episodes in a batch of games."""

import json
import operator
from typing import Any, Literal, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from drunkard_env._engine.batch import Rows
from drunkard_env._engine.learner_batch import GAMES_PER_THREAD, LearnerBatch, Steps
from drunkard_env.checks import one_of, thread_count, whole_number
from drunkard_env.drawing import check_render_mode
from drunkard_env.envs.rewards import REWARDS, Reward, RewardName, Shaper, check_reward
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.players import Opponents, bind_all, play, resolve_opponents
from drunkard_env.players import seat as seat_players
from drunkard_env.policies.evidence import stamped
from drunkard_env.rules import Rules, rules_from_keywords
from drunkard_env.turns import Turns

HistoryOption: TypeAlias = bool | Literal["list", "json"]
"""Whether `info` has the events, and whether as an array, as a list or as JSON text."""
MAX_ENVS = 1 << 20
_ARGUMENTS = {
    *vars(Rules()), "variant", "rules", "view", "opponent", "seat", "history", "threads",
    "max_episode_steps", "mask_in_observation", "reward",
}  # fmt: skip


def spaces_for(rules: Rules, view: View) -> tuple[Any, "spaces.Discrete[np.int64]"]:
    observations = spaces.Box(0.0, 1.0, (observation_size(rules, view),), np.float32)
    return stamped(observations, rules, view), stamped(spaces.Discrete(rules.ranks), rules, view)


def most_picks(rules: Rules) -> int:
    """In a trick, a card is picked at most once for a tie and once for an order."""
    return 2 * rules.cards * rules.max_tricks


def check_action(action: Any, ranks: int) -> int:
    try:
        rank = operator.index(action)
    except TypeError:
        rank = -1
    if not 0 <= rank < ranks:
        raise ValueError(f"action must be a rank from 0 to {ranks - 1}, not {action!r}")
    return rank


def events_as(history: HistoryOption, events: NDArray[np.int8]) -> Any:
    if history == "list":
        return [tuple(event) for event in events.tolist()]
    if history == "json":
        return json.dumps(events.tolist())
    return events


def check_history(history: Any) -> HistoryOption:
    if isinstance(history, bool | np.bool_):
        return bool(history)
    if history == "list":
        return "list"
    if history == "json":
        return "json"
    raise ValueError(f"history must be True, False, 'list' or 'json', not {history!r}")


def hands_option(options: dict[str, Any] | None) -> object:
    unknown = [name for name in options or {} if name != "hands"]
    if unknown:
        raise ValueError(f"unknown reset option {unknown[0]!r}: the only one is 'hands'")
    return (options or {}).get("hands")


class FixedArguments:
    """An env reads its arguments once, so setting one is refused, unless it is a property."""

    rules: Rules

    def _fix(self, **arguments: Any) -> None:
        for name, value in arguments.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _ARGUMENTS and not hasattr(type(self), name):
            raise AttributeError(
                f"{name} cannot be set on this env: make a new one. What can change is the "
                "opponent of Drunkard-v0, by env.unwrapped.opponent or a vector env's set_attr"
            )
        super().__setattr__(name, value)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Gymnasium would put a name that the env lacks on a wrapper, where nothing reads it."""
        if found := force or name in _ARGUMENTS or hasattr(self, name):
            setattr(self, name, value)
        return found


class Lineup(Turns):
    """The opponents of some games, as they were `given`."""

    def __init__(self, batch: LearnerBatch, view: View, given: Opponents, envs: int = 1) -> None:
        opponents = bind_all(resolve_opponents(given, batch.rules, view), batch.rules, envs)
        super().__init__(batch, [None, *opponents], view)
        self.given, self._view = given, view

    def __reduce__(self) -> tuple[Any, ...]:
        """Policies are often closures, which cannot be pickled, so a copy binds its agents anew."""
        return Lineup, (self._batch, self._view, self.given)


class Episodes:
    """It takes the envs' arguments. With `advised`, any agent can be asked for the learner."""

    def __init__(
        self,
        count: int,
        advised: bool,
        /,
        *,
        rules: Rules | None = None,
        view: View = "memory",
        reward: RewardName | Reward = "result",
        opponent: Opponents = None,
        seat: int | None = None,
        history: HistoryOption = False,
        render_mode: str | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        count = whole_number("num_envs", count, 1, MAX_ENVS)
        self.rules, self.advised = rules_from_keywords(options, rules), advised
        self.view: View = one_of("view", view, VIEWS)
        self.spaces = spaces_for(self.rules, self.view)
        self.history, self.render_mode = check_history(history), check_render_mode(render_mode)
        self.seat = None if seat is None else whole_number("seat", seat, 0, self.rules.players - 1)
        # Counting the cores takes an import, which a few games need not wait for.
        self._threads = 1 if threads is None and count < GAMES_PER_THREAD else thread_count(threads)
        self.batch = LearnerBatch(self.rules, count, self.view)
        if history:
            self.batch.keep_history()
        self.learner_views = list(VIEWS) if advised else [self.view]
        self.reward = reward
        self.shaper: Shaper | None = None
        if check_reward(reward) != REWARDS["result"]:
            self.shaper = Shaper(check_reward(reward), self.batch, self.view)
            self.learner_views.append(self.shaper.view)
        self.lineups, self.next_lineups = np.full((2, count), None)
        """By row: the opponents of its game, and those from its next deal on."""
        self.seat_opponents(self.batch.rows, Lineup(self.batch, self.view, opponent, count))

    def seat_opponents(self, rows: Rows, lineup: Turns) -> None:
        """The engine reads who plays at random only when it deals, so no game under way changes."""
        seat_players(self.batch, lineup.players, self.learner_views, rows)
        self.next_lineups[rows] = lineup
        self._change_opponents(rows[~self.batch.dealt(rows)])

    def _change_opponents(self, rows: Rows) -> None:
        """For games that are about to be dealt."""
        self.lineups[rows] = self.next_lineups[rows]
        self._changing = bool((self.lineups != self.next_lineups).any())
        self._in_play = list(dict.fromkeys(self.lineups.tolist()))
        agents = [each.player for lineup in self._in_play for each in lineup.players if each]
        self.engine_only = not agents
        """Whether one compiled call can make a whole step."""
        self.one_at_a_time = any(agent.one_at_a_time for agent in agents)

    def begin(self, rows: Rows, hands: object) -> None:
        """Have the next step of these games start a new episode, and ignore its action."""
        if self._changing:
            self._change_opponents(rows)
        if hands is None and not self.rules.cards % self.rules.players:
            self.batch.end_episodes(rows)
        else:
            self.batch.deal(rows, hands)

    def step(self, rows: Rows, actions: Rows) -> Steps:
        if not self.shaper:
            return self._play_step(rows, actions)
        began = self.batch.about_to_begin(rows)
        steps = self._play_step(rows, actions)
        return steps._replace(rewards=self.shaper.rewards(rows, steps, began))

    def _play_step(self, rows: Rows, actions: Rows) -> Steps:
        if self._changing:
            self._change_opponents(rows[self.batch.ended(rows)])
        if self.engine_only:
            return self.batch.step(rows, actions, self._threads)
        if self.one_at_a_time:
            pairs = zip(rows.tolist(), actions.tolist(), strict=True)
            each = (self.lineups[row].step(row, rank, True, []) for row, rank in pairs)
            columns = zip(*((seen, mask, *turn[-1]) for seen, mask, turn in each), strict=True)
            return Steps(*map(np.array, columns))
        self.batch.act(rows, actions)
        for lineup in self._in_play:
            theirs = rows if len(self._in_play) == 1 else rows[self.lineups[rows] == lineup]
            play(self.batch, theirs, lineup.players, for_learner=True)
        return self.batch.report(rows)

    def events(self, row: int, seat: int) -> Any:
        """What the learner saw since its last step, in the form that `history` asks for."""
        return events_as(self.history, self.batch.events(row, seat, ranks=True))
