"""`drunkard mark`, as a teacher and a student use it."""

import csv
import json
import runpy
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from drunkard_env import Game
from drunkard_env.policies import AgentError
from drunkard_training import compare, evaluate, output_folder
from drunkard_training.cli.app import main
from tests.training.runs import ROOT

GAMES = 40
COMMAND = [sys.executable, "-c", "from drunkard_training.cli.app import main; main()"]
POLICY = ROOT / "tests" / "stored" / "policies" / "plain-1.npz"
LOW = "def policy(observation):\n    return 0\n"
HIGH = "def policy(observation):\n    return 8\n"
# It fails only once its mark is made, and so in a pair.
FRAGILE = """
import os
if os.path.exists("marked"):
    raise RuntimeError("not again")
open("marked", "w").close()
policy = lambda observation: 4
"""
# Windows allows neither < nor > in a name.
ODD_NAME = "=1+1 &amp; 'Иван'" if sys.platform == "win32" else "=1+1 &amp; <img src=x> 'Иван'"
TITLE = "Homework <b>3</b>"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig") as table:
        return {row["agent"].removeprefix("'"): row for row in csv.DictReader(table)}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The output folder of a class with every kind of entry."""
    folder = tmp_path_factory.mktemp("marking") / "class"
    write(folder / "anna" / "hw3" / "Agent.py", LOW)
    write(folder / "ben.py", LOW)
    write(folder / ODD_NAME / "agent.py", HIGH)
    write(folder / "cheat" / "agent.py", f"{LOW}policy.view = 'open'")
    write(folder / "crash" / "agent.py", "def policy(seen):\n    raise ValueError('<b>no</b>')")
    write(folder / "fragile" / "agent.py", FRAGILE)
    write(folder / "notebook" / "agent.ipynb", "{}")
    write(folder / "twice" / "agent.py", LOW)
    write(folder / "twice" / "old" / "agent.py", LOW)
    write(folder / ".DS_Store", "")
    (folder / "empty").mkdir()
    shutil.copy(POLICY, folder / "model.npz")
    with zipfile.ZipFile(folder / "packed.zip", "w") as archive:
        archive.writestr("agent.py", LOW)
    out = folder.parent / "out"
    flags = f"--games {GAMES} --seed 7 --round-robin --pair-games 10 --workers 1".split()
    with pytest.raises(SystemExit, match="6 of 11 entries failed"):
        main(["mark", str(folder), "--out", str(out), "--title", TITLE, *flags])
    return out


def test_every_entry_gets_a_mark_or_the_cause(marked):
    rows = rows_of(marked / "marks.csv")
    assert list(rows["anna"]) == list(compare("low", "high", games=2).records()[0])
    for name, same in {
        "anna": "low",
        "ben.py": "low",
        ODD_NAME: "high",
        "model.npz": POLICY,
    }.items():
        assert float(rows[name]["loser_rate"]) == evaluate(same, games=GAMES, seed=7).loser_rate
    causes = {
        "crash": "line 2: ValueError",
        "notebook": "is a notebook",
        "twice": "2 files called agent.py",
        "empty": "no agent.py and no model",
        "packed.zip": "never unpacked",
    }
    assert {name for name, row in rows.items() if row["error"]} == set(causes)
    assert all(cause in rows[name]["error"] for name, cause in causes.items())
    assert len(rows) == 11
    assert rows["anna"]["rank"] == rows["ben.py"]["rank"] != ""
    assert rows["ben.py"]["same_picks_as"] == "anna"
    assert (rows["cheat"]["rank"], rows["cheat"]["cheats"]) == ("", "True")
    assert len(list((marked / "cells").iterdir())) == 1  # Only the model's row lasts.


def test_the_standings_leave_out_the_one_at_fault_and_not_its_rivals(marked):
    rows = rows_of(marked / "standings.csv")
    assert len(rows) == 11
    assert {name for name, row in rows.items() if row["rank"]} == {
        *("anna", "ben.py", "model.npz", ODD_NAME)
    }
    assert "the agent fragile failed" in rows["fragile"]["error"]
    assert "cheats" in rows["cheat"]["error"]
    assert rows["anna"] | {"agent": "ben.py"} == rows["ben.py"]
    assert (rows[ODD_NAME]["rank"], rows[ODD_NAME]["games"]) == ("4", "30")


def test_each_pairs_game_is_saved_with_both_names(marked):
    games = [Game.load(path) for path in (marked / "games").glob("*_vs_*.json")]
    assert len({frozenset(game.names) for game in games}) == len(games) == 6
    (path,) = (marked / "games").glob("*-anna_vs_1-*.json")
    saved = Game.load(path)
    assert saved.names == ("anna", ODD_NAME)
    hands = json.loads(path.read_text(encoding="utf-8"))["hands"]
    game = Game(hands=hands)
    while not game.over:
        game.choose(max(game.offer) if game.to_move == 1 else min(game.offer))
    assert (saved.over, saved.tricks, saved.losers) == (True, game.tricks, game.losers)


def test_the_page_shows_names_as_text_on_any_screen(marked, tab):
    tab.goto((marked / "marks.html").as_uri())
    assert tab.title() == tab.inner_text("h1") == TITLE
    assert tab.locator("img, b").count() == 0
    assert "seed" not in tab.inner_text("body").lower().replace(str(marked.parent).lower(), "")
    for table in ("marks", "standings"):
        names = tab.locator(f"#{table} tbody bdi").all_inner_texts()
        assert names == list(rows_of(marked / f"{table}.csv"))
    anna = rows_of(marked / "standings.csv")["anna"]
    shown = tab.locator("#standings tr", has_text="anna").inner_text()
    assert f"{float(anna['loser_rate']):.1%}" in shown
    cells = tab.locator("#grid tr", has_text="anna").locator("td").all_inner_texts()
    assert sum(int(cell) for cell in cells if cell) / 300 == pytest.approx(
        float(anna["loser_rate"])
    )
    tab.locator("summary", has_text="Traceback").first.click()
    assert "raise ValueError('<b>no</b>')" in tab.locator("pre").first.inner_text()
    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("link", name="Watch the game").click()
    tab.wait_for_url("**/*_crash.html")
    assert tab.get_by_text("crash").count() > 0


ONE_AT_A_TIME = """
from drunkard_env import Rules, observation_layout
OFFER = observation_layout(Rules())["offer"].slice
def policy(observation):
    return 0 // int((observation[OFFER] > 0).sum() < 7)
"""
BATCH = """
class policy:
    view = "table"
    def bind(self, rules):
        return lambda seen: [0 // int((offer > 0).sum() < 7) for offer in seen.offers]
"""


@pytest.mark.parametrize("code", [ONE_AT_A_TIME, BATCH], ids=["function", "batch agent"])
def test_a_student_gets_the_traceback_and_the_game_of_a_rare_crash(drunkard, capsys, code):
    write("mine/agent.py", code)
    write("mine/train.py", "raise SystemExit")
    with pytest.raises(SystemExit, match="1 of 1 entries failed"):
        main(["mark", "mine", "--games", "500"])
    printed = capsys.readouterr().out
    assert "marked as one submission" in printed
    assert "Traceback (most recent call last)" in printed
    assert "mine-marks/games/1-mine_crash.json" in printed
    game = Game.load("mine-marks/games/1-mine_crash.json")
    assert (game.names[game.to_move], len(set(game.offer)) >= 7) == ("mine", True)
    with pytest.raises(AgentError, match="ZeroDivisionError"):
        game.ask(runpy.run_path("mine/agent.py")["policy"])


def test_the_opponent_and_the_rules_are_those_of_evaluate(drunkard):
    coin = "import random\npolicy = lambda observation: random.choice([0, 8])"
    write("class/anna/agent.py", coin)
    write("teacher/agent.py", coin)
    flags = ["--opponent", "teacher/agent.py", "--rule", "players=3", "--games", 12, "--seed", 3]
    drunkard("mark", "class", *flags)
    row = rows_of("class-marks/marks.csv")["anna"]
    alone = evaluate("class/anna/agent.py", {"players": 3}, 12, 3, "teacher/agent.py")
    assert (float(row["low"]), float(row["high"])) == alone.interval
    assert row["opponent"] == "teacher/agent.py"


@pytest.mark.skipif(sys.platform == "win32", reason="links need a special right there")
def test_a_link_to_itself_gets_a_row(drunkard):
    Path("class").mkdir()
    Path("class/loop").symlink_to("loop")
    assert "1 of 1 entries failed" in drunkard("mark", "class", fails=True)
    assert "broken link" in rows_of("class-marks/marks.csv")["loop"]["error"]


def test_a_locked_spreadsheet_is_an_error_that_loses_no_mark(drunkard, monkeypatch, caplog):
    write("class/anna.py", LOW)
    write_atomically = output_folder.write_atomically

    def write_all_but_spreadsheets(path, content):
        if path.suffix == ".csv":
            raise PermissionError
        write_atomically(path, content)

    with monkeypatch.context() as patched:
        patched.setattr(output_folder, "write_atomically", write_all_but_spreadsheets)
        error = drunkard("mark", "class", "--games", 2, fails=True)
    assert "marks.csv does not have the new marks" in error
    drunkard("mark", "class", "--games", 2)
    assert "Reusing 1 of 1 results" in caplog.text
    assert list(rows_of("class-marks/marks.csv")) == ["anna.py"]


def test_after_a_kill_it_plays_only_what_may_have_changed(drunkard, caplog):
    noted = "import os, sys\nopen('../../imports', 'a').write(os.path.basename(os.getcwd()))\n"
    shared = f"{noted}sys.path.append('../../common')\n"
    write("class/a/agent.py", noted + LOW)
    write("class/b/agent.py", f"{noted}from helper import policy")
    write("class/b/helper.py", LOW)
    write("class/c/agent.py", f"{shared}from outside import policy")
    write("common/outside.py", LOW)
    write("class/d/agent.py", f"{noted}exec(open('../../common/data.txt').read())")
    write("common/data.txt", LOW)
    write("class/z/agent.py", "import time\ntime.sleep(200)")
    subprocess.run([sys.executable, "-m", "compileall", "-q", "common"], check=True)
    command = ["mark", "class", "--games", str(GAMES), "--workers", "1"]
    with subprocess.Popen([*COMMAND, *command]) as run:
        while len(list(Path("class-marks/cells").glob("*.json"))) < 4:
            assert run.poll() is None
            time.sleep(0.05)
        run.kill()
    for file in ("class/b/helper.py", "common/outside.py", "common/data.txt", "class/z/agent.py"):
        write(file, f"{HIGH}# changed")
    drunkard(*command)
    assert Path("imports").read_text() == "abcd" + "bcd"
    assert "Reusing 1 of 5 results" in caplog.text
    assert caplog.text.strip().endswith(": a.")
    ranks = {name: row["rank"] for name, row in rows_of("class-marks/marks.csv").items()}
    assert ranks == {"a": "1", "b": "2", "c": "2", "d": "2", "z": "2"}


@pytest.mark.parametrize(
    ("entries", "flags", "message"),
    [
        (0, [], "is empty"),
        (251, [], "may have 250 entries, not 251"),
        (101, ["--round-robin"], "takes 100 entries, not 101"),
        (2, ["--round-robin", "--rule", "players=3"], "for 2 players"),
        (2, ["--round-robin", "--pair-games", 5], "must be even"),
        (2, ["--pair-games", 4], "add --round-robin"),
        (2, ["--games", 0], "--games must be"),
        (2, ["--timeout", 0], "--timeout must be"),
        (2, ["--opponent", "lwo"], "Did you mean 'low'"),
        (2, ["--opponent", "optimal"], "the opponent cannot play"),
        (2, ["--out", "class"], "must be another folder"),
    ],
)
def test_what_is_wrong_for_all_is_refused_before_any_entry_runs(drunkard, entries, flags, message):
    Path("class").mkdir()
    for number in range(entries):
        write(f"class/{number}.py", "open('../ran', 'w')")
    assert message in drunkard("mark", "class", *flags, fails=True)
    assert not Path("ran").exists()
    assert not Path("class-marks/marks.csv").exists()
