import io
import json
import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

from drunkard_env import Game
from drunkard_training import review
from drunkard_training.play.by_hand import hint
from drunkard_training.reviewing.prices import Pricer
from tests.games import KING, TEN, rules_of
from tests.training.runs import read

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def play(drunkard, monkeypatch):
    def typing(lines, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return drunkard("play", *flags, *([] if "--resume" in flags else ["--seed", 0]))

    return typing


def test_a_typo_a_hint_a_pick_and_the_rest_on_request(play, drunkard):
    printed = play(["xx", "ace of cups", "hint", "7", "finish"], "--save", "game.json")
    assert printed.count("is not on offer") == 2
    assert "would pick" in printed
    game = Game.load("game.json")
    assert read("game.json")["picks"][0] == 1
    assert f"after {game.tricks} tricks.\nThe game is saved in game.json\n" in printed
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
        "Trick 1: Seat 0 9♠, Seat 1 9♥. A tie! Seat 0 looks at K♠ 7♠. "
        "Seat 0 puts them in the order 7♠ K♠. "
        "A card each face down. Then Seat 0 K♠, Seat 1 10♥. Seat 0 takes 6 cards (decks 6–0). "
        "Seat 1 goes out.",
        "Seat 0 loses after 1 trick.",
    ]
    drunkard("replay", "game.json", "--gif", "game.gif")
    with Image.open(Path("game.gif")) as gif:
        assert gif.n_frames == 7


def test_the_prompt_shows_the_last_cards_put_under_and_a_tie_before_its_pick(play):
    hands = [["A♠", "9♠", "K♠", "7♠", "Q♠"], ["8♠", "9♥", "6♥", "6♦", "10♠"]]
    Game(hands=hands).save("game.json")
    prompts = play(["8", "k", "6", "9"], "--resume", "game.json").split("\n> ")
    assert "put under" not in prompts[0] + prompts[1]
    assert "Trick 2: You 9♠, Seat 1 9♥. A tie!\n" in prompts[1]
    assert prompts[2].endswith("The last card that you put under: A♠, and before it 8♠")
    assert re.search("put under: 6[♥♦], and before it A♠$", prompts[3])
    resumed = play([], "--resume", "game.json")
    assert re.search("put under: 9♠, and before it 6[♥♦]\n>", resumed)


def test_a_hint_gives_the_odds():
    """The last tie settles it. Of the 28 unseen cards, 3 equal each pick and share the loss. The
    king loses to the 4 aces, and the seven, as the lowest rank, to the 21 that are no ace."""
    game = Game(rules_of(ranks=8, mode="first_out"), hands=[["9", "K", "7"], ["9", 3, 3]])
    text = hint(game, Pricer(game.rules, [None]))
    odds = {rank: float(odds) for rank, odds in re.findall(r"(\w+) +([\d.]+)%", text)}
    assert odds == pytest.approx({"7": 100 * 22.5 / 28, "K": 100 * 5.5 / 28}, abs=3)


def test_a_hint_is_the_same_whatever_the_hidden_cards_are():
    rules, hints = rules_of(ranks=6, suits=2, mode="first_out"), set()
    for mine, theirs in (("9 J 10", "A A K 9 10"), ("A K A", "9 10 9 J 10")):
        hands = [f"Q K J {mine}".split(), f"Q {theirs}".split()]
        hints.add(hint(Game(rules, seed=len(hints), hands=hands), Pricer(rules, [None])))
    assert len(hints) == 1
    assert len(set(re.findall(r" ([\d.]+)%", hints.pop())) - {"0.0", "100.0"}) == 2


@pytest.mark.parametrize(
    ("lines", "flags"), [(["orders nobody", "Orders low"], []), ([], ["--orders-by", "low"])]
)
def test_an_agent_orders_the_cards_and_the_person_keeps_the_ties(play, lines, flags):
    printed = play([*lines, "orders me", *"6789TJQKA"], *flags)
    refused, handed_over = printed.split("From now on low orders your cards")
    assert ("'nobody' is neither" in refused) == bool(lines)
    until_taken_back, after = handed_over.split("You order your own cards")
    assert "You put them in the order" in until_taken_back
    assert until_taken_back.count("\n> ") == until_taken_back.count("Tie: pick") == 1
    assert "Pick the next card" in after


def test_the_printed_command_resumes_the_game(play, drunkard):
    left = play(["quit"], "--seat", 1, "--opponent", "low", "--save", "my game.json")
    before = read("my game.json")
    resumed = play(["finish"], *shlex.split(left.splitlines()[-1].split("drunkard play ")[1]))
    assert resumed.startswith("You have seat 1; seat 0 is low.")
    after = read("my game.json")
    assert after | {"picks": after["picks"][: len(before["picks"])]} == before
    assert "is over" in drunkard("play", "--resume", "my game.json", fails=True)
    assert "leave out" in drunkard("play", "--resume", "my game.json", "--seed", 1, fails=True)


def test_the_game_ends_with_the_three_costliest_picks_at_the_prices_of_the_hints(play):
    printed = play(["hint", *"AKQJT9876" * 12, "finish"], "--save", "game.json")
    found = review(Game.load("game.json"))
    assert len(found.mistakes) > 3
    listed = printed.split("Your costliest picks:\n")[1].splitlines()
    assert listed == [f"  {pick}" for pick in found.mistakes[:3]]
    first = found.picks[0]
    rank = "6789TJQKA"[first.ranks[0]]
    assert re.search(rf"{rank} +{first.chance:.1%}", printed.replace("10", "T"))


def test_against_a_users_opponent_the_hints_and_the_last_words_have_no_price(play):
    Path("mine.py").write_text("policy = lambda observation: 0")
    printed = play(
        ["hint", *"AKQJT9876" * 6, "finish"], "--opponent", "mine.py", "--save", "g.json"
    )
    assert re.search(r"tracker would pick [\w ]+\. No prices", printed)
    assert re.search(r"picks were not tracker's.\n  Trick \d+: .*, not ", printed)
    assert " points" not in printed
    assert read("g.json")["agents"] == [None, None]


def test_a_saved_game_names_its_opponent_until_another_takes_the_seat(play):
    play([*"6789TJQKA" * 2], "--opponent", "low", "--save", "game.json")
    assert "seat 1 is low" in play([], "--resume", "game.json")
    assert read("game.json")["agents"] == [None, "low"]
    play([], "--resume", "game.json", "--opponent", "high")
    assert read("game.json")["agents"] == [None, None]


def test_an_agents_orders_are_not_among_the_persons_costliest_picks(play):
    printed = play(["orders high", *"AKQJT9876" * 3, "finish"], "--save", "game.json")
    assert "trick" in {pick.decision for pick in review("game.json").mistakes[:3]}
    assert ": put under" not in printed


def test_undo_takes_back_one_pick_and_all_that_followed(play):
    hands = [["A♠", "9♠", "K♠", "7♠", "Q♠"], ["8♠", "9♥", "6♥", "6♦", "10♠"]]
    Game(hands=hands).save("game.json")
    prompts = play(["undo", "8", "k", "undo"], "--resume", "game.json").split("\n> ")
    assert "no pick to take back" in prompts[1]
    assert prompts[4].startswith("undo\nYou take back the K.\n")
    assert prompts[4].split("\n\n")[-1] == prompts[2].split("\n\n")[-1]
    assert read("game.json")["picks"] == [2]
    play(["undo", "a"], "--resume", "game.json")
    assert read("game.json")["picks"] == [8]


def test_each_pick_is_on_disk_before_the_next_prompt(drunkard, monkeypatch):
    Path("unfinished-game.json").write_text("mine", encoding="utf-8")
    spare, lines, on_disk = Path("unfinished-game-2.json"), iter(["7", "finish"]), []

    def typing(prompt):
        on_disk.append(spare.exists() and read(spare)["picks"][0])
        return next(lines)

    monkeypatch.setattr("builtins.input", typing)
    assert "saved" not in drunkard("play", "--seed", 0)
    assert on_disk == [False, 1]
    assert [path.read_text(encoding="utf-8") for path in Path().iterdir()] == ["mine"]


def test_leaving_without_save_keeps_the_game(play):
    assert "--resume unfinished-game.json" in play(["7", "quit"])
    assert read("unfinished-game.json")["picks"][0] == 1


def test_a_released_game_resumes(play):
    games = json.loads((STORED / "playthroughs.json").read_text(encoding="utf-8"))
    game = next(each["game"] for each in games if len(each["game"]["picks"]) > 5)
    Path("old.json").write_text(json.dumps(game | {"picks": game["picks"][:5]}))
    play(["finish"], "--resume", "old.json", "--save", "new.json")
    assert Game.load("new.json").over
    assert read("new.json")["picks"][:5] == read("old.json")["picks"]


def test_what_is_overwritten_is_kept(play, drunkard):
    for name in ("game.json", "game.gif"):
        Path(name).write_text("mine")
    with pytest.raises(ValueError, match="is no saved game"):
        Game().save("game.json")
    play(["7"], "--save", "game.json", "--overwrite")
    play(["7"], "--resume", "game.json")
    assert "--overwrite" in drunkard("replay", "game.json", "--gif", "game.gif", fails=True)
    drunkard("replay", "game.json", "--gif", "game.gif", "--overwrite")
    assert [path.read_text() for path in Path().glob("replaced/*/*")] == ["mine", "mine"]
    Path("empty").touch()
    Game().save("empty")


def test_a_file_that_appears_during_the_game_is_kept_and_so_is_the_game(drunkard, monkeypatch):
    def typing(prompt):
        Game(seed=1).save("game.json")
        return "quit"

    monkeypatch.setattr("builtins.input", typing)
    drunkard("play", "--seed", 0, "--save", "game.json")
    assert [read(path)["seed"] for path in ("game.json", *Path().glob("replaced/*/*"))] == [0, 1]


def test_a_terminal_without_the_suits_still_shows_the_ranks(play, monkeypatch):
    screen = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\n", write_through=True)
    monkeypatch.setattr("sys.stdout", screen)
    play(["help"])
    shown = screen.buffer.getvalue().decode("cp1252")
    assert re.search(r"\?[ 1]\w\?\?", shown)
