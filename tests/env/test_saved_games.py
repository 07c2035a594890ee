import json
from pathlib import Path

import numpy as np
import pytest

from drunkard_env import Game, Rules

STORED = Path(__file__).parents[1] / "stored"
PLAYTHROUGHS = json.loads((STORED / "playthroughs.json").read_text(encoding="utf-8"))

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(
    "recorded", PLAYTHROUGHS, ids=lambda recorded: str(recorded["game"]["seed"])
)
def test_recorded_playthroughs_still_play_the_same(recorded, tmp_path):
    """A difference here changes seeded games or observations, which takes a new env version."""
    path = tmp_path / "game.json"
    path.write_text(json.dumps(recorded["game"]))
    game = Game.load(path)
    assert (game.over, game.losers, game.tricks) == (True, recorded["losers"], recorded["tricks"])
    picks = recorded["game"]["picks"]
    path.write_text(json.dumps(recorded["game"] | {"picks": picks[: len(picks) // 2]}))
    assert Game.load(path).observe(0) == pytest.approx(np.array(recorded["halfway"]), abs=1e-4)


@pytest.mark.parametrize("hands", [None, [["K♠", 2, 3], [0, "10h", 8]]])
def test_a_game_is_saved_and_loaded_where_it_stands(hands, tmp_path):
    game = Game(Rules(reorder="deck"), hands=hands)
    game.choose(game.offer[-1])
    game.save(tmp_path / "game.json")
    loaded, copied = Game.load(tmp_path / "game.json"), game.copy()
    for each in (game, loaded, copied):
        while not each.over:
            each.choose(each.offer[0])
    assert repr(game) == repr(loaded) == repr(copied)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads(encoding, tmp_path):
    text = '{"format_version": 1,\r\n"rules": {}, "hands": [["A♠"], ["k♥"]], "picks": []}'
    (tmp_path / "game.json").write_bytes(text.encode(encoding))
    assert Game.load(tmp_path / "game.json").losers == [0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no format_version"),
        ('{"format_version": 2}', "format_version 2"),
        ('{"format_version": 1, "rules": {}, "picks": []}', "not a saved game"),
        ('{"format_version": 1, "rules": {"players": 7}, "seed": 0, "picks": []}', "not 7"),
        ('{"format_version": 1, "rules": {}, "seed": 0, "picks": [99]}', "pick 1: rank 99"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(text, message, tmp_path):
    (tmp_path / "game.json").write_text(text)
    with pytest.raises(ValueError, match=f"game.json.*{message}"):
        Game.load(tmp_path / "game.json")


@pytest.mark.parametrize(
    ("file", "seat", "names"),
    [
        ("0.3-seat-1.json", 1, ("low", "Seat 1")),
        ("0.4-names.json", 2, ("Анна", "low", "ben/agent.py")),
    ],
)
def test_a_stored_game_knows_whose_it_is(file, seat, names, tmp_path):
    Game.load(STORED / "games" / file).save(tmp_path / "again.json")
    game = Game.load(tmp_path / "again.json")
    assert (game.over, game.seat, game.names) == (True, seat, names)


def test_a_name_is_printable_text():
    game = Game()
    game.names = ["\x1b[2Ja\nb\udc80", " "]
    assert game.names == ("[2Ja b", None)
    for names in ("ab", ["a"], ["a", 1]):
        with pytest.raises(ValueError, match="for each seat"):
            game.names = names
