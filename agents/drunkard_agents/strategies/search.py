"""`search` and `clairvoyant`: the usual pick, unless rollouts find a better one."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.rollouts import RolloutSettings, rollout_settings
from drunkard_agents.strategies.tracker import Tracker, can_track
from drunkard_agents.strategies.trials import better_picks
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import in_tie_at
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.checks import whole_number
from drunkard_env.layout import VIEWS, View
from drunkard_env.rules import has_tie_choice

DEFAULT_BUDGET = 20_000
MAX_BUDGET = 1_000_000
_DOUBT = 0.25
"""A pick replaces the usual one only if it is ahead by so many standard errors."""
_TRACKER_DOUBT = 1.5
"""The tracker is right more often than the counter."""
_DECK_DOUBT = 2.0
"""In a whole deck, many ranks are on offer, and one of them is always ahead by luck."""
_DECK_SHARE = 0.25
"""Of the budget, since arranging a deck takes many picks."""
_LONG_GAME_SHARE = 0.5
"""Of the budget, since a game without the tie choice lasts much longer."""


class Search(Agent):
    """Tries every pick in the same sampled worlds. `budget` is the lays for a typical decision."""

    view: View = "full_memory"
    plans = True
    thread_safe = True

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)

    def bind(self, rules: Rules) -> Policy:
        """The usual picks are the tracker's, or for a cheat the counter's."""
        cheat = VIEWS[self.view].cheats
        settings = rollout_settings(rules, budget=self._budget_for(rules), cheat=cheat)
        # A cheat keeps no card memory for the tracker to read.
        usual_agent = Counter() if cheat else Tracker()
        usual = usual_agent.bind(rules)

        if rules.reorder == "deck":
            return checked_by_rollouts(usual, settings, _DECK_DOUBT)
        if can_track(rules) and not cheat:
            # A rollout ends an order by rule of thumb, which would spoil the tracker's longer ones.
            short_picks = functools.partial(_ties_and_last_picks, tie_at=in_tie_at(rules))
            return checked_by_rollouts(usual, settings, _TRACKER_DOUBT, rows_to_check=short_picks)
        return checked_by_rollouts(usual, settings, _DOUBT)

    def _budget_for(self, rules: Rules) -> float:
        budget = float(self.budget)
        if rules.reorder == "deck":
            budget *= _DECK_SHARE
        if not has_tie_choice(rules):
            budget *= _LONG_GAME_SHARE
        return budget


class Clairvoyant(Search):
    """Search with every card in view. It cheats."""

    view: View = "open"


def _all_rows(decisions: Decisions) -> NDArray[np.int64]:
    return np.arange(len(decisions.offers))


def _ties_and_last_picks(decisions: Decisions, tie_at: int) -> NDArray[np.int64]:
    """The rows in which one pick settles the whole decision."""
    in_tie = decisions.observations[:, tie_at] > 0
    two_cards_left = decisions.offers.sum(axis=1) <= 2
    return np.flatnonzero(in_tie | two_cards_left)


def checked_by_rollouts(
    usual: Policy,
    settings: RolloutSettings,
    doubt: float,
    rows_to_check: Callable[[Decisions], NDArray[np.int64]] = _all_rows,
) -> Policy:
    """A policy that picks as `usual` does, unless a rank is ahead by `doubt` standard errors."""

    def policy(decisions: Decisions) -> NDArray[np.int64]:
        picks = np.array(usual(decisions))
        rows = rows_to_check(decisions)
        games = worlds_of(decisions).records[rows]
        picks[rows] = better_picks(settings, games, decisions.seeds[rows], picks[rows], doubt)
        return picks

    return policy
