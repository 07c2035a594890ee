"""Strategies that a person can follow without counting cards."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Agent, Decisions, Rules, observation_layout
from drunkard_env._engine.counting.rules import RANK, in_tie_at
from drunkard_env._engine.for_agents import lazy_kernel, scale_down
from drunkard_env.agent import Policy
from drunkard_env.layout import View, check_observations, observation_size

COMPILES = "the simple agents"


class Random(Agent):
    """Picks uniformly among the cards on offer."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            _pick_any_card(decisions.offers, decisions.seeds, picks)
            return picks

        return policy


class Uniform(Agent):
    """`action_space.sample()`: any rank, on offer or not. It is not random play."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        return lambda decisions: (decisions.uniform() * rules.ranks).astype(np.int64)


class High(Agent):
    """Always picks the highest rank on offer."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        return lambda decisions: np.full(len(decisions.offers), rules.ranks - 1)


class Low(Agent):
    """Always picks the lowest rank on offer."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        return lambda decisions: np.zeros(len(decisions.offers), np.int64)


class OrderingRule(NamedTuple):
    """A rule of thumb for ordering cards: look `back` so many of your own, and answer that card."""

    back: int
    high_from: int
    after_high: int
    after_low: int


def rule_of_thumb(rules: Rules) -> OrderingRule:
    """The best of a family of such rules, found by trying them all against random play."""
    top, middle, queen = rules.ranks - 1, rules.ranks // 2, 2 * rules.ranks // 3
    sheds, whole_deck = rules.mode == "last_with_cards", rules.reorder == "deck"
    by_turns = OrderingRule(1, middle, 0, top)
    # A tie is settled by the card this many places after the one that starts it.
    settles = 1 if rules.tie_break == "face_up" else rules.face_down_cards + 1
    if settles == 1:
        return (
            OrderingRule(1, queen, 0, top * whole_deck) if sheds else OrderingRule(1, queen, top, 0)
        )
    if rules.tie_choice:
        return by_turns  # A tie then offers a high card and a low one.
    if sheds:
        return OrderingRule(settles, queen, 0, top)  # Lose the ties that your high cards start.
    if rules.players > 2:
        return by_turns
    return OrderingRule(settles, middle, top, 0 if whole_deck else top)  # Win them.


class Heuristic(Agent):
    """Tries to win or lose each tie, as the mode asks, and orders cards by a rule of thumb.

    Of the memory view it reads one thing: a card that it has just put under its own deck.
    """

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        ordering, width = rule_of_thumb(rules), observation_size(rules, self.view)
        before = observation_layout(rules)["before"]
        looked_back_at = before.slice.stop - ordering.back * before.shape[1] + RANK
        tie_at, tie_pick = in_tie_at(rules), rules.ranks - 1 if rules.mode == "first_out" else 0

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            seen = check_observations(decisions.observations, self.view, width)
            high = seen[:, looked_back_at] * rules.ranks > ordering.high_from + 0.5
            order_pick = np.where(high, ordering.after_high, ordering.after_low)
            return np.where(seen[:, tie_at] > 0, tie_pick, order_pick)

        return policy


@lazy_kernel
def _pick_any_card(offers: Any, seeds: Any, picks: Any) -> None:
    for index in range(len(picks)):
        cards = 0
        for rank in range(offers.shape[1]):
            cards += int(offers[index, rank])
        place, picks[index] = scale_down(seeds[index], cards), 0
        for rank in range(offers.shape[1]):
            place -= int(offers[index, rank])
            picks[index] += place >= 0
