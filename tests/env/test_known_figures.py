import numpy as np
import pytest

from drunkard_env import Game, simulate
from tests.games import rules_of


@pytest.mark.parametrize(
    ("options", "mean", "error", "median"),
    [
        # Louis Paternault, `jouets` 0.8.0, a million games each.
        ({"six_beats_ace": False}, 173.18, 0.15, 131),
        ({"six_beats_ace": False, "ranks": 13}, 441.4, 0.4, 334),
        # A separate C program, two million games each.
        ({}, 168.2, 0.1, None),
        ({"tie_break": "face_up"}, 245.9, 0.15, None),
    ],
)
def test_mean_lengths_match_the_known_ones(options, mean, error, median):
    tricks = simulate(rules_of("classic", **options), 200_000, seed=1).tricks
    assert abs(tricks.mean() - mean) < 3 * np.hypot(error, tricks.std() / np.sqrt(len(tricks)))
    assert median is None or np.median(tricks) == pytest.approx(median, abs=3)


@pytest.mark.parametrize("variant", ["tie", "reorder", "deck", "house"])
def test_random_play_is_fair_and_in_reorder_it_is_the_book_game(variant):
    result = simulate(rules_of(variant), 50_000, seed=2)
    assert result.loser_share.mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.008)
    assert variant != "reorder" or result.tricks.mean() == pytest.approx(168.2, abs=2)


def test_a_fifth_of_four_player_first_out_games_share_the_loss():
    shares = simulate(rules_of("classic", players=4, mode="first_out"), 50_000).loser_share
    assert (shares.max(axis=1) < 1).mean() == pytest.approx(0.2, abs=0.03)


def test_a_seed_fixes_the_games_on_any_number_of_threads():
    rules = rules_of(players=3)
    one, many, other = (
        simulate(rules, 20_000, seed, threads=n) for seed, n in ((5, 1), (5, 3), (6, 1))
    )
    assert (one.tricks == many.tricks).all()
    assert (one.loser_share == many.loser_share).all()
    assert (one.tricks != other.tricks).mean() > 0.9


def test_the_first_simulated_game_is_the_game_of_that_seed():
    rules = rules_of("classic")
    for seed in (0, 7, 2**64 - 1, 2**200):
        assert simulate(rules, 1, seed).tricks[0] == Game(rules, seed).tricks
