"""Ranks, and the note that two agents made the same picks."""

import pytest

from drunkard_env import Rules, observation_layout
from drunkard_training import compare
from drunkard_training.evaluation.ranking import ranks_of

OFFER = observation_layout(Rules())["offer"].slice


def lowest_on_offer(observation):
    return int((observation[OFFER] > 0).argmax())


def test_equal_results_share_a_rank_and_a_cheat_has_none():
    def peeks(observation):
        return 0

    peeks.view = "open"
    compared = compare({"a": peeks, "b": "high", "c": "low", "d": "low"}, games=50)
    assert {row.agent: row.rank for row in compared.rows} == {"a": None, "b": 3, "c": 1, "d": 1}
    assert [record["rank"] for record in compared.records()] == [None, 1, 1, 3]
    assert compared.pair("a", "b") == compared.pair("a (cheats)", "b")
    assert compared.pair("a", "b").verdict == "better"
    assert "–  a (cheats)" in repr(compared)


def test_rounding_errors_split_no_rank():
    assert ranks_of({"a": 0.1 + 0.2, "b": 0.3, "c": 0.3000001}) == {"a": 1, "b": 1, "c": 3}


@pytest.mark.parametrize("opponent", [None, "heuristic"])
def test_a_wish_counts_as_the_rank_that_was_picked(opponent):
    agents = {"low": "low", "zero": lambda _: 0, "exact": lowest_on_offer, "one": lambda _: 2}
    compared = compare(agents, games=30, opponent=opponent)
    assert compared.same_picks() == [["low", "zero", "exact"]]
    assert repr(compared).endswith("low, zero and exact made the same picks in every game.")


def test_one_other_pick_is_noticed_even_if_every_game_ends_alike():
    """The agent makes another pick only in the last one of all, which decides nothing."""
    picks = []

    def counted(observation):
        picks.append(0)
        return 0

    def differs_at_last(observation):
        picks.pop()
        return 0 if picks else 8

    compared = compare(counted, differs_at_last, games=1200)
    first, second = (row.result.outcomes for row in compared.rows)
    assert first.loser_share.tolist() == second.loser_share.tolist()
    assert first.tricks.tolist() == second.tricks.tolist()
    assert compared.same_picks() == []


def test_nothing_is_said_where_nobody_picks():
    assert compare("low", "high", games=5, rules={"variant": "classic"}).same_picks() == []
