"""The gain that `tracker` expects of each pick, against a loop over every deal and order."""

import itertools

import numpy as np
import pytest

from drunkard_agents.trained.inputs import RankInputs
from drunkard_env import Rules, observation_layout
from drunkard_env._engine.for_agents import TERM_SCALE, card_values
from drunkard_env.layout import observation_size

MIDDLE_RANKS = range(1, 8)  # Without the six and the ace, the higher card wins.
LAST_CARD = 8  # It ties with none of the seat's, so every tie ends within the order.


def observation(rules, top_card, offer, piles):
    """The seat has one card, and orders three more. The opponent's piles are in any order."""
    seen = np.zeros(observation_size(rules, "full_memory"), np.float32)
    layout, one = observation_layout(rules, "full_memory"), np.eye(rules.ranks)
    part = {name: seen[each.slice].reshape(each.shape) for name, each in layout.items()}
    part["decision"][1] = 1
    part["offer"][:] = one[offer].sum(axis=0) / rules.suits
    part["cards"][0, 0], part["cards"][0, 1:4] = one[top_card], one[offer].mean(axis=0)
    theirs = [
        (pile, place < len(pile) - 1)
        for pile in piles + [[LAST_CARD]] * 10
        for place in range(len(pile))
    ]
    for depth, (pile, goes_on) in enumerate(theirs):
        part["cards"][1, depth], part["piles"][1, depth] = one[pile].mean(axis=0), goes_on
    return seen


def value_gained(rules, mine, piles):
    values, gains = card_values(rules), []
    for orders in itertools.product(*map(itertools.permutations, piles)):
        gained = my_stake = their_stake = 0
        for own, other in zip(mine, [*itertools.chain(*orders), LAST_CARD], strict=True):
            my_stake, their_stake = my_stake + values[own], their_stake + values[other]
            if own != other:
                gained += their_stake if own > other else -my_stake
                my_stake = their_stake = 0
        gains.append(gained)
    return np.mean(gains)


@pytest.mark.bounds
@pytest.mark.parametrize(("mode", "sign"), [("first_out", 1), ("last_with_cards", -1)])
def test_a_rank_gains_what_the_best_order_that_starts_with_it_does(mode, sign):
    rules = Rules(mode=mode, tie_break="face_up", tie_choice=False)
    inputs, chance = RankInputs(rules, "full_memory"), np.random.default_rng(0)
    for number in range(60):
        offer = sorted(chance.choice(MIDDLE_RANKS, 3, replace=False))
        top_card, single = chance.choice(MIDDLE_RANKS, 2)
        pair = list(chance.choice(MIDDLE_RANKS, 2, replace=False))
        piles = [pair, [single]] if number % 2 else [[single], pair]
        if {*pair, single} <= {top_card, *offer}:
            continue  # Three ties in a row are more than it follows.
        best = np.array(
            [
                max(
                    sign * value_gained(rules, [top_card, *order], piles)
                    for order in itertools.permutations(offer)
                    if order[0] == rank
                )
                for rank in offer
            ]
        )
        rows = inputs(observation(rules, top_card, offer, piles)[None])[1]
        assert rows[:, -2] / TERM_SCALE == pytest.approx(best - best.mean(), abs=0.03)
