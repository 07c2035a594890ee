import functools

import numpy as np
import pytest

from drunkard_agents import make_agent
from drunkard_agents.fits import fit_for, fit_name
from drunkard_agents.strategies.rollouts import rollout_settings
from drunkard_agents.strategies.search import Search, checked_by_rollouts
from drunkard_agents.strategies.simple import High
from drunkard_env import Game, Rules
from drunkard_training import evaluate
from drunkard_training.benchmark.plan import rule_sets_of
from drunkard_training.config.benchmark import BenchmarkConfig
from tests.games import ACE, KING, MODES, NINE, QUEEN, SEVEN, SIX, TEN, rules_of

RULE_SETS = rule_sets_of(BenchmarkConfig(variants=["tie", "reorder", "deck", "house"]))


@functools.cache
def loser_rate(name, rules, games):
    return evaluate(make_agent(name), rules, games, threads=1).loser_rate


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("name", "picks"),
    [("high", [KING, KING]), ("low", [SEVEN, SEVEN])]
    + [
        (name, [SEVEN, KING])
        for name in ("heuristic", "counter", "ppo", "tracker", "search", "clairvoyant")
    ],
)
def test_tie_picks_by_mode(name, picks):
    hands = [[NINE, KING, SEVEN, SIX, ACE], [NINE, TEN, TEN, SIX, QUEEN]]
    assert [Game(rules_of(mode=mode), 0, hands).ask(make_agent(name)) for mode in MODES] == picks


def test_the_counter_plays_ties_by_the_mode_where_whole_decks_are_ordered_too():
    rules = Rules(reorder="deck", mode="first_out")
    assert loser_rate("counter", rules, 300) < 0.15


def test_random_is_uniform_over_cards_and_not_over_ranks():
    game = Game(rules_of("deck"), 0, [[SIX, SIX, SIX, ACE], [TEN]])
    assert np.mean([game.ask(make_agent("random")) == ACE for _ in range(2000)]) == pytest.approx(
        0.25, abs=0.03
    )


def test_the_tracker_beats_the_counter_where_the_opponent_has_yet_to_win_the_cards():
    rules = rules_of("reorder")
    assert loser_rate("tracker", rules, 1000) < loser_rate("counter", rules, 1000) - 0.03


class SearchFromHigh(Search):
    """Its usual pick is the highest card, which is far worse than random play."""

    def __init__(self, doubt):
        self.doubt = doubt

    def bind(self, rules):
        settings = rollout_settings(rules, budget=2000.0)
        return checked_by_rollouts(High().bind(rules), settings, self.doubt)


def test_rollouts_mend_bad_picks_unless_they_are_doubted():
    """The edge of search over the tracker takes thousands of games to show. This one does not."""
    assert evaluate(SearchFromHigh(doubt=1.5), Rules(), 48).loser_rate < 0.35
    assert evaluate(SearchFromHigh(doubt=1e9), Rules(), 48).loser_rate > 0.6


def test_search_leaves_long_orders_to_the_tracker():
    agent = make_agent("search", budget=2000)
    offers_where_it_differs = set()
    for seed in range(6):
        game = Game(rules_of("reorder"), seed)
        while not game.over:
            pick = game.ask("tracker")
            if game.to_move == 0 and game.ask(agent) != pick:
                offers_where_it_differs.add(len(game.offer))
            game.choose(pick)
    assert offers_where_it_differs == {2}


def test_seeing_all_cards_pays():
    rules = rules_of("reorder", mode="first_out")
    honest, cheat = (
        evaluate(make_agent(name, budget=1000), rules, 240) for name in ("search", "clairvoyant")
    )
    assert cheat.interval[1] < honest.interval[0]


def beats_random_play(name, rules):
    """In so many games that the edge on file would be six standard errors, it shows three."""
    fair = 1 / rules.players
    edge = fair - fit_for(rules)["loser_rate"]
    return loser_rate(name, rules, int(36 * fair * (1 - fair) / edge**2)) < fair - edge / 2


# Two edges take millions of games to show. docs/agents.md gives them.
WITH_AN_EDGE = [r for r in RULE_SETS if fit_for(r)["loser_rate"] < 1 / r.players - 0.01]


@pytest.mark.parametrize("rules", WITH_AN_EDGE, ids=fit_name)
def test_the_counter_beats_random_play_and_that_check_fails_for_random_play(rules):
    assert beats_random_play("counter", rules)
    assert not beats_random_play("random", rules)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_ladder_holds_over_all_rule_sets_of_a_size(players):
    heuristic, ppo, counter = (
        np.mean([loser_rate(name, rules, 240) for rules in RULE_SETS if rules.players == players])
        for name in ("heuristic", "ppo", "counter")
    )
    assert heuristic < 1 / players - 0.03
    assert max(ppo, counter) < heuristic - 0.015
    assert ppo < counter + 0.015


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("countr", {}, "Did you mean 'counter'"),
        ("search", {"budget": 0}, "budget must be"),
        ("counter", {"budget": 5}, "no option 'budget': it has none"),
        ("search", {"sample": True}, "no option 'sample': it has only budget"),
    ],
)
def test_bad_names_and_options(name, options, message):
    with pytest.raises(ValueError, match=message):
        make_agent(name, **options)


@pytest.mark.parametrize("name", ["heuristic", "counter", "ppo", "tracker", "search"])
def test_an_agent_refuses_a_view_that_is_not_its_own(name):
    class Delegate:
        view = "table"
        bind = make_agent(name).bind

    with pytest.raises(ValueError, match=f"takes the {make_agent(name).view} view"):
        Game(seed=0).ask(Delegate())
