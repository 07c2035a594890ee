"""Games that differ only in what a seat cannot know must look the same to it."""

import dataclasses
import itertools
import random

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drunkard_agents import make_agent
from drunkard_agents.registry import AGENTS
from drunkard_env import Agent, Game
from drunkard_env._engine.batch import Batch
from drunkard_env.drawing.meetings import Meetings
from drunkard_env.envs.rewards import REWARDS
from drunkard_env.game import batch_of
from drunkard_env.layout import VIEWS
from drunkard_training import review
from drunkard_training.play.hints import hint
from drunkard_training.reviewing.prices import Pricer
from tests.games import any_rules, positions, record_of, rules_of, seeds

BUNDLED = [make_agent(name, **({"budget": 300} if name == "search" else {})) for name in AGENTS]
HONEST = [agent for agent in BUNDLED if not VIEWS[agent.view].cheats]
HONEST_VIEWS = ["full_memory", "full_memory", "events", "forecast"]


def histories(rules, view, games, reward="result"):
    """Play many deals of a tiny deck, and file what the seat is given under what it has seen.

    The events are checked against the plain implementation, so they are a fair key.
    """
    envs = gym.make_vec("Drunkard-v0", games, rules=rules, view=view, reward=reward, history=True)
    observations, info = envs.reset(seed=0)
    rewards = np.zeros(games)
    seen, given_for = [()] * games, {}
    running = np.ones(games, bool)
    for step in range(8):
        for game in np.flatnonzero(running):
            seen[game] += (info["events"][game].tobytes(),)
            shown = (
                observations[game].tobytes(),
                info["action_mask"][game].tobytes(),
                info["tricks"][game],
                rewards[game],
            )
            given_for.setdefault((info["seat"][game], seen[game]), []).append(shown)
        actions = np.full(games, step % rules.ranks)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        running &= ~(terminated | truncated)
    return given_for.values()


@settings(max_examples=45)
@given(
    any_rules(ranks=3, suits=4, max_tricks=150),
    st.sampled_from(HONEST_VIEWS),
    st.sampled_from(list(REWARDS)),
)
def test_the_same_history_gives_the_same_observation_reward_mask_and_info(rules, view, reward):
    """`full_memory` starts with the views `table` and `memory`."""
    groups = histories(rules, view, 2000, reward)
    assert max(map(len, groups)) > 1
    assert all(len(set(group)) == 1 for group in groups)


def test_that_holds_for_the_easy_env():
    easy = gym.spec("DrunkardEasy-v0").kwargs
    groups = histories(rules_of(ranks=3), easy["view"], 3000, easy["reward"])
    assert any(len(group) > 1 and group[0][-1] for group in groups)
    assert all(len(set(group)) == 1 for group in groups)


def test_that_check_catches_the_open_view_and_a_reward_that_reads_it():
    groups = histories(rules_of(ranks=3), "open", 3000, "share")
    assert any(len({observation for observation, *_ in group}) > 1 for group in groups)
    assert any(len({reward for *_, reward in group}) > 1 for group in groups)


@pytest.mark.bounds
@settings(max_examples=60)
@given(any_rules(), seeds)
def test_every_honest_agent_picks_alike_in_games_that_look_alike(rules, seed):
    agents = [agent for agent in HONEST if can_play(agent, rules)]
    for game in itertools.islice(positions(rules, seed), 0, 100, 9):
        assert_same_picks(game, agents)


def can_play(agent, rules):
    try:
        return bool(agent.bind(rules))
    except ValueError:
        return False


def test_all_of_them_do_in_the_default_game():
    for game in positions(rules_of(), 0):
        assert_same_picks(game, HONEST)


def test_that_check_catches_the_clairvoyant():
    with pytest.raises(AssertionError):  # noqa: PT012
        for game in positions(rules_of(), 0):
            assert_same_picks(game, [make_agent("clairvoyant", budget=300)])


def assert_same_picks(game, agents):
    seat = game.to_move
    twins = game.copy(), game.resample(seat, 1)
    # The agent's own random stream is no part of the game.
    record_of(twins[1])["streams"][seat] = record_of(game)["streams"][seat]
    for agent in agents:
        assert twins[0].ask(agent) == twins[1].ask(agent)


def reviews_by_history():
    """Many deals of a tiny deck, up to seat 0's first pick. Its price is filed under all it saw."""
    filed = {}
    for seed in range(60):
        game = Game(rules_of(ranks=3), seed)
        if game.to_move == 0:
            seen = game.events(0).tobytes()
            while game.to_move == 0 and game.events(0).tobytes() == seen:  # A whole order.
                game.choose(max(game.offer))
            for pick in review(game, seat=0, opponent="random").picks:
                filed.setdefault(seen, []).append(dataclasses.replace(pick, record=b""))
    return filed.values()


def hints_in_twins(rules):
    pricer = Pricer(rules, [None] * (rules.players - 1))
    for game in itertools.islice(positions(rules, 0), 0, 40, 8):
        twins = game, game.resample(game.to_move, 1)
        names = list("ABCD"[: rules.players])
        yield [hint(twin, pricer, Meetings(batch_of(twin), names)) for twin in twins]


def test_picks_that_look_alike_get_the_same_price():
    groups = reviews_by_history()
    assert any(len(group) > 1 and group[0].cost for group in groups)
    assert all(len(set(group)) == 1 for group in groups)
    for rules in (rules_of(), rules_of("deck", players=3), rules_of("tie", mode="first_out")):
        assert all(one == other for one, other in hints_in_twins(rules))


def test_those_checks_catch_prices_from_the_real_deal(monkeypatch):
    monkeypatch.setattr(Batch, "redrawn", redrawn_only_by_resample(Batch.redrawn))
    assert any(len(set(group)) > 1 for group in reviews_by_history())
    assert any(one != other for one, other in hints_in_twins(rules_of()))


def redrawn_only_by_resample(redrawn):
    """`hints_in_twins` resamples with the seed 1. Any other call gets the real cards."""
    return lambda batch, rows, seats, cheat, seeds: (
        redrawn(batch, rows, seats, cheat, seeds)
        if seeds[0] == 1
        else Batch(batch.rules, batch.records[rows])
    )


def test_a_planner_gets_whole_games_that_differ_in_the_hidden_cards():
    class Planner(Agent):
        view, plans = "memory", True

        def bind(self, rules):
            def policy(decisions):
                self.worlds = decisions.sampler.games(0, 20)
                return [self.worlds[0].offer[0]]

            return policy

    game, planner = Game(seed=4), Planner()
    seat = game.to_move
    assert game.ask(planner) == game.offer[0]
    assert {world.observe(seat).tobytes() for world in planner.worlds} == {
        game.observe(seat).tobytes()
    }
    assert len({world.observe(seat, "open").tobytes() for world in [game, *planner.worlds]}) == 21
    chance, world = random.Random(0), planner.worlds[0]
    while not world.over:
        world.choose(chance.choice(world.offer))
    assert not game.over
