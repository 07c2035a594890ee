import csv
import re
import shutil
from pathlib import Path

import pytest

from drunkard_training.benchmark import cells
from drunkard_training.report.findings import answer
from drunkard_training.report.results import Results
from tests.training.runs import ROOT, read, settings

CONFIG = """
agents:
  - high
  - low
  - heuristic
  - ppo
  - counter
  - {agent: search, budget: 200}
  - {agent: clairvoyant, budget: 200}
  - {agent: "lazy_agent:Lazy", name: <script>alert(1)</script>}
  - {agent: low, name: "=1+1"}
  - {agent: high, name: "$\\\\bad{$ | *x* _y_"}
players: [2]
variants: [classic, reorder, house]
modes: last_with_cards
games: 6000
planner_games: 24
round_robin_share: 0.01
exact: {ranks: 2, suits: 4}
exact_factor: 1
deal_games: 2000
"""
LAZY = """
class Lazy:
    view = "table"
    def bind(self, rules):
        return lambda decisions: decisions.offers.argmax(axis=1)
"""
SMALL = settings(
    agents="[low]", players=2, variants="house", games=100, exact="null", deal_games=100
)


def test_a_whole_benchmark(drunkard):
    Path("mine.yaml").write_text(CONFIG)
    Path("lazy_agent.py").write_text(LAZY)
    printed = drunkard("benchmark", "--config", "mine.yaml", "--out", "out")
    assert printed.startswith("Yes, once the game has decisions.")
    assert ", both obvious orders do worse than random" in printed

    results = Results(read("out/results.json"))
    house = results.headline[0]
    assert {cell["verdict"] for cell in results.played() if cell["control"]} == {"inconclusive"}
    assert len({cell["seed"] for cell in results.played(house)}) == 1
    assert [rules.variant for rules in results.full_tables if rules.tie_break == "face_up"] == [
        "classic",
        "reorder",
    ]
    assert {cell["not_played"] for cell in results.cells if "not_played" in cell} == {
        "no pretrained policy fits",
        "it plays only two-player house and reorder",
    }
    steps = [step for step in results.steps if step["rules"] == house]
    assert [step["agent"] for step in steps[:5]] == [
        "heuristic",
        "ppo",
        "counter",
        "search",
        "clairvoyant (cheats)",
    ]
    rates = [results.cell(house, agent)["loser_rate"] for agent in ("heuristic", "random")]
    assert (steps[0]["difference"], steps[0]["verdict"]) == (
        pytest.approx(rates[0] - rates[1]),
        "better",
    )
    assert steps[5]["agent"].startswith("<script>")
    assert not any("cheats" in pair["agent"] + pair["against"] for pair in results.pairs)

    html, markdown = (
        Path("out", name).read_text(encoding="utf-8") for name in ("report.html", "report.md")
    )
    assert "<script" not in html + markdown
    assert "&lt;script&gt;" in html
    assert r"\| \*x\* \_y\_" in markdown
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    pictures = re.findall(r"\]\((pictures/.*)\)", markdown)
    assert len(pictures) == 6
    assert all(Path("out", picture).exists() for picture in pictures)
    with Path("out/results.csv").open(encoding="utf-8") as table:
        assert "'=1+1" in {row["agent"] for row in csv.DictReader(table)}

    drunkard("benchmark", "--redraw", "out/results.json", "--out", "again")
    assert Path("again/report.html").read_text(encoding="utf-8") == html


def test_an_interrupted_benchmark_keeps_its_finished_cells(drunkard, monkeypatch):
    played, play = [], cells.play_cell

    def play_cell(*arguments):
        played.append(arguments)
        if len(played) == 3:
            raise KeyboardInterrupt
        return play(*arguments)

    monkeypatch.setattr(cells, "play_cell", play_cell)
    assert "goes on" in drunkard("benchmark", "--workers", 1, *SMALL, fails=True)
    drunkard("benchmark", "--workers", 1, *SMALL)
    assert len(played) == len(read("reports/benchmark/results.json")["cells"]) + 1


def test_a_failing_agent_costs_only_its_own_cells(drunkard):
    Path("broken_agent.py").write_text(LAZY.replace("decisions.offers.argmax(axis=1)", "1 / 0"))
    error = drunkard(
        "benchmark", *SMALL, *settings(agents="[low, 'broken_agent:Lazy']"), fails=True
    )
    assert "ZeroDivisionError" in error
    results = Results(read("reports/benchmark/results.json"))
    assert {cell["agent"] for cell in results.played()} == {"random", "low"}


def test_the_answer_follows_the_results():
    document = read(ROOT / "tests" / "stored" / "results.json")
    assert answer(Results(document))[0].startswith("Yes")
    for cell in document["cells"]:
        cell["verdict"] = "better" if cell["control"] else "inconclusive"
    no, warning, orders = answer(Results(document))
    assert (no[:3], warning[:8]) == ("No:", "Warning:")
    assert "it was not shown" in orders


def test_results_of_format_1_are_drawn_and_never_overwritten(drunkard):
    shutil.copy(ROOT / "tests" / "stored" / "results.json", ".")
    assert drunkard("benchmark", "--redraw", "results.json").startswith("Yes")
    assert "another --out" in drunkard("benchmark", "--out", ".", *SMALL, fails=True)
    Path("results.json").write_text('{"format_version": 1}')
    assert "not the results of a benchmark" in drunkard("benchmark", "--redraw", ".", fails=True)
