import itertools

import numpy as np
import pytest
from hypothesis import given

from drunkard_env import Game, observation_layout
from tests.games import (
    ACE,
    KING,
    NINE,
    SEVEN,
    SIX,
    TEN,
    any_rules,
    decks_of,
    examples,
    positions,
    rules_of,
    seeds,
)

pytestmark = [pytest.mark.fast, pytest.mark.bounds]


def parts(game, seat):
    seen, layout = game.observe(seat, "full_memory"), observation_layout(game.rules, "full_memory")
    return {name: seen[part.slice].reshape(part.shape) for name, part in layout.items()}


def pile(*ranks):
    return (np.bincount(ranks, minlength=9) / len(ranks)).tolist()


def test_a_seat_knows_the_order_that_it_chose_and_the_other_only_the_pile():
    game = Game(rules_of("reorder"), hands=[[SEVEN, ACE, KING], [KING, NINE, TEN]])
    for rank in (SEVEN, ACE):  # Seat 1 takes the first trick, and seat 0 the next two.
        game.choose(rank)
    mine, theirs = parts(game, 0), parts(game, 1)
    ordering, none = pile(KING, TEN), [0] * 9
    assert mine["cards"][0, :5].tolist() == [pile(ACE), pile(NINE), ordering, ordering, none]
    assert mine["cards"][1, :3].tolist() == [pile(SEVEN, KING), pile(SEVEN, KING), none]
    assert np.argwhere(mine["piles"]).tolist() == [[0, 2], [1, 0]]
    assert theirs["cards"][0, :3].tolist() == [pile(SEVEN), pile(KING), none]
    assert theirs["cards"][1, :3].tolist() == [pile(ACE, NINE), pile(ACE, NINE), none]


def test_a_seat_knows_the_card_that_it_laid_face_down():
    game = Game(rules_of(), hands=[[NINE, SIX, TEN, SIX, ACE], [NINE, TEN, TEN, KING, KING]])
    game.choose(TEN)
    assert game.decision == "tie"
    mine, theirs = parts(game, 0)["face_down"] * 4, parts(game, 1)["face_down"] * 4
    assert [mine.sum(), theirs.sum()] == pytest.approx([2, 2])
    assert mine[SIX] > 1 > theirs[SIX]
    assert theirs[TEN] > 1 > mine[TEN]


@examples(50)
@given(any_rules(), seeds)
def test_it_starts_with_the_default_view_and_never_rules_out_a_true_card(rules, seed):
    for game in itertools.islice(positions(rules, seed), 0, 60, 5):
        decks = decks_of(game)
        for seat in range(rules.players):
            full, usual = game.observe(seat, "full_memory"), game.observe(seat)
            assert (full[: len(usual)] == usual).all()
            assert 0 <= full.min() <= full.max() <= 1
            assert (game.resample(seat, 1).observe(seat, "full_memory") == full).all()
            for role, cards in enumerate(parts(game, seat)["cards"]):
                if role or game.to_move != seat or game.decision == "tie":
                    deck = decks[(seat + role) % rules.players]
                    assert cards[range(len(deck)), deck].all()
                    assert cards.sum() == pytest.approx(len(deck), abs=0.01)
