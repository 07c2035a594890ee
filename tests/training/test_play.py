import io
import json
import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

from drunkard_env import Game
from drunkard_training import review
from drunkard_training.play.hints import hint
from drunkard_training.play.questions import meetings_in
from drunkard_training.reviewing.picks import picks_made
from drunkard_training.reviewing.prices import Pricer
from tests.games import KING, TEN, rules_of
from tests.training.runs import read

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def play(drunkard, monkeypatch):
    """Unless a test says otherwise, the person is asked for every pick."""

    def typing(lines, *flags, orders_by="me"):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        if "--resume" not in flags and "--seed" not in flags:
            flags += ("--seed", 0)
        if orders_by and "--orders-by" not in flags:
            flags += ("--orders-by", orders_by)
        return drunkard("play", *flags)

    return typing


def test_a_typo_a_hint_a_pick_and_the_rest_on_request(play, drunkard):
    printed = play(["xx", "ace of cups", "hint", "7", "finish"], "--save", "game.json")
    assert printed.count("is not on offer") == 2
    assert "would pick" in printed
    game = Game.load("game.json")
    assert read("game.json")["picks"][0] == 1
    assert f"after {game.tricks} tricks.\nThe game is saved in game.json\n" in printed
    assert "drunkard replay game.json --html game.html" in printed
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


def test_replay_tells_every_pick_or_what_one_seat_saw(drunkard):
    game = Game(rules_of("tie"), hands=[["9♠", "K♠", "7♠"], ["9♥", "10♥", "A♥"]])
    game.choose(KING)
    game.choose(TEN)
    game.names = ["Anna", "Ben"]
    game.save("game.json")
    told = drunkard("replay", "game.json")
    assert told.splitlines() == [
        "Trick 1: Anna 9♠, Ben 9♥. A tie! Anna picks K♠ over 7♠. Ben picks 10♥ over A♥. "
        "A card each face down. Face up: Anna K♠, Ben 10♥. Anna takes 6 cards (decks 6–0). "
        "Ben goes out.",
        "Anna loses after 1 trick.",
    ]
    assert drunkard("replay", "game.json", "--seat", 1) == told.replace(
        "Anna picks K♠ over 7♠. ", ""
    )
    assert "seat must be" in drunkard("replay", "game.json", "--seat", 2, fails=True)
    drunkard("replay", "game.json", "--gif", "game.gif", "--html", "game.html")
    assert Path("game.html").read_text(encoding="utf-8") == game.to_html()
    with Image.open(Path("game.gif")) as gif:
        assert gif.n_frames == 7


def test_a_prompt_shows_what_the_cards_will_meet_and_takes_a_whole_order(play):
    """The other seat has put 7 K and then 8 Q under its deck, in orders that were not seen."""
    hands = [["7♠", "8♠", "9♠", "A♠", "J♠"], ["K♥", "Q♥", "9♥", "6♥", "10♥"]]
    game = Game(hands=hands)
    while game.to_move == 1:
        game.choose(game.offer[0])
    game.save("game.json")
    lines = ["a j", "j", "hint", "a a", "ace of spades, ten", "9 6 j♠ 9"]
    prompts = play(lines, "--resume", "game.json", orders_by=None).split("\n> ")
    assert "A tie!\n\nTie: pick the card to play face up. It meets an unseen card." in prompts[0]
    assert "Only one card is turned up" in prompts[1]
    assert "You pick J♠ over A♠." in prompts[2]
    assert prompts[2].splitlines()[-3:] == [
        "  Cards 1–2 will each meet 7 or K.",
        "  Cards 3–4 will each meet 8 or Q.",
        "  Cards 5–6 will each meet a card not yet won.",
    ]
    assert re.search(r" 6 first +[\d.]+%.* 6 meets 7 or K: takes 0%, ties 0%", prompts[3])
    assert re.search(r" J first +[\d.]+%.* J meets 7 or K: takes 50%, ties 0%", prompts[3])
    assert "is not on offer" in prompts[4]
    assert "They come after your A 10.\n  Cards 1–2 will each meet 8 or Q." in prompts[5]
    assert re.search("You put them under as A♠ 10♥ 9. 6♥ J♠ 9.", prompts[6])


def test_by_default_a_game_asks_only_for_ties_and_their_pots(drunkard, monkeypatch):
    asked = []

    def typing(prompt):
        game = Game.load("game.json")
        asked.append((game.decision, len(game.offer)))
        ranks = [min(game.offer)] if game.decision == "tie" else game.offer
        return " ".join("6789TJQKA"[rank] for rank in ranks)

    monkeypatch.setattr("builtins.input", typing)
    printed = drunkard("play", "--seed", 2, "--opponent", "low", "--save", "game.json")
    made = picks_made(Game.load("game.json"), 0)
    expected = [pick for pick in made if pick.decision == "tie" or len(pick.offer) > 2]
    assert asked == [(pick.decision, len(pick.offer)) for pick in expected]
    assert 0 < len(asked) < len(made) / 2
    orders = [pick for pick in expected if pick.decision == "trick"]
    assert {pick.ranks == pick.offer[: len(pick.ranks)] for pick in orders} == {True}
    assert re.search(r"^You (win! low loses|lose) after", printed, re.MULTILINE)


@pytest.mark.parametrize(
    ("hands", "rules", "last_words"),
    [
        ("7 8|K Q", {}, "You win! random loses after 2 tricks."),
        ("K 6|9 A", {}, "The six beats the ace! You take 2 cards"),
        ("K A|9 8", {}, "\nYou lose after 2 tricks."),
        ("K 9|8 9", {"mode": "first_out"}, "You win! random loses after 2 tricks."),
        ("K 7 7|8 9 9", {"max_tricks": 2}, "\nUnfinished after 2 tricks."),
        ("7|K 8 9|Q 10 J", {"players": 3}, "You go out.\nThe others play on for "),
    ],
)
def test_the_last_words(play, hands, rules, last_words):
    hands = [hand.split() for hand in hands.split("|")]
    Game(rules_of(**rules), 0, hands).save("game.json")
    assert last_words in play(["finish"], "--resume", "game.json", "--seat", 0)


def test_the_rules_are_those_of_this_game(play):
    assert "The six beats the ace" in play(["rules"])
    printed = play(["rules"], "--rule", "six_beats_ace=false", "--rule", "face_down_cards=2")
    assert "beats the ace" not in printed
    assert "lays 2 cards face down" in printed


def test_a_hint_gives_the_odds():
    """The last tie settles it. Of the 28 unseen cards, 3 equal each pick and share the loss. The
    king loses to the 4 aces, and the seven, as the lowest rank, to the 21 that are no ace."""
    game = Game(rules_of(ranks=8, mode="first_out"), hands=[["9", "K", "7"], ["9", 3, 3]])
    text = hint(game, Pricer(game.rules, [None]), meetings_in(game))
    odds = {rank: float(odds) for rank, odds in re.findall(r"^ +(\w+) +([\d.]+)%", text, re.M)}
    assert "K meets an unseen card: takes 75%, ties 11%" in text
    assert "7 meets an unseen card: takes 14%, ties 11%" in text
    assert odds == pytest.approx({"7": 100 * 22.5 / 28, "K": 100 * 5.5 / 28}, abs=3)


def test_a_hint_is_the_same_whatever_the_hidden_cards_are():
    rules, hints = rules_of(ranks=6, suits=2, mode="first_out"), set()
    for mine, theirs in (("9 J 10", "A A K 9 10"), ("A K A", "9 10 9 J 10")):
        hands = [f"Q K J {mine}".split(), f"Q {theirs}".split()]
        game = Game(rules, seed=len(hints), hands=hands)
        hints.add(hint(game, Pricer(rules, [None]), meetings_in(game)))
    assert len(hints) == 1
    assert len(set(re.findall(r" (\d+\.\d)%", hints.pop())) - {"0.0", "100.0"}) == 2


@pytest.mark.parametrize(
    ("lines", "flags"), [(["orders nobody", "Orders low"], []), ([], ["--orders-by", "low"])]
)
def test_an_agent_orders_the_cards_and_the_person_keeps_the_ties(play, lines, flags):
    printed = play([*lines, "orders me", *"6789TJQKA"], *flags)
    refused, handed_over = printed.split("From now on low orders your cards")
    assert ("'nobody' is neither" in refused) == bool(lines)
    until_taken_back, after = handed_over.split("You make every order of your cards")
    assert "You put them under as" in until_taken_back
    assert until_taken_back.count("\n> ") == until_taken_back.count("Tie: pick") == 1
    assert "Order the cards that you won" in after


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
    assert re.search(rf"^ +{rank} \w +{first.chance:.1%}", printed.replace("10 ", "T "), re.M)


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


def test_undo_takes_back_one_decision_and_all_that_followed(play):
    hands = [["A♠", "9♠", "K♠", "7♠", "Q♠"], ["8♠", "9♥", "6♥", "6♦", "10♠"]]
    Game(hands=hands).save("game.json")
    lines = ["undo", "8", "k", "k 9 7", "undo", "undo"]
    prompts = play(lines, "--resume", "game.json").split("\n> ")
    assert "no pick to take back" in prompts[1]
    assert prompts[5].startswith("undo\nYou are back at trick 2.\n")
    assert prompts[5].split("\n\n")[-1].strip() == prompts[3].split("\n\n")[-1]
    assert prompts[6].split("\n\n")[-1].strip() == prompts[2].split("\n\n")[-1]
    assert read("game.json")["picks"] == [2]
    play(["undo", "a"], "--resume", "game.json")
    assert read("game.json")["picks"] == [8]


def test_each_pick_is_on_disk_before_the_next_prompt(drunkard, monkeypatch):
    Path("unfinished-game.json").write_text("mine", encoding="utf-8")
    lines = iter(["7", "finish"])
    on_disk = []

    def typing(prompt):
        on_disk.append(read("unfinished-game-2.json")["picks"][:1])
        return next(lines)

    monkeypatch.setattr("builtins.input", typing)
    assert "is saved in" not in drunkard("play", "--seed", 0, "--orders-by", "me")
    assert on_disk == [[], [1]]
    assert [path.read_text(encoding="utf-8") for path in Path().iterdir()] == ["mine"]


@pytest.mark.parametrize("lines", [["quit"], ["orders", "quit"], ["orders me"]])
def test_quitting_never_loses_a_game(play, lines):
    left = play(lines, "--seed", 1, orders_by=None)
    command = shlex.split(left.splitlines()[-1].split("drunkard play ")[1])
    assert command[:2] == ["--resume", "unfinished-game.json"]
    resumed = play([], *command, orders_by=None)
    last_prompts = [re.findall("│.*│", printed)[-1] for printed in (left, resumed)]
    assert last_prompts[0] == last_prompts[1]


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
