"""A round robin's standings, on simulated games whose true ranks are known."""

import itertools

import numpy as np
import pytest
from scipy import stats

from drunkard_training.evaluation.standings import standings
from drunkard_training.evaluation.statistics import Sample

ROUND_ROBINS = 300


def simulate(chance, weakness, deals, luck):
    """Each deal suits some agents, by `luck`, in all their pairs. So pairs are not independent."""
    suits = luck * chance.normal(size=(len(weakness), max(deals)))
    shares = {}
    for a, b in itertools.combinations(range(len(weakness)), 2):
        count = min(deals[a], deals[b])
        gap = weakness[a] - weakness[b] + suits[a, :count] - suits[b, :count]
        shares[a, b] = (chance.normal(size=(2, count)) < gap).mean(axis=0)
    return shares


def true_rates(weakness, luck):
    loses = stats.norm.cdf(np.subtract.outer(weakness, weakness) / np.sqrt(1 + 2 * luck**2))
    return (loses.sum(axis=1) - 0.5) / (len(weakness) - 1)


@pytest.mark.parametrize(
    ("weakness", "deals", "luck"),
    [
        pytest.param(np.arange(6) * 1e-6, [400] * 6, 2, id="all but equal"),
        pytest.param(np.arange(6) * 0.1, [50] * 6, 0, id="close"),
        pytest.param(np.arange(6) * 1.0, [3] * 6, 1, id="few deals"),
        pytest.param(np.arange(6) * 1e-6, [1000] * 4 + [100] * 2, 1, id="two are slow"),
    ],
)
def test_ranges_hold_the_true_rank_and_intervals_the_true_rate(weakness, deals, luck):
    chance = np.random.default_rng(0)
    rates = true_rates(weakness, luck)
    has_rank = np.zeros(len(weakness))
    has_rate = np.zeros(len(weakness))
    for _ in range(ROUND_ROBINS):
        for place in standings(simulate(chance, weakness, deals, luck)):
            has_rank[place.agent] += place.best_rank <= place.agent + 1 <= place.worst_rank
            has_rate[place.agent] += place.interval[0] <= rates[place.agent] <= place.interval[1]
            assert place.best_rank <= place.rank <= place.worst_rank
    assert has_rank.min() / ROUND_ROBINS >= 0.95
    assert has_rate.mean() / ROUND_ROBINS >= 0.935  # The simulation's own error is half a point.


def test_enough_games_settle_every_rank():
    weakness = np.arange(6) * 0.3
    places = standings(simulate(np.random.default_rng(0), weakness, [1000] * 6, 0.5))
    assert [(place.best_rank, place.worst_rank) for place in places] == [
        (rank, rank) for rank in range(1, 7)
    ]


def test_with_equal_pairs_each_deal_is_one_outcome():
    shares = simulate(np.random.default_rng(0), [0, 1, 2], [40] * 3, 1)
    by_deal = (1 - shares[0, 1] + shares[1, 2]) / 2
    place = next(place for place in standings(shares) if place.agent == 1)
    assert place.loser_rate == pytest.approx(by_deal.mean())
    assert place.interval == pytest.approx(Sample().plus(by_deal).interval())
    assert place.games == 160


def test_equal_results_share_a_rank_and_one_who_never_loses_has_an_interval():
    even = np.full(30, 0.5)
    places = standings({("a", "b"): even, ("a", "c"): even + 0.5, ("c", "b"): even - 0.5})
    assert [(place.rank, place.agent) for place in places] == [(1, "c"), (2, "a"), (2, "b")]
    assert places[0].interval == pytest.approx(Sample(30).interval())
