"""Strategies that a person can follow without counting cards."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Agent, Decisions, Rules, observation_layout
from drunkard_env.agent import Policy
from drunkard_env.engine.base.chance import scale_down
from drunkard_env.engine.base.jit import kernel
from drunkard_env.layout import View


class Random(Agent):
    """Picks uniformly among the cards on offer."""

    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            _pick_any_card(decisions.offers, decisions.seeds, picks)
            return picks

        return policy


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


class Thumb(NamedTuple):
    """A rule of thumb for ordering cards: look `back` so many of your own, and answer that card."""

    back: int
    high_from: int
    after_high: int
    after_low: int


def rule_of_thumb(rules: Rules) -> Thumb:
    """The best of a family of such rules, found by trying them all against random play."""
    top, middle = rules.ranks - 1, rules.ranks // 2
    face_down = rules.face_down_cards if rules.tie_break == "face_down" else 0
    if face_down and rules.tie_choice:
        # High and low by turns, so that a tie offers a real choice.
        return Thumb(1, middle, 0, top)
    if rules.mode == "last_with_cards":
        # Lose the ties that your high cards start.
        return Thumb(face_down + 1, 2 * rules.ranks // 3, 0, top)
    if rules.players > 2:
        # Most ties are between others, so have a high card in every one.
        return Thumb(1, middle, 0, top)
    # Win the ties that your high cards start.
    return Thumb(face_down + 1, middle, top, 0 if rules.reorder == "deck" else top)


class Heuristic(Agent):
    """Tries to win or lose each tie, as the mode asks, and orders cards by a rule of thumb.

    Of the memory view it reads one thing: a card that it has just put under its own deck.
    """

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        thumb = rule_of_thumb(rules)
        before = observation_layout(rules)["before"]
        looked_back_at = before.slice.stop - thumb.back * before.shape[1]
        in_tie = rules.ranks - 1 if rules.mode == "first_out" else 0

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            seen = decisions.observations
            high = seen[:, looked_back_at] * rules.ranks > thumb.high_from + 0.5
            return np.where(
                seen[:, 0] > 0, in_tie, np.where(high, thumb.after_high, thumb.after_low)
            )

        return policy


@kernel
def _pick_any_card(offers: Any, seeds: Any, picks: Any) -> None:
    for index in range(len(picks)):
        cards = 0
        for rank in range(offers.shape[1]):
            cards += offers[index, rank]
        place, picks[index] = scale_down(seeds[index], cards), 0
        for rank in range(offers.shape[1]):
            place -= offers[index, rank]
            picks[index] += place >= 0
