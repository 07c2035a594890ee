import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from drunkard_env import Game, Rules, simulate
from tests.games import rules_of

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 5}, "players must be a whole number from 2 to 4, not 5"),
        ({"players": True}, "not True"),
        ({"players": 2.0}, "not 2.0"),
        ({"ranks": 14}, "from 2 to 13, not 14"),
        ({"max_tricks": 0}, "max_tricks .* not 0"),
        ({"mode": "war"}, "'last_with_cards', 'first_out', not 'war'"),
        ({"reorder": False}, "'off', 'trick', 'deck', not False"),
        ({"tie_choice": 1}, "True or False, not 1"),
        ({"player": 3}, "unknown rule 'player'.*'players'"),
        ({"variant": "home"}, "'house', not 'home'"),
    ],
)
def test_impossible_rules(options, message):
    with pytest.raises(ValueError, match=message):
        Rules.from_options(options)
    with pytest.raises(ValueError, match=message):
        gym.make("Drunkard-v0", **options)


def test_rules_are_frozen_and_take_numpy_numbers():
    rules = Rules(players=np.int64(3))
    assert {rules} == {Rules(players=3)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 9


@pytest.mark.parametrize(
    ("hands", "message"),
    [
        ([[8, 8, 8], ["A", "ace"]], r"too many cards of rank 8 \(A\): the deck has 4"),
        ([["K♠"], ["ks"]], "K♠ twice"),
        ([["5♥"], []], "unknown card '5♥'.*6 7 8 9 10 J Q K A"),
        ([[9], []], "from 0 to 8, not 9"),
        ([[-1], []], "not -1"),
        ([[True], []], "not True"),
        ([[0]], "2 hands, one a seat, not 1"),
        (["K♠", "A♠"], "a hand must be a list"),
    ],
)
def test_impossible_hands(hands, message):
    with pytest.raises(ValueError, match=message):
        Game(hands=hands)
    with pytest.raises(ValueError, match=message):
        simulate(Rules(), 1, hands=hands)


@pytest.mark.parametrize("rank", [5, -1, 99, 7.0, "K", None, True])
def test_a_pick_that_is_not_on_offer(rank):
    game = Game(hands=[[7, 0], [1, 0]])
    with pytest.raises(ValueError, match=r"not on offer: pick one of \[1, 7\]"):
        game.choose(rank)
    assert game.offer == [7, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Game(rules_of("classic")).choose(0), "the game is over"),
        (lambda: Game(seed=-1), "seed must be"),
        (lambda: Game().observe(2), "seat must be"),
        (lambda: Game().resample(-1), "seat must be"),
        (lambda: simulate(Rules(), 10**12), "games must be"),
        (lambda: simulate(Rules(), 1, threads=0), "threads must be"),
        (lambda: gym.make("Drunkard-v0", view="all"), "view must be"),
        (lambda: gym.make("Drunkard-v0", opponent=[None, None]), "a list of 1"),
        (lambda: gym.make("Drunkard-v0").reset(options={"hand": []}), "unknown reset option"),
        (lambda: gym.make_vec("Drunkard-v0", 10**9), "num_envs must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_number_is_no_agent():
    with pytest.raises(TypeError, match="7 is no agent"):
        gym.make("Drunkard-v0", opponent=7)


@pytest.mark.parametrize("action", [9, -1, 1.5, "3", None, np.array([1, 2])])
def test_an_action_outside_the_space(action):
    env = gym.make("Drunkard-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="from 0 to 8"):
        env.step(action)


@pytest.mark.parametrize("actions", [[0, 9], [-1, 0], [0.0, 1.0], [0], [[0, 1]]])
def test_actions_outside_the_vector_space(actions):
    envs = gym.make_vec("Drunkard-v0", 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="actions must be"):
        envs.step(actions)


def test_a_step_before_the_start_or_after_the_end():
    env = gym.make("DrunkardClassic-v0")
    env.reset(seed=0)
    env.step(0)
    for step in (lambda: env.step(0), lambda: gym.make_vec("Drunkard-v0", 1).step([0])):
        with pytest.raises(ResetNeeded, match="reset"):
            step()


@pytest.mark.parametrize("answer", [lambda n: [99] * n, lambda n: [0.5] * n, lambda n: None])
def test_an_agent_that_answers_nonsense(answer):
    class Broken:
        view = "table"

        def bind(self, rules):
            return lambda decisions: answer(len(decisions.offers))

    with pytest.raises(ValueError, match="an agent's picks must be"):
        Game(seed=0).ask(Broken())


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("name", ["Drunkard-v0", "DrunkardClassic-v0", "DrunkardTabular-v0"])
def test_an_unknown_keyword_gets_the_error_that_torchrl_looks_for(make, name):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make(name, frameskip=1)
    assert isinstance(caught.value, ValueError)
