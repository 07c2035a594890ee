"""Any game of an evaluation, or of an env, can be had again as a `Game`."""

import random

import gymnasium as gym
import pytest
from hypothesis import given, settings

from drunkard_env import Game, Rules, recording
from drunkard_env.agent import Mix
from drunkard_training import compare, evaluate
from tests.games import any_rules, seeds
from tests.training.forms import RULES, fresh


def assert_same_outcomes(result, numbers):
    for number in numbers:
        game = result.game(number)
        played = game.loser_share[number % game.rules.players], game.tricks, game.unfinished
        assert played == tuple(column[number] for column in result.outcomes)
        assert game.over


@settings(max_examples=40)
@given(any_rules(ranks=6, suits=4), seeds)
def test_under_any_rules_and_with_any_opponents(rules, seed):
    opponents = [None, "uniform", Mix(["low", None])]
    random.Random(seed).shuffle(opponents)
    result = evaluate("uniform", rules, 4, seed, opponents[: rules.players - 1], threads=1)
    assert_same_outcomes(result, range(4))


@pytest.mark.parametrize("form", ["a_class", "batch_agent"])
@pytest.mark.parametrize("opponent", [None, lambda seen: random.randrange(5)])
def test_for_every_form_of_agent(form, opponent):
    assert_same_outcomes(
        evaluate(fresh(form)["policy"], RULES, 9, opponent=opponent, view="events"), [1, 4, 8]
    )


@pytest.mark.parametrize("agent", ["low", lambda seen: int(seen.sum()) % 5])
def test_behind_wrappers_and_with_the_others_playing_on(agent):
    flip = [lambda env: gym.wrappers.TransformAction(env, lambda rank: 4 - rank, None)]
    rules = Rules(ranks=5, suits=3, players=3)
    result = evaluate(agent, rules, 12, opponent=["uniform", None], wrappers=flip)
    assert_same_outcomes(result, range(12))


def test_in_a_later_job_and_from_a_comparison(tmp_path):
    result = evaluate("low", RULES, 7000)
    assert_same_outcomes(result, [3071, 3072, 6999])
    result.game(6999).save(tmp_path / "game.json")
    assert repr(Game.load(tmp_path / "game.json")) == repr(result.game(6999))
    assert_same_outcomes(compare("low", "high", rules=RULES, games=9).rows[0].result, [8])


def test_the_limits(monkeypatch):
    result = compare("low", "high", rules=RULES, games=1001).rows[0].result
    assert_same_outcomes(result, [999])
    for number, message in ((1000, "only its first 1,000 games"), (1001, "from 0 to 1,000")):
        with pytest.raises(ValueError, match=message):
            result.game(number)
    monkeypatch.setattr(recording, "MAX_PICKS", 10)
    with pytest.raises(ValueError, match="only its first 0 games"):
        evaluate("low", RULES, 9).game(0)


@pytest.mark.parametrize(
    "options",
    [{}, {"variant": "deck", "seat": 1}, {"variant": "tie", "players": 3, "opponent": "uniform"}],
)
def test_an_envs_game_shows_its_seat_what_the_env_does(options):
    env = gym.make("Drunkard-v0", ranks=6, suits=2, **options)
    chance = random.Random(0)
    env.reset(seed=3)
    for hands in (None, None, [[1, 2, 3], [1, 5, 0, 4], [2, 0]][: options.get("players", 2)]):
        seen, info = env.reset(options={"hands": hands})
        done = False
        while not done:
            game = env.unwrapped.game()
            if game.to_move == info["seat"]:
                assert game.observe(info["seat"]) == pytest.approx(seen)
            seen, _, done, _, info = env.step(chance.randrange(6))
        assert env.unwrapped.game().loser_share[info["seat"]] == info["loser_share"]
