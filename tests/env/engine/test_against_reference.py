import random

import pytest
from hypothesis import given

from drunkard_env import Event, Game, simulate
from tests.games import (
    any_rules,
    cards_of,
    decks_of,
    examples,
    positions,
    record_of,
    seeds,
    some_hands,
)
from tests.reference import Reference, splitmix_shuffle

pytestmark = [pytest.mark.fast, pytest.mark.bounds]


@examples(600)
@given(any_rules(), seeds)
def test_the_engine_plays_as_the_plain_implementation_does(rules, seed):
    chance = random.Random(seed)
    hands = some_hands(rules, chance)
    game = Game(rules, seed, hands)
    # A game with no cards ends before it shuffles, so its stream is still at the start.
    stream = int(record_of(Game(rules, seed, [[]] * rules.players))["streams"][-1])

    def pick(seat, offer):
        assert (game.to_move, game.offer) == (seat, offer)
        rank = chance.choice(offer)
        game.choose(rank)
        return rank

    plain = Reference(rules, hands, pick, splitmix_shuffle(stream)).play()
    assert game.over
    assert (game.losers, game.tricks, game.playing) == (plain.losers, plain.tricks, plain.playing)
    # Nobody orders the pot that ends a game, so with that option it may lie in any order.
    settle = sorted if rules.reorder == "trick" else list
    assert list(map(settle, decks_of(game))) == list(map(settle, plain.decks))
    for viewer, seen in enumerate(plain.seen):
        assert game.events(viewer).tolist() == [
            [Event[what], (seat - viewer) % rules.players, rank] for what, seat, rank in seen
        ]


@examples(100)
@given(any_rules(), seeds)
def test_no_card_is_lost_or_doubled(rules, seed):
    held = {tuple(cards_of(game)) for game in positions(rules, seed)}
    hands = some_hands(rules, random.Random(seed))
    held.add(tuple(cards_of(Game(rules, seed, hands))))
    assert len(held) == 1
    cards = held.pop()
    assert len(set(cards)) == len(cards)
    assert [card // 4 for card in cards] == sorted(rank for hand in hands for rank in hand)


@examples(100)
@given(any_rules(), seeds)
def test_shares_sum_to_one(rules, seed):
    result = simulate(rules, 50, seed, hands=some_hands(rules, random.Random(seed)), threads=1)
    assert result.loser_share.sum(axis=1) == pytest.approx(1)
    assert (result.tricks <= rules.max_tricks).all()
    assert (result.tricks[result.unfinished] == rules.max_tricks).all()
