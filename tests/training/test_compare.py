import csv
import json
from pathlib import Path

import numpy as np
import pytest

from drunkard_training import compare, evaluate
from drunkard_training.evaluation.statistics import Sample


def test_two_agents_are_compared_game_by_game():
    compared = compare("heuristic", lambda observation: 0, games=3000, rules={"players": 3})
    first, second = (evaluate(name, {"players": 3}, 3000) for name in ("heuristic", "low"))
    differences = Sample(lowest=-1).plus(first.outcomes.loser_share - second.outcomes.loser_share)
    assert compared.difference == pytest.approx(first.loser_rate - second.loser_rate)
    assert compared.interval == pytest.approx(differences.interval())
    assert (compared.verdict, compared.pair("lambda", "heuristic").verdict) == ("better", "worse")
    assert [row.result for row in compared.rows] == [first, second]
    assert "<td>heuristic</td>" in compared._repr_html_()


def test_among_many_equal_agents_none_is_called_better():
    class Lucky:
        view = "table"

        def __init__(self, number):
            self.bind = lambda rules: lambda seen: (seen.seeds // np.uint64(number) >> 20) % 2 * 2

    compared = compare(*map(Lucky, range(1, 80, 2)), games=300, rules={"ranks": 3})
    assert len(compared.pairs) == 40 * 39 // 2
    assert any(pair.interval[0] > 0 or pair.interval[1] < 0 for pair in compared.pairs)
    assert {pair.verdict for pair in compared.pairs} == {"inconclusive"}


def test_a_class_of_submissions_is_ranked_whatever_some_of_them_do(drunkard):
    submissions = {
        "=high.py": "print('hello')\npolicy = lambda observation: 8",
        "low.py": "class policy:\n    def act(self, observation, info):\n        return 0",
        "raises.py": "def policy(observation):\n    return observation[999]",
        "typo.py": "def policy(observation) return 0",
    }
    for name, code in submissions.items():
        Path(name).write_text(code)
    flags = "--games", 300, "--rule", "mode=first_out"
    printed = json.loads(drunkard("compare", "low.py", "=high.py", "random", *flags, "--json"))
    assert [(row["agent"], row["verdict"], row["against_next"]) for row in printed["agents"]] == [
        ("=high.py", "better", "better"),
        ("random", "inconclusive", "better"),
        ("low.py", "worse", None),
    ]
    table = drunkard("compare", "low.py", "=high.py", *flags, "--csv").splitlines()
    assert [row["agent"] for row in csv.DictReader(table)] == ["'=high.py", "low.py"]

    rows = compare(*submissions, "missing.py", games=30, keep_going=True).rows
    assert [row.agent for row in rows if row.result] == ["low.py", "=high.py"]
    errors = {row.agent: row.error for row in rows}
    assert "raises.py, line 2: IndexError" in errors["raises.py"]
    assert "typo.py, line 1: SyntaxError" in errors["typo.py"]
    assert "no file missing.py" in errors["missing.py"]
    assert "2 of 4 agents failed" in drunkard("compare", *submissions, *flags, fails=True)
    with pytest.raises(ValueError, match="IndexError"):
        compare("low", "raises.py")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["low"] * 201, "from 1 to 200, not 201"), (["low", "high", "--games", "0"], "games must be")],
)
def test_what_is_wrong_for_all_is_one_error(drunkard, arguments, message):
    assert message in drunkard("compare", *arguments, fails=True)
