"""A learner's episodes in a batch of games. A single env has a batch of one.

A single env steps its game itself, for speed. `Episodes.step` serves the vector envs.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Rows
from drunkard_env._engine.learner_batch import GAMES_PER_THREAD, LearnerBatch, Steps
from drunkard_env.agent import Opponents
from drunkard_env.checks import thread_count, whole_number
from drunkard_env.envs.arguments import Settings, events_as, spaces_for
from drunkard_env.envs.rewards import REWARDS, Shaper, check_reward
from drunkard_env.layout import VIEWS, View
from drunkard_env.players import ByRole, bind_all, keep_what_they_read, play
from drunkard_env.rules import Rules
from drunkard_env.turns import OUTCOME, Turns

MAX_ENVS = 1 << 20


class EnvOpponents(Turns):
    """The opponents in some of an env's games.

    Args:
        batch: The games.
        view: The learner's.
        given: The argument `opponent`, as the user gave it.
        games: In how many of the games they play at once.
    """

    def __init__(self, batch: LearnerBatch, view: View, given: Opponents, games: int = 1) -> None:
        opponents = _bound_opponents(given, batch.rules, view, games)
        super().__init__(batch, [None, *opponents], view)
        self.given = given
        self._view = view

    def __reduce__(self) -> tuple[Any, ...]:
        """Policies are often closures, which cannot be pickled, so a copy binds its agents anew."""
        return EnvOpponents, (self._batch, self._view, self.given)


def _bound_opponents(given: Opponents, rules: Rules, view: View, games: int) -> ByRole:
    if given is None:
        return [None] * (rules.players - 1)
    # This brings in the code for processes, models and tables, which most envs never need.
    from drunkard_env.policies.opponents import resolve_opponents

    return bind_all(resolve_opponents(given, rules, view), rules, games)


class Episodes:
    """The games behind an env, each with its opponents.

    Args:
        settings: The env's.
        count: The number of games.
        opponent: For all of them.
        threads: At most so many share a step. By default one a core.
        keeps_all_views: Whether the learner's seat can be shown in any view, as `ask` needs.
    """

    def __init__(
        self,
        settings: Settings,
        count: int = 1,
        opponent: Opponents = None,
        threads: int | None = None,
        keeps_all_views: bool = False,
    ) -> None:
        count = whole_number("num_envs", count, 1, MAX_ENVS)
        settings = settings.checked()
        self.settings = settings
        self.rules = settings.rules
        self.keeps_all_views = keeps_all_views
        self.observation_space, self.action_space = spaces_for(settings.rules, settings.view)
        self._threads = _threads_for(count, threads)

        self.batch = LearnerBatch(settings.rules, count, settings.view)
        if settings.history:
            self.batch.keep_history()
        self._learner_views = list(VIEWS) if keeps_all_views else [settings.view]
        """The engine keeps up the card memory and the events that these need."""

        self.shaper: Shaper | None = None
        """It adds each step's progress to the reward. The plain reward needs none."""
        reward = check_reward(settings.reward)
        if reward != REWARDS["result"]:
            self.shaper = Shaper(reward, self.batch, settings.view)
            self._learner_views.append(self.shaper.view)

        self.opponents: NDArray[np.object_] = np.full(count, None)
        """By row: the `Turns` that asks the opponents of its game."""
        self.next_opponents: NDArray[np.object_] = np.full(count, None)
        """By row: the same, from its next deal on. A user may change them during a game."""
        # `_change_opponents` keeps these four up to date, so that no step has to work them out.
        self.all_opponents_random = True
        """If so, the engine picks for them, and one compiled call makes a whole step."""
        self.one_at_a_time = False
        """Whether an opponent must be asked game by game, as in a loop over single envs."""
        self._has_changes_to_come = False
        self._in_play: list[Turns] = []
        self.set_opponent(self.batch.rows, opponent)

    def set_opponent(self, rows: Rows, opponent: Opponents) -> None:
        """It plays in these rows from their next deals on."""
        self.set_turns(rows, EnvOpponents(self.batch, self.settings.view, opponent, len(rows)))

    def set_turns(self, rows: Rows, turns: Turns) -> None:
        """`set_opponent`, for opponents that are bound already."""
        # The engine reads this only when it deals, so no game under way changes.
        keep_what_they_read(self.batch, turns.players, self._learner_views, rows)
        self.next_opponents[rows] = turns
        never_dealt = rows[~self.batch.dealt(rows)]
        self._change_opponents(never_dealt)

    def begin(self, rows: Rows, hands: object) -> None:
        """Have the next step of these games start a new episode, and ignore its action."""
        if self._has_changes_to_come:
            self._change_opponents(rows)
        divides_evenly = self.rules.cards % self.rules.players == 0
        if hands is None and divides_evenly:
            self.batch.end_episodes(rows)  # The step then deals, which is the faster way.
        else:
            self.batch.deal(rows, hands)  # With no hands, this refuses the uneven deck.

    def step(self, rows: Rows, actions: Rows) -> Steps:
        """Step these games. One whose episode has ended is dealt anew."""
        if not self.shaper:
            return self._play_step(rows, actions)
        began = self.batch.about_to_begin(rows)
        steps = self._play_step(rows, actions)
        return steps._replace(rewards=self.shaper.rewards(rows, steps, began))

    def events(self, row: int, seat: int) -> object:
        """What the learner saw since its last step, in the form that `history` asks for."""
        events = self.batch.events(row, seat, ranks=True)
        if self.settings.history is True:  # The usual form, without the cost of a call.
            return events
        return events_as(self.settings.history, events)

    def _change_opponents(self, rows: Rows) -> None:
        """Give these games, which are about to be dealt, their next opponents."""
        self.opponents[rows] = self.next_opponents[rows]
        self._has_changes_to_come = bool((self.opponents != self.next_opponents).any())
        self._in_play = list(dict.fromkeys(self.opponents.tolist()))
        players = [bound.player for turns in self._in_play for bound in turns.players if bound]
        self.all_opponents_random = not players
        self.one_at_a_time = any(player.one_at_a_time for player in players)

    def _play_step(self, rows: Rows, actions: Rows) -> Steps:
        if self._has_changes_to_come:
            self._change_opponents(rows[self.batch.ended(rows)])
        if self.all_opponents_random:
            return self.batch.step(rows, actions, self._threads)
        if self.one_at_a_time:
            return self._step_game_by_game(rows, actions)
        return self._step_with_batch_agents(rows, actions)

    def _step_game_by_game(self, rows: Rows, actions: Rows) -> Steps:
        by_game = []
        for row, rank in zip(rows.tolist(), actions.tolist(), strict=True):
            turns = self.opponents[row]
            observation, mask, turn = turns.step(row, rank, opponents_picks=[], deals=True)
            by_game.append((observation, mask, *turn[OUTCOME]))
        columns = zip(*by_game, strict=True)
        return Steps(*map(np.array, columns))

    def _step_with_batch_agents(self, rows: Rows, actions: Rows) -> Steps:
        self.batch.act(rows, actions)
        for turns in self._in_play:
            theirs = rows
            if len(self._in_play) > 1:
                theirs = rows[self.opponents[rows] == turns]
            play(self.batch, theirs, turns.players, for_learner=True)
        return self.batch.report(rows)


def _threads_for(games: int, threads: int | None) -> int:
    if threads is None and games < GAMES_PER_THREAD:
        return 1  # Counting the cores takes an import, which a few games need not wait for.
    return thread_count(threads)
