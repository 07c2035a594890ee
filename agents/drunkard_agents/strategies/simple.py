"""Strategies that a person can follow without counting cards.

A rank that is not on offer means the nearest one that is. So rank 0 picks the lowest card on offer,
and the top rank picks the highest.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Agent, Decisions, Rules, observation_layout
from drunkard_env._engine.for_agents import RANK, in_tie_at, lazy_kernel, scale_down
from drunkard_env.agent import Policy
from drunkard_env.layout import View, check_observations, observation_size

COMPILES = "the simple agents"


class Random(Agent):
    """Random play, against which all agents are measured by default."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """The policy picks uniformly among the cards on offer."""

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            _pick_any_card(decisions.offers, decisions.seeds, picks)
            return picks

        return policy


class Uniform(Agent):
    """What `action_space.sample()` does. It is not random play."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """The policy picks uniformly among all ranks, on offer or not."""
        return lambda decisions: (decisions.uniform() * rules.ranks).astype(np.int64)


class High(Agent):
    """Always picks the highest card on offer."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """The policy names the top rank, whatever is on offer."""
        return lambda decisions: np.full(len(decisions.offers), rules.ranks - 1)


class Low(Agent):
    """Always picks the lowest card on offer."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """The policy names rank 0, whatever is on offer."""
        return lambda decisions: np.zeros(len(decisions.offers), np.int64)


class OrderingRule(NamedTuple):
    """A rule of thumb for ordering cards: look back at one of your own, and answer that card."""

    back: int
    """That card lies so many places before the pick."""
    high_from: int
    """It counts as high from this rank up."""
    after_high: int
    """The rank to pick if it is high."""
    after_low: int
    """The rank to pick if it is not."""


def tie_pick(rules: Rules) -> int:
    """The rank to play in a tie: the highest where cards are wanted, and else the lowest."""
    if rules.mode == "first_out":
        return rules.ranks - 1
    return 0


def rule_of_thumb(rules: Rules) -> OrderingRule:
    """The best of a family of such rules, found by trying them all against random play."""
    if rules.tie_break == "face_up":
        return _rule_for_face_up_ties(rules)
    return _rule_for_face_down_ties(rules)


def _rule_for_face_up_ties(rules: Rules) -> OrderingRule:
    """A tie is settled by the very next card."""
    top = rules.ranks - 1
    queen = 2 * rules.ranks // 3
    if rules.mode == "first_out":
        return OrderingRule(back=1, high_from=queen, after_high=top, after_low=0)
    if rules.reorder == "deck":
        return OrderingRule(back=1, high_from=queen, after_high=0, after_low=top)
    return OrderingRule(back=1, high_from=queen, after_high=0, after_low=0)


def _rule_for_face_down_ties(rules: Rules) -> OrderingRule:
    """A tie is settled by the card after those that are laid face down."""
    top = rules.ranks - 1
    queen = 2 * rules.ranks // 3
    middle = rules.ranks // 2
    to_tie_start = rules.face_down_cards + 1
    high_and_low_by_turns = OrderingRule(back=1, high_from=middle, after_high=0, after_low=top)

    if rules.tie_choice:
        return high_and_low_by_turns  # A tie then offers a high card and a low one.
    if rules.mode == "last_with_cards":  # Lose the ties that your high cards start.
        return OrderingRule(back=to_tie_start, high_from=queen, after_high=0, after_low=top)
    if rules.players > 2:
        return high_and_low_by_turns
    # Win the ties that your high cards start.
    if rules.reorder == "deck":
        return OrderingRule(back=to_tie_start, high_from=middle, after_high=top, after_low=0)
    return OrderingRule(back=to_tie_start, high_from=middle, after_high=top, after_low=top)


class Heuristic(Agent):
    """Tries to win or lose each tie, as the mode asks, and orders cards by a rule of thumb."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """Of its card memory, the policy reads only a card that it has just put under its deck."""
        ordering = rule_of_thumb(rules)
        pick_in_tie = tie_pick(rules)
        width = observation_size(rules, self.view)
        tie_at = in_tie_at(rules)
        earlier_rank_at = _rank_before_pick_at(rules, ordering.back)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            seen = check_observations(decisions.observations, self.view, width)
            # The view holds (rank + 1) / ranks. The half allows for rounding.
            is_high = seen[:, earlier_rank_at] * rules.ranks > ordering.high_from + 0.5
            pick_in_order = np.where(is_high, ordering.after_high, ordering.after_low)
            return np.where(seen[:, tie_at] > 0, pick_in_tie, pick_in_order)

        return policy


def _rank_before_pick_at(rules: Rules, back: int) -> int:
    """Where the memory view holds the rank of the seat's card `back` places before its pick."""
    before = observation_layout(rules)["before"]
    _, numbers_per_card = before.shape
    return int(before.slice.stop - back * numbers_per_card + RANK)


@lazy_kernel
def _pick_any_card(
    offers: NDArray[np.int8], seeds: NDArray[np.uint64], picks: NDArray[np.int64]
) -> None:
    """Draw a place among each game's cards on offer, lowest first, and pick the rank there."""
    ranks = offers.shape[1]
    for index in range(len(picks)):
        cards = 0
        for rank in range(ranks):
            cards += int(offers[index, rank])
        place = scale_down(seeds[index], cards)
        # Count the ranks that end before that place. A loop that broke off early would be slower.
        ranks_passed = 0
        for rank in range(ranks):
            place -= int(offers[index, rank])
            ranks_passed += place >= 0
        picks[index] = ranks_passed
