import numpy as np
import pytest

from drunkard_agents import make_agent
from drunkard_agents.strategies.values import table_name
from drunkard_env import Game
from drunkard_training import evaluate
from drunkard_training.benchmark.plan import tables_of
from drunkard_training.settings.benchmark import BenchmarkConfig
from tests.games import ACE, KING, MODES, NINE, QUEEN, SEVEN, SIX, TEN, rules_of


@pytest.mark.parametrize(
    ("name", "picks"),
    [("high", [KING, KING]), ("low", [SEVEN, SEVEN])]
    + [(name, [SEVEN, KING]) for name in ("heuristic", "counter", "ppo", "search", "clairvoyant")],
)
def test_tie_picks_by_mode(name, picks):
    hands = [[NINE, KING, SEVEN, SIX, ACE], [NINE, TEN, TEN, SIX, QUEEN]]
    assert [Game(rules_of(mode=mode), 0, hands).ask(make_agent(name)) for mode in MODES] == picks


def test_random_is_uniform_over_cards_and_not_over_ranks():
    game = Game(rules_of("deck"), 0, [[SIX, SIX, SIX, ACE], [TEN]])
    assert np.mean([game.ask(make_agent("random")) == ACE for _ in range(2000)]) == pytest.approx(
        0.25, abs=0.03
    )


@pytest.mark.parametrize(
    ("variant", "mode", "counter", "search"),
    [
        ("house", "last_with_cards", 0.10, 0.11),
        ("house", "first_out", 0.08, 0.08),
        ("reorder", "last_with_cards", 0.35, 0.27),
        ("reorder", "first_out", 0.29, 0.18),
    ],
)
def test_the_strong_agents_are_strong(variant, mode, counter, search):
    """Loose bounds for few games and a small budget. docs/results.md has the figures."""
    rules = rules_of(variant, mode=mode)
    assert evaluate(make_agent("counter"), rules, 6000).loser_rate < counter
    assert evaluate(make_agent("search", budget=2000), rules, 240).loser_rate < search


def test_seeing_all_cards_pays():
    rules = rules_of("reorder", mode="first_out")
    honest, cheat = (
        evaluate(make_agent(name, budget=1000), rules, 240) for name in ("search", "clairvoyant")
    )
    assert cheat.interval[1] < honest.interval[0]


@pytest.mark.parametrize(
    "rules",
    tables_of(BenchmarkConfig(variants=["tie", "reorder", "deck", "house"])),
    ids=table_name,
)
def test_the_ladder_holds_at_every_table(rules):
    heuristic, counter = (
        evaluate(make_agent(name), rules, 3000) for name in ("heuristic", "counter")
    )
    assert heuristic.interval[0] < 1 / rules.players
    assert counter.loser_rate < heuristic.interval[1]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("countr", {}, "Did you mean 'counter'"),
        ("search", {"budget": 0}, "budget must be"),
        ("counter", {"budget": 5}, "no option 'budget'"),
    ],
)
def test_bad_names_and_options(name, options, message):
    with pytest.raises(ValueError, match=message):
        make_agent(name, **options)


@pytest.mark.parametrize("name", ["heuristic", "counter", "ppo", "search"])
def test_an_agent_refuses_a_view_that_is_not_its_own(name):
    class Delegate:
        view = "table"
        bind = make_agent(name).bind

    with pytest.raises(ValueError, match="takes the memory view"):
        Game(seed=0).ask(Delegate())
