import collections
import importlib
import subprocess
import sys

import numpy as np
import pytest

from drunkard_env import Game, Rules

pyspiel = pytest.importorskip("pyspiel")
importlib.import_module("drunkard_env.open_spiel")

TINY = "python_drunkard(ranks=3,suits=2,max_tricks=6)"


def states_under(state):
    yield state
    for action in state.legal_actions():
        yield from states_under(state.child(action))


@pytest.mark.parametrize(
    "rules",
    [
        {"max_tricks": 20},
        {"players": 3, "mode": "first_out", "ranks": 3, "face_down_cards": 2},
        {"players": 4, "reorder": "deck", "put_back": "high_first", "ranks": 4, "max_tricks": 1},
        {"tie_choice": False, "reorder": "off", "put_back": "winner_first"},
    ],
)
def test_openspiels_own_test_passes(rules):
    game = pyspiel.load_game("python_drunkard", rules)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


def test_the_tiny_deck_has_its_known_size_and_value():
    from open_spiel.python.algorithms.exploitability import nash_conv
    from open_spiel.python.policy import TabularPolicy

    game = pyspiel.load_game(TINY)
    states = states_under(game.new_initial_state())
    assert sum(len(state.history()) == 6 for state in states) == 90
    uniform = TabularPolicy(game)
    assert [len(states) for states in uniform.states_per_player] == [273, 273]
    assert nash_conv(game, uniform) == pytest.approx(0.4)


def test_an_information_state_recalls_the_seats_past_and_settles_what_it_observes():
    """With whole decks to arrange, so that picks are pending and orders take several picks."""
    rules = {"ranks": 3, "suits": 2, "max_tricks": 3}
    game = pyspiel.load_game(
        "python_drunkard", rules | {"reorder": "deck", "put_back": "seat_order"}
    )
    found, pending = collections.defaultdict(list), [(game.new_initial_state(), ((), ()))]
    while pending:
        state, pasts = pending.pop()
        seat = state.current_player()
        if seat >= 0:
            known = state.information_state_string()
            found[known].append((pasts[seat], *state.legal_actions(), *state.observation_tensor()))
        for action in state.legal_actions():
            longer = [
                (*past, known, action) if by == seat else past for by, past in enumerate(pasts)
            ]
            pending.append((state.child(action), longer))
    assert all(len(set(alike)) == 1 for alike in found.values())
    # Seat 1 arranges its deck after seat 0, and learns nothing of how that went.
    first = next(
        alike for known, alike in found.items() if known.startswith("seat 1") and not alike[0][0]
    )
    assert len(first) > 3


def test_it_plays_the_engines_game_for_the_envs_reward():
    rules, chance = Rules(players=3, ranks=6), np.random.default_rng(0)
    state = pyspiel.load_game("python_drunkard", rules.changes()).new_initial_state()
    cards = chance.permutation(np.repeat(range(6), 4)).tolist()
    for dealt, rank in enumerate(cards):
        assert dict(state.chance_outcomes())[rank] == cards[dealt:].count(rank) / (24 - dealt)
        state.apply_action(rank)
    game = Game(rules, hands=[cards[:8], cards[8:16], cards[16:]])
    while not game.over:
        assert state.current_player() == game.to_move
        assert state.legal_actions() == sorted(set(game.offer))
        assert state.observation_tensor() == game.observe(game.to_move).tolist()
        state.as_game().choose(game.offer[0])  # A copy, so the state stays.
        game.choose(pick := int(chance.choice(game.offer)))
        state.apply_action(pick)
    assert state.is_terminal()
    assert state.returns() == [(1 - 3 * share) / 2 for share in game.loser_share]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"reorder": "off"}, "put_back='random' shuffles each pot"),
        ({"ranks": 3, "suits": 1}, "do not divide"),
        ({"mode": "war"}, "mode must be one of"),
        ({"max_tricks": 10**9}, "max_tricks for OpenSpiel"),
    ],
)
def test_rules_that_it_cannot_play_are_refused_with_the_cause(rules, cause):
    with pytest.raises(ValueError, match=cause):
        pyspiel.load_game("python_drunkard", rules)


def test_an_illegal_action_is_refused():
    state = pyspiel.load_game(TINY).new_initial_state().child(0).child(0)
    with pytest.raises(ValueError, match="no card of rank 0 is left"):
        state.apply_action(0)
    for rank in (1, 1, 2, 2):
        state.apply_action(rank)
    with pytest.raises(ValueError, match="rank 2 is not on offer"):
        state.apply_action(2)


def test_the_package_itself_imports_neither_openspiel_nor_pettingzoo():
    code = "import sys, drunkard_env; sys.exit(bool({'pyspiel', 'pettingzoo'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
