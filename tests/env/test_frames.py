"""The frames of a game's page are what the engine had at each moment."""

import itertools
import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings

from drunkard_env import Game, Rules, observation_layout
from drunkard_env.cards import rank_name
from drunkard_env.drawing.frames import MAX_TRICKS, page_data
from drunkard_env.drawing.gif import gif_of
from drunkard_env.game import saved_form
from tests.games import any_rules, rules_of, seeds

STORED = Path(__file__).parents[1] / "stored"


def data_of(game):
    return page_data(saved_form(game), game.seat)


def told(frame):
    return " ".join(text for _, text in frame["lines"])


@settings(max_examples=30)
@given(any_rules(ranks=6, suits=4), seeds)
def test_the_frames_follow_the_game_under_any_rules(rules, seed):
    game = Game(rules, seed)
    chance = random.Random(seed)
    while not game.over and game.tricks < 40:
        game.choose(chance.choice(game.offer))
    data = data_of(game)
    frames = data["frames"]
    assert (frames[-1]["trick"], frames[-1]["picks_made"]) == (
        min(game.tricks, MAX_TRICKS),
        len(saved_form(game).picks),
    )
    for before, frame in itertools.pairwise(frames[:200]):
        if "Trick" in told(frame):  # The cards of the first column do meet.
            tops = [deck[:1] for deck in before["decks"]]
            assert [cards[:1] for cards in frame["laid"]] == tops
        # The words have a rule of their own for a tie, which must agree with the engine's.
        if "out." not in told(frame) and "out." not in told(before):
            assert frame["is_tie"] == ("A tie!" in told(frame))
        for decks in frame["remembered"]:
            for remembered, cards in zip(decks, frame["decks"], strict=True):
                for number, card in zip(remembered, cards, strict=True):
                    hint = data["memories"][number]["hint"].replace(",", "").split()
                    assert "unseen" in hint or rank_name(card // 4, rules) in hint


def test_a_seat_is_shown_to_know_just_what_its_observation_holds():
    game = Game(Rules(players=3), seed=5)
    cards = observation_layout(game.rules, "full_memory")["cards"]
    while game.tricks < 20 or game.decision != "tie":
        game.choose(game.offer[0])
    data = data_of(game)
    kinds = set()
    for viewer, decks in enumerate(data["frames"][-1]["remembered"]):
        chances = game.observe(viewer, "full_memory")[cards.slice].reshape(cards.shape)
        for seat, deck in enumerate(decks):
            for number, of_card in zip(deck, chances[(seat - viewer) % 3], strict=False):
                memory = data["memories"][number]
                possible = [rank_name(rank, game.rules) for rank in of_card.nonzero()[0]]
                if "unseen" not in memory["hint"] and "?" not in memory["labels"]:
                    assert memory["labels"] == possible
                    kinds.add(memory["is_known"])
    assert kinds == {True, False}


def test_what_a_seat_remembers_does_not_depend_on_anothers_order():
    def last_frame(pick):
        game = Game(hands=[["7♠", "K♠", "9♠"], ["Q♥", "8♥", "9♥"]])
        game.choose(pick(game.offer))
        data = data_of(game)
        frame = data["frames"][-1]
        return [[data["memories"][card] for card in decks[1]] for decks in frame["remembered"]]

    low_first = last_frame(min)
    high_first = last_frame(max)
    assert low_first[0] == high_first[0]
    assert low_first[1] != high_first[1]


def test_a_game_that_goes_round_in_circles_is_cut_short_and_says_so():
    rules = rules_of("classic", put_back="winner_last")
    last = data_of(Game(rules, hands=[["7", "9"], ["J", "8", "Q"]]))["frames"][-1]
    assert last["trick"] == MAX_TRICKS
    assert "only 2,000 tricks" in last["ending"]


@pytest.mark.parametrize("hands", [[[], []], [["K"], []], [["K"], ["K"]]])
def test_a_game_that_is_over_at_once(hands):
    assert "lose" in data_of(Game(hands=hands))["frames"][-1]["ending"]


def test_the_games_of_earlier_releases_open(tmp_path):
    for recorded in json.loads((STORED / "playthroughs.json").read_text(encoding="utf-8")):
        (tmp_path / "game.json").write_text(json.dumps(recorded["game"]))
        game = Game.load(tmp_path / "game.json")
        assert f"after {recorded['tricks']} tricks" in data_of(game)["frames"][-1]["ending"]
        assert len(game.to_html().encode()) < 1_000_000
    (tmp_path / "game.json").write_text(json.dumps(recorded["game"] | {"picks": [3]}))
    assert gif_of(saved_form(Game.load(tmp_path / "game.json")), 0)[0].startswith(b"GIF")
