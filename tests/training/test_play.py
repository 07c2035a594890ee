import io
import re
from pathlib import Path

import pytest
from PIL import Image

from drunkard_env import Game
from tests.games import KING, TEN, rules_of
from tests.training.runs import read


@pytest.fixture
def play(drunkard, monkeypatch):
    def typing(lines, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return drunkard("play", "--seed", 0, *flags)

    return typing


def test_a_typo_a_hint_a_pick_and_the_rest_on_request(play, drunkard):
    printed = play(["xx", "ace of cups", "hint", "7", "finish"], "--save", "game.json")
    assert printed.count("is not on offer") == 2
    assert "would pick" in printed
    game = Game.load("game.json")
    assert read("game.json")["picks"][0] == 1
    assert printed.splitlines()[-2].endswith(f"after {game.tricks} tricks.")
    for told in (printed, drunkard("replay", "game.json")):
        assert re.findall(r"^Trick (\d+):", told, re.MULTILINE) == [
            str(n + 1) for n in range(game.tricks)
        ]


@pytest.mark.parametrize("lines", [[], ["quit"]])
def test_leaving_early_still_saves(play, drunkard, lines):
    assert "You leave the table." in play(
        lines,
        "--save",
        "game.json",
        "--rule",
        "players=3",
        "--opponent",
        "low",
        "--opponent",
        "counter",
    )
    assert drunkard("replay", "game.json").endswith("The record stops here.\n")
    assert "exists already" in drunkard("play", "--save", "game.json", fails=True)


def test_replay_tells_what_one_seat_saw(drunkard):
    game = Game(rules_of("tie"), hands=[["9♠", "K♠", "7♠"], ["9♥", "10♥", "A♥"]])
    game.choose(KING)
    game.choose(TEN)
    game.save("game.json")
    assert drunkard("replay", "game.json").splitlines() == [
        "Trick 1: Seat 0 9♠, Seat 1 9♥. Seat 0 looks at K♠ 7♠. "
        "Seat 0 puts them in the order 7♠ K♠. "
        "Tie: a card each face down. Then Seat 0 K♠, Seat 1 10♥. Seat 0 takes 6 cards (decks 6–0). "
        "Seat 1 goes out.",
        "Seat 0 loses after 1 trick.",
    ]
    drunkard("replay", "game.json", "--gif", "game.gif")
    with Image.open(Path("game.gif")) as gif:
        assert gif.n_frames == 7
