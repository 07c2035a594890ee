import importlib
import json

import numpy as np
import pytest

from drunkard_env import Game, Rules
from drunkard_env.rules import VARIANTS
from tests.games import ACE, EIGHT, KING, NINE, SEVEN, rules_of

pettingzoos = pytest.importorskip("pettingzoo.test")
aec_env = importlib.import_module("drunkard_env.pettingzoo").env


# PettingZoo spares its own classic games these warnings, by their names.
@pytest.mark.filterwarnings("ignore:Observation space for each agent probably should be")
@pytest.mark.filterwarnings("ignore:Observation is not a NumPy array")
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        *({"variant": variant} for variant in VARIANTS),
        {"players": 3, "mode": "first_out", "mask_in_observation": False},
        {"players": 4, "history": "list"},
        {"players": 4, "variant": "classic"},
    ],
    ids=str,
)
def test_pettingzoos_own_tests_pass(arguments):
    pettingzoos.api_test(aec_env(**arguments), num_cycles=200)
    pettingzoos.seed_test(lambda: aec_env(**arguments), num_cycles=50)


def play(env):
    ends = {}
    for agent in env.agent_iter():
        _, reward, terminated, truncated, _ = env.last()
        if terminated or truncated:
            ends[agent] = reward, terminated, env.unwrapped._game.over
        env.step(None if terminated or truncated else 0)
    return ends


def test_it_plays_the_game_of_its_seed_and_players_leave_as_they_go_out():
    env, game = aec_env(players=4), Game(Rules(players=4), seed=2)
    env.reset(seed=2)
    while not game.over:
        game.choose(min(game.offer))
    ends = play(env)
    assert [ends[f"player_{seat}"][0] for seat in range(4)] == [
        (1 - 4 * share) / 3 for share in game.loser_share
    ]
    assert [over for *_, over in ends.values()] == [False, False, True, True]


def test_an_unfinished_game_is_scored_and_terminated():
    env = aec_env(players=3, max_tricks=1)
    env.reset(options={"hands": [[ACE, ACE], [SEVEN, SEVEN], [EIGHT]]})
    assert [end[:2] for end in play(env).values()] == [(-0.25, True), (-0.25, True), (0.5, True)]


def test_an_observation_holds_the_seats_view_and_the_ranks_on_offer():
    env, game = aec_env(view="table"), Game(seed=3)
    env.reset(seed=3)
    while not game.over:
        seen = env.last()[0]
        assert env.observation_space(env.agent_selection).contains(seen)
        assert np.flatnonzero(seen["action_mask"]).tolist() == sorted(set(game.offer))
        np.testing.assert_array_equal(seen["observation"], game.observe(game.to_move, "table"))
        assert not env.observe(f"player_{1 - game.to_move}")["action_mask"].any()
        env.step(max(game.offer))
        game.choose(max(game.offer))


@pytest.mark.parametrize("variant", ["house", "classic"])
def test_every_info_has_one_form_and_the_share_comes_with_the_end(variant):
    env = aec_env(players=3, ranks=3, variant=variant, mask_in_observation=False)
    env.reset(seed=1)
    for _ in env.agent_iter():
        for info in env.infos.values():
            types = {name: value.dtype.name for name, value in info.items()}
            assert types == {"action_mask": "int8", "tricks": "int64", "loser_share": "float64"}
        _, reward, terminated, _, info = env.last()
        assert info["loser_share"] == pytest.approx((1 - 2 * reward) / 3 if terminated else 0)
        assert info["action_mask"].any() != terminated
        env.step(None if terminated else 0)


@pytest.mark.parametrize("variant", ["house", "deck", "classic"])
def test_an_agents_infos_tell_each_event_that_it_saw_once(variant):
    rules = rules_of(variant, players=3)
    env, game, told = aec_env(rules=rules, history=True), Game(rules, 5), [[], [], []]
    env.reset(seed=5)
    for agent in env.agent_iter():
        *_, terminated, truncated, info = env.last()
        seat = env.possible_agents.index(agent)
        told[seat] += info["events"].tolist()
        assert told[seat] == game.events(seat).tolist()
        env.step(None if terminated or truncated else 0)
        if not (terminated or truncated or game.over):
            game.choose(min(game.offer))
    assert game.over


def test_the_history_as_json_has_the_same_events():
    as_array, as_json = aec_env(history=True), aec_env(history="json")
    as_array.reset(seed=5)
    as_json.reset(seed=5)
    for _ in as_array.agent_iter(20):
        assert json.loads(as_json.last()[-1]["events"]) == as_array.last()[-1]["events"].tolist()
        as_array.step(0)
        as_json.step(0)


def test_the_state_sees_the_cards_that_an_observation_hides():
    states, observations = [], []
    for hidden in (SEVEN, KING):
        env = aec_env()
        env.reset(seed=0, options={"hands": [[ACE, NINE], [EIGHT, hidden]]})
        assert env.state_space.contains(env.state())
        states.append(env.state().tolist())
        observations.append(env.last()[0]["observation"].tolist())
    assert states[0] != states[1]
    assert observations[0] == observations[1]


@pytest.mark.parametrize("option", ["history", "mask_in_observation"])
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=f"{option} must be True"):
        aec_env(**{option: "yes"})
