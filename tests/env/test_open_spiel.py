import collections
import copy
import importlib
import pickle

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
    assert [len(states) for states in uniform.states_per_player] == [279, 273]  # With 6 passes.
    assert nash_conv(game, uniform) == pytest.approx(0.4)
    tensors = {tuple(state.information_state_tensor()) for state in uniform.states}
    assert len(tensors) == len(uniform.states)


def test_an_information_state_recalls_the_seats_past_as_a_string_and_as_a_tensor():
    """With whole decks to arrange, so that picks are pending and orders take several picks."""
    rules = {"ranks": 3, "suits": 2, "max_tricks": 3}
    game = pyspiel.load_game(
        "python_drunkard", rules | {"reorder": "deck", "put_back": "seat_order"}
    )
    recall = game.make_py_observer(pyspiel.IIGObservationType(perfect_recall=True))
    found, pending = collections.defaultdict(list), [(game.new_initial_state(), ((), ()))]
    while pending:
        state, pasts = pending.pop()
        seat = state.current_player()
        if seat >= 0:
            known = state.information_state_string()
            recall.set_from(state, seat)
            found[known].append((pasts[seat], *state.legal_actions(), recall.tensor.tobytes()))
        for action in state.legal_actions():
            longer = [
                (*past, known, action) if by == seat else past for by, past in enumerate(pasts)
            ]
            pending.append((state.child(action), longer))
    assert all(len(set(alike)) == 1 for alike in found.values())
    assert len({alike[0][-1] for alike in found.values()}) == len(found)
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


def played_at_random(game, picks, seed=0):
    chance, state = np.random.default_rng(seed), game.new_initial_state()
    while len(state.history()) < game.rules.cards + picks and not state.is_terminal():
        state.apply_action(chance.choice(state.legal_actions()))
    return state


def test_the_tensor_of_a_long_game_holds_the_latest_cards():
    game = pyspiel.load_game("python_drunkard")
    state = played_at_random(game, 60)
    recall = game.make_py_observer(pyspiel.IIGObservationType(perfect_recall=True))
    recall.set_from(state, 1)
    ranks = [rank for *_, rank in state.as_game().events(1).tolist() if rank >= 0]
    assert len(ranks) > 128
    assert recall.dict["event_ranks"].argmax(axis=1).tolist() == ranks[::-1][:128]
    assert state.information_state_tensor(1) == recall.tensor.tolist()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_game_a_state_and_a_solver_survive_a_copy(clone):
    from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

    game = pyspiel.load_game(TINY)
    assert clone(game).rules == Rules(ranks=3, suits=2, max_tricks=6)
    state = played_at_random(game, 1)
    twin = clone(state)
    assert (twin.get_game().rules, twin.history()) == (game.rules, state.history())
    ends = [[each.returns() for each in states_under(root)] for root in (state, twin)]
    assert ends[0] == ends[1]
    solver, policies = OutcomeSamplingSolver(game), []
    for each in (solver, clone(solver)):
        np.random.seed(0)
        for _ in range(10):
            each.iteration()
        policies.append(each.average_policy().action_probabilities(state))
    assert policies[0] == policies[1]


@pytest.mark.parametrize(
    "rules", [{"ranks": 4}, {"ranks": 3, "players": 3, "reorder": "deck", "put_back": "seat_order"}]
)
def test_is_mcts_searches_states_that_the_seat_cannot_tell_from_the_true_one(rules):
    from open_spiel.python.algorithms import ismcts, mcts

    game = pyspiel.load_game("python_drunkard", rules | {"max_tricks": 4})
    chance = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, chance), 2, 12, random_state=chance)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, chance.rand))
    state = played_at_random(game, 0)
    seat = state.current_player()
    worlds = [state.resample_from_infostate(seat, chance.rand) for _ in range(5)]
    for world in worlds:
        assert world.information_state_tensor() == state.information_state_tensor()
        assert (world.history(), str(world)) == ([], "dealt ; picked ")
    assert len({world.as_game().observe(seat, "open").tobytes() for world in worlds}) > 1
    while not state.is_terminal():
        state.apply_action(bot.step(state))


@pytest.mark.parametrize("rules", [{}, {"tie_choice": False, "reorder": "off"}])
def test_rl_environment_plays_a_game_that_the_deal_alone_ends(rules):
    from open_spiel.python import rl_environment

    rules = {"ranks": 3, "suits": 2, "put_back": "winner_first", "max_tricks": 6} | rules
    env, passes = rl_environment.Environment("python_drunkard", **rules), 0
    env.seed(0)
    for _ in range(40):
        step = env.reset()
        passes += env.get_state.as_game().over
        while not step.last():
            step = env.step(step.observations["legal_actions"][step.current_player()][:1])
        assert step.rewards == [1 - 2 * share for share in env.get_state.as_game().loser_share]
    assert passes


def test_the_playthrough_generator_takes_it():
    from open_spiel.python.algorithms.generate_playthrough import playthrough

    assert "IsTerminal() = True" in playthrough(TINY, None, seed=0)


def test_an_illegal_action_is_refused():
    state = pyspiel.load_game(TINY).new_initial_state().child(0).child(0)
    with pytest.raises(ValueError, match="no card of rank 0 is left"):
        state.apply_action(0)
    for rank in (1, 1, 2, 2):
        state.apply_action(rank)
    with pytest.raises(ValueError, match="rank 2 is not on offer"):
        state.apply_action(2)
