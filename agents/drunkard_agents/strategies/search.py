"""`search` and `clairvoyant`: the usual pick, unless rollouts find a better one."""

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.strategies.counter import Counter
from drunkard_agents.strategies.rollouts import improve_picks, rollout_settings
from drunkard_agents.strategies.tracker import Tracker
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.counting.rules import in_tie_at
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
_DECK_SHARE, _DECK_DOUBT = 0.25, 2.0
"""Arranging a deck takes many picks, each among many ranks, of which one is ahead by luck."""
_LONG_GAME_SHARE = 0.5
"""Without the tie choice, a game lasts much longer."""


class Search(Agent):
    """Tries every pick in the same sampled worlds. `budget` is the lays for a typical decision."""

    view: View = "full_memory"
    plans = True
    thread_safe = True

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 1, MAX_BUDGET)

    def bind(self, rules: Rules) -> Policy:
        cheat, whole_deck = VIEWS[self.view].cheats, rules.reorder == "deck"
        # A cheat keeps no card memory for the tracker to read.
        usual = (Counter() if cheat else Tracker()).bind(rules)
        tracked = (rules.players, rules.reorder) == (2, "trick") and not cheat
        doubt = _DECK_DOUBT if whole_deck else _TRACKER_DOUBT if tracked else _DOUBT
        budget = self.budget * (_DECK_SHARE if whole_deck else 1.0)
        budget *= 1.0 if has_tie_choice(rules) else _LONG_GAME_SHARE
        settings = rollout_settings(rules, budget=budget, cheat=cheat)
        tie_at = in_tie_at(rules)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks, games = np.array(usual(decisions)), worlds_of(decisions).records
            # A rollout ends an order by rule of thumb, which would spoil the tracker's longer ones.
            is_short = (decisions.offers.sum(axis=1) <= 2) | (decisions.observations[:, tie_at] > 0)
            tried = np.flatnonzero(is_short | (not tracked))
            better, scratch = picks[tried], (np.empty(2, games.dtype), *np.zeros((3, rules.ranks)))
            improve_picks(settings, games[tried], decisions.seeds[tried], better, doubt, scratch)
            picks[tried] = better
            return picks

        return policy


class Clairvoyant(Search):
    """Search with every card in view. It cheats."""

    view: View = "open"
