import collections
import itertools
import random

import numpy as np
import pytest
from hypothesis import given

from drunkard_env import Agent, Game
from tests.games import (
    ACE,
    KING,
    NINE,
    SEVEN,
    any_rules,
    cards_of,
    decks_of,
    examples,
    part,
    positions,
    record_of,
    rules_of,
    seeds,
)

pytestmark = [pytest.mark.fast, pytest.mark.bounds]


def fields(record):
    """A record as plain values, which leaves out its padding."""
    if record.dtype.names is None:
        return record.tolist()
    return [fields(record[name]) for name in record.dtype.names]


@examples(200)
@given(any_rules(), seeds)
def test_a_resampled_game_looks_the_same_and_keeps_nothing_hidden(rules, seed):
    for game in itertools.islice(positions(rules, seed), 0, None, 5):
        seat = game.to_move
        twin = game.resample(seat, seed)
        assert (twin.to_move, twin.offer, twin.deck_sizes) == (seat, game.offer, game.deck_sizes)
        for view in ("memory", "events"):
            assert (twin.observe(seat, view) == game.observe(seat, view)).all()
        assert len(set(cards_of(twin))) == len(cards_of(game))
        assert all(card % 4 < rules.suits for card in cards_of(twin))
        assert fields(record_of(twin.resample(seat, 1))) == fields(
            record_of(game.resample(seat, 1))
        )


@examples(100)
@given(any_rules(), seeds)
def test_a_resampled_game_plays_to_its_end_for_any_seat(rules, seed):
    chance = random.Random(seed)
    for game in itertools.islice(positions(rules, seed), 0, 60, 20):
        twin = game.resample(chance.randrange(rules.players), seed)
        while not twin.over:
            twin = twin.resample(twin.to_move, seed) if chance.random() < 0.1 else twin
            twin.choose(chance.choice(twin.offer))
        assert sum(twin.loser_share) == pytest.approx(1)


def test_hidden_orders_and_cards_are_drawn_evenly():
    game = Game(rules_of("reorder"), hands=[[SEVEN, ACE, NINE], [KING, NINE]])
    game.choose(KING)
    worlds = [decks_of(game.resample(0, seed)) for seed in range(2000)]
    orders = collections.Counter(tuple(theirs) for _, theirs in worlds)
    assert orders.keys() == {(KING, SEVEN), (SEVEN, KING)}
    assert orders[KING, SEVEN] == pytest.approx(1000, abs=80)
    left = np.array([3 if rank in (SEVEN, NINE, KING, ACE) else 4 for rank in range(9)])
    assert np.bincount([mine[0] for mine, _ in worlds]) / 2000 == pytest.approx(
        left / 32, abs=0.025
    )


def test_another_seats_pending_pick_is_drawn_anew():
    twins = []
    for rank in (KING, SEVEN):
        game = Game(rules_of("tie"), seed=0, hands=[[NINE, KING, SEVEN], [NINE, ACE, SEVEN]])
        game.choose(rank)
        twins.append((game.observe(1, "open").tolist(), fields(record_of(game.resample(1, 5)))))
    assert twins[0] == twins[1]


def test_two_piles_that_may_hold_the_same_card_never_both_get_it():
    """Here the first draw often gives one of them the last rank that the other needs."""
    game = Game(rules_of("tie", players=4, max_tricks=200), 5433)
    for _ in range(7):
        game.choose(game.offer[0])
    for seed in range(20):
        assert cards_of(game.resample(game.to_move, seed)) == cards_of(game)


def test_in_a_world_for_another_seat_the_winner_knows_the_pot_that_they_hold():
    game = Game(rules_of("reorder"), hands=[[NINE, SEVEN, ACE, NINE], [NINE, ACE, KING, SEVEN]])
    for seed in range(5):
        world = game.resample(1, seed)
        unseen = part(world.observe(0), world.rules, "unseen")
        assert unseen * 30 == pytest.approx(4 - np.bincount(world.offer, minlength=9))


def test_a_cheats_worlds_keep_the_cards():
    class Cheat(Agent):
        view, plans = "open", True

        def bind(self, rules):
            def policy(decisions):
                self.worlds = decisions.sampler.games(0, 3)
                return [0]

            return policy

    game, cheat = Game(seed=4), Cheat()
    game.ask(cheat)
    assert [decks_of(world) for world in cheat.worlds] == [decks_of(game)] * 3
