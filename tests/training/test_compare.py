import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from drunkard_agents import make_agent
from drunkard_agents.trained.files import policy_bytes
from drunkard_env import Rules
from drunkard_training import compare, evaluate
from drunkard_training.evaluation.statistics import Sample

POLICY = Path(__file__).parents[1] / "stored" / "policies" / "plain-1.npz"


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


def test_the_first_two_have_no_verdict_if_one_failed():
    for agents in (["missing.zip", "high", "low"], ["high", "missing.zip"], ["low"]):
        compared = compare(*agents, games=20, keep_going=True)
        with pytest.raises(ValueError, match="no verdict"):
            compared.verdict  # noqa: B018


def test_equal_agents_differ_by_nothing_and_the_rules_cannot_be_edited():
    compared = compare("low", lambda observation: 0, games=20)
    assert "0.00 inconclusive" in repr(compared)
    assert "-0.0" not in repr(compared) + compared.to_csv()
    compared.to_dict()["rules"]["players"] = 4
    assert compared.rules.players == 2


def test_a_policy_plays_its_own_rules_unless_others_disagree(drunkard):
    network = dataclasses.replace(make_agent(POLICY), rules=Rules(mode="first_out"))
    Path("mine.npz").write_bytes(policy_bytes(network))
    printed = json.loads(drunkard("compare", "high", "mine.npz", "--games", 200, "--json"))
    assert printed["rules"]["mode"] == "first_out"
    assert printed["pairs"][0]["difference"] == compare("high", network, games=200).difference
    usual, odd = compare(network, POLICY, games=9, keep_going=True).rows
    assert usual.result == evaluate(POLICY, games=9)
    assert "made for other rules" in odd.error


def test_no_row_meets_an_opponent_that_another_has_changed():
    picks = []
    tiring = lambda seen: 8 * (picks.append(0) or len(picks) > 200)  # noqa: E731
    first, second = compare("low", "low", games=20, opponent=tiring).rows
    assert first.result == second.result == evaluate("low", games=20, opponent=tiring)
    assert first.result != evaluate("low", games=20, opponent=tiring)


def test_a_dict_names_the_rows_and_a_table_stays_an_agent():
    compared = compare({"mine": "low", "theirs": "high"}, "low", games=200)
    assert compared.agents == ("mine", "theirs", "low")
    assert compared.pair("mine", "theirs").verdict == "better"
    with pytest.raises(ValueError, match=r"the number of agents .* not 1"):
        compare({0: 0, 1: 2})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["low"] * 201, "from 1 to 200, not 201"), (["low", "high", "--games", "0"], "games must be")],
)
def test_what_is_wrong_for_all_is_one_error(drunkard, arguments, message):
    assert message in drunkard("compare", *arguments, fails=True)
