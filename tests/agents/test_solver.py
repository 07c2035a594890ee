import dataclasses

import numpy as np
import pytest

from drunkard_agents import make_agent, solve
from drunkard_env import Game, Rules, simulate
from drunkard_training import evaluate
from tests.games import rules_of


@pytest.mark.bounds
def test_a_tiny_deck_worked_by_hand():
    """Two low cards (L) and two high (H), face-up ties, no upset. Decks are written top first.

    Of the six deals, LH|LH and HL|HL tie twice and end in 1 trick. HH|LL and LL|HH take 2.
    HL|LH and its mirror image give one trick to each side, whatever the orders, and leave each
    with a shuffled L and H: half the time the same order, which ends in 1 more trick, and else
    the same position again. So that position takes T = 2 + 1/2 + T/2 = 5 tricks, and the mean is
    (1 + 2 + 5) / 3. Only HH|LL and LL|HH have a sole loser, so no order can help.
    """
    solution = solve(
        rules_of("reorder", ranks=2, suits=2, tie_break="face_up", six_beats_ace=False)
    )
    assert solution.random_mean_tricks == pytest.approx(8 / 3, abs=1e-6)
    assert solution.optimal_loser_rate == pytest.approx(1 / 2, abs=1e-6)


@pytest.mark.parametrize(
    ("variant", "mode", "tie_break"),
    [  # Each value meets each value of the other two rules.
        ("classic", "last_with_cards", "face_down"),
        ("classic", "first_out", "face_up"),
        ("tie", "last_with_cards", "face_up"),
        ("tie", "first_out", "face_down"),
        ("reorder", "last_with_cards", "face_up"),
        ("reorder", "first_out", "face_down"),
        ("house", "last_with_cards", "face_down"),
        ("house", "first_out", "face_up"),
    ],
)
def test_simulation_agrees_with_the_exact_values(variant, mode, tie_break):
    rules = rules_of(variant, mode=mode, tie_break=tie_break, ranks=4, suits=2)
    solution, tricks = solve(rules), simulate(rules, 100_000).tricks
    assert tricks.mean() == pytest.approx(
        solution.random_mean_tricks, abs=4 * tricks.std() / np.sqrt(len(tricks))
    )
    assert evaluate(solution, rules, 9600, threads=1).loser_rate == pytest.approx(
        solution.optimal_loser_rate, abs=0.015
    )
    if rules.variant == "classic":
        assert solution.optimal_loser_rate == pytest.approx(0.5, abs=1e-6)


def test_the_optimum_bounds_every_agent():
    rules = Rules(ranks=3, face_down_cards=2)
    optimum = solve(rules).optimal_loser_rate
    assert evaluate(make_agent("optimal"), rules, 9600).loser_rate == pytest.approx(
        optimum, abs=0.015
    )
    for name in ("heuristic", "counter"):
        assert evaluate(make_agent(name), rules, 9600).interval[0] > optimum


def test_progress_is_reported():
    steps = []
    solve(Rules(ranks=2), lambda step, done, total: steps.append((step, done <= total)))
    assert list(dict.fromkeys(steps)) == [
        (step, True) for step in ("Finding positions", "Random play", "Optimal play")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranks": 9}, r"about 4\.9e\+30 states"),
        ({"ranks": 4}, "945,945,000 states"),
        ({"players": 3}, "for 2 players, not 3"),
        ({"reorder": "deck"}, "reorder='deck'"),
        ({"reorder": "off", "put_back": "high_first"}, "put_back='random'"),
        ({"max_tricks": 50}, "max_tricks"),
        ({"suits": 3}, "do not divide evenly"),
    ],
)
def test_what_it_cannot_solve_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        solve(dataclasses.replace(Rules(ranks=3), **options))


def test_a_solution_plays_only_its_own_game():
    with pytest.raises(ValueError, match="this is the solution of"):
        Game(seed=0).ask(solve(Rules(ranks=2)))
