import csv
import re
from pathlib import Path

import pytest

from drunkard_env import Rules
from drunkard_env.files import write_json
from drunkard_training import store
from drunkard_training.benchmark import experiments
from drunkard_training.benchmark.report import writing
from drunkard_training.benchmark.report.findings import Findings
from tests.training.runs import read, settings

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
games: 500
main_factor: 12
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
    assert printed.startswith("Yes, a strategy can beat random play. In the two-player game")
    assert "Your agent <script>alert(1)</script> lost 1" in printed

    results = Findings(read("out/results.json"))
    house = results.main[0]
    assert {cell["verdict"] for cell in results.played() if cell["control"]} == {"inconclusive"}
    assert len({cell["seed"] for cell in results.played(house)}) == 1
    assert [rules.variant for rules in results.rule_sets if rules.tie_break == "face_up"] == [
        "classic",
        "reorder",
    ]
    assert {cell["not_played"] for cell in results.cells if "not_played" in cell} == {
        "it plays only the main rule sets",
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
    assert results.ranks(house)["low"] == results.ranks(house)["=1+1"]
    places = {place["agent"]: place for place in results.standings}
    against_others = [
        pair["loser_rate"] if pair["agent"] == "ppo" else 1 - pair["loser_rate"]
        for pair in results.pairs
        if "ppo" in (pair["agent"], pair["against"])
    ]
    assert places["ppo"]["loser_rate"] == pytest.approx(sum(against_others) / (len(places) - 1))

    html, markdown = (
        Path("out", name).read_text(encoding="utf-8") for name in ("report.html", "report.md")
    )
    assert "<script" not in html + markdown
    assert "&lt;script&gt;" in html
    assert r"\| \*x\* \_y\_" in markdown
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    pictures = re.findall(r"\]\((pictures/.*)\)", markdown)
    assert len(pictures) == 5
    assert "| possible ranks |" in markdown
    assert "Learning curves: no agent came from a run folder" in markdown
    assert ", both obvious orders do worse than random" in markdown
    assert all(Path("out", picture).exists() for picture in pictures)
    with Path("out/results.csv").open(encoding="utf-8") as table:
        assert "'=1+1" in {row["agent"] for row in csv.DictReader(table)}

    drunkard("benchmark", "--redraw", "out/results.json", "--out", "again")
    assert Path("again/report.html").read_text(encoding="utf-8") == html


def test_an_interrupted_benchmark_goes_on_from_its_finished_cells(drunkard, monkeypatch, caplog):
    def write_two_and_stop(path, document):
        if len(list(path.parent.iterdir())) == 2:
            raise KeyboardInterrupt
        write_json(path, document)

    with monkeypatch.context() as patched:
        patched.setattr(store, "write_json", write_two_and_stop)
        assert "goes on" in drunkard("benchmark", "--workers", 1, *SMALL, fails=True)
    drunkard("benchmark", *SMALL)
    assert "Reusing 2 of" in caplog.text
    drunkard("benchmark", "--out", "at_one_go", *SMALL)
    assert read("reports/benchmark/results.json") == read("at_one_go/results.json")


def test_failing_agents_get_a_row_with_the_cause_and_the_others_finish(drunkard):
    Path("broken_agent.py").write_text(LAZY.replace("decisions.offers.argmax(axis=1)", "1 / 0"))
    Path("unreadable_agent.py").write_text("def policy(:")
    agents = settings(agents="[low, 'broken_agent:Lazy', unreadable_agent.py]")
    assert "SyntaxError" in drunkard("benchmark", *SMALL, *agents, fails=True)
    results = Findings(read("reports/benchmark/results.json"))
    assert {cell["agent"] for cell in results.played()} == {"random", "low"}
    opening = Path("reports/benchmark/report.md").read_text(encoding="utf-8").partition("##")[0]
    assert re.search(r"Lazy failed in .*agent.py, line 5: ZeroDivisionError", opening)
    assert re.search(r"unreadable_agent.py failed in .*line 1: SyntaxError", opening)
    assert opening.count("(yours) | – | – | failed |") == 2
    assert "'low'" in drunkard("benchmark", *settings(agents="lwo"), fails=True)


def test_a_users_agent_is_played_anew_since_its_data_may_have_changed(drunkard):
    Path("mine.py").write_text(
        "import pathlib\ndef policy(_): return RANK\nRANK = int(pathlib.Path('rank').read_text())"
    )
    for rank, verdict in (("0", "better"), ("8", "worse")):
        Path("rank").write_text(rank)
        printed = drunkard("benchmark", *settings(agents="mine.py", rules="[{}]", games=100))
        assert f"%, {verdict} than random play." in printed


def test_more_games_lengthens_one_result_on_the_same_deals(drunkard):
    options = settings(agents="[low, high]", rules="[{}, {mode: first_out}]", round_robin="null")
    options += settings(main_factor=1)
    more = settings(games=50, more_games="[{agent: low, games: 300, rules: {mode: first_out}}]")
    drunkard("benchmark", "--out", "some", *options, *more)
    drunkard("benchmark", "--out", "all", *options, *settings(games=300))
    some, every = (Findings(read(f"{out}/results.json")) for out in ("some", "all"))
    assert sorted(cell["games"] for cell in some.cells) == [50] * 5 + [300]
    longer, usual = (results.cell(Rules(mode="first_out"), "low") for results in (some, every))
    assert longer["loser_rate"] == usual["loser_rate"]


def test_a_class_is_ranked_on_a_small_deck_alone(drunkard, monkeypatch):
    for module in (experiments, writing):
        monkeypatch.setattr(module, "MOST_AGENTS_IN_FULL", 8)
    Path("students.py").write_text(f"{LAZY}\n" + "".join(f"s{n} = Lazy\n" for n in range(9)))
    agents = ["low", *(f"students:s{number}" for number in range(9))]
    options = settings(agents=agents, rules="{ranks: 3, suits: 2}", games=20)
    assert "Of your 9 agents" in drunkard("benchmark", "--out", "out", *options)
    results = Findings(read("out/results.json"))
    assert results.rule_sets == [results.small_game] == [Rules(ranks=3, suits=2)]
    assert {cell["games"] for cell in results.cells} == {20 * results.config["main_factor"]}
    assert (len(results.pairs), len(results.own_pairs)) == (1, 8 + 7)
    assert all(pair["difference"] >= 0 for pair in results.own_pairs)
    report = Path("out/report.md").read_text(encoding="utf-8")
    assert report.count("(yours)") == 9
    assert report.count("| the same picks in every game |") == 8 + 7
    assert "Your agents in the round robin: it takes 8 at most" in report
    assert "first_out" not in report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": [f"{n}.py" for n in range(251)]}, "takes 250 agents at most, not 251"),
        ({"rules": "{ranks: 4}", "players": 3}, "either rules or players"),
        ({"rules": "{ranks: 5, players: 3}"}, "20 cards"),
        ({"agents": "nobody/*.py"}, "no file matches"),
        ({"more_games": "[{agent: lwo, games: 9}]"}, "'lwo', which is not among the agents"),
        ({"more_games": "[{agent: low, games: 9, rules: {ranks: 5}}]"}, "does not play"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_at_once(drunkard, options, message):
    assert message in drunkard("benchmark", *settings(**options), fails=True)
    assert not Path("reports").exists()
