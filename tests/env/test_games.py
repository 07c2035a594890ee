import numpy as np
import pytest

from drunkard_env import Game, Games, Rules
from drunkard_env.layout import VIEWS
from tests.games import rules_of


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("rules", "seed"),
    [
        (Rules(max_tricks=25), 0),
        (rules_of("deck", players=3, ranks=3, mode="first_out"), 7),
        (rules_of("tie", players=4, ranks=4, suits=2), 2**64 - 2),
        (rules_of("classic", ranks=3), 1),
    ],
)
def test_each_row_is_the_game_of_its_seed_deal_after_deal(rules, seed):
    count, chance = 4, np.random.default_rng(0)
    games, seeds = Games(count, rules, seed), [seed + row for row in range(count)]
    singles = [Game(rules, each) for each in seeds]
    for step in range(120):
        assert games.over.tolist() == [game.over for game in singles]
        assert games.to_move.tolist() == [-1 if game.over else game.to_move for game in singles]
        assert games.loser_share.tolist() == [game.loser_share for game in singles]
        offers = [[game.offer.count(rank) for rank in range(rules.ranks)] for game in singles]
        assert games.offers.tolist() == offers
        for view in VIEWS:
            for seen, game in zip(games.observe(view), singles, strict=True):
                assert (seen == (0 if game.over else game.observe(game.to_move, view))).all()
        picks = [-5 if game.over else chance.choice(game.offer) for game in singles]
        games.choose(picks)
        for game, pick in zip(singles, picks, strict=True):
            if not game.over:
                game.choose(pick)
        if step % 7 == 6:
            games.deal_finished()
            for row in [row for row, game in enumerate(singles) if game.over]:
                seeds[row] += count
                singles[row] = Game(rules, seeds[row])
    assert min(seeds) >= seed + count


def test_a_refused_pick_changes_no_game_and_arrays_are_the_callers_own():
    games = Games(3, seed=0)
    before, picks = games.observe(), games.offers.argmax(axis=1)
    games.offers[:], games.to_move[:] = 1, -1
    for wrong in (games.offers[2].argmin(), 9, -1):
        with pytest.raises(ValueError, match=f"rank {wrong} is not on offer in game 2: pick one"):
            games.choose([*picks[:2], wrong])
    for wrong in (picks[:2], picks.astype(float), picks > 0, None):
        with pytest.raises(ValueError, match="whole numbers, one for each of 3 games"):
            games.choose(wrong)
    np.testing.assert_array_equal(games.observe(), before)
    assert before.any()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Games(0), "count must be"),
        (lambda: Games(2**20 + 1), "count must be"),
        (lambda: Games(2, seed=-1), "seed must be"),
        (lambda: Games(2, {"players": 3}), "rules must be a Rules value"),
        (lambda: Games(2, Rules(ranks=3, suits=1)), "do not divide"),
        (lambda: Games(2).observe("all"), "view must be one of"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()
