import numpy as np
import pytest
from scipy import stats

from drunkard_training.evaluation.matches import Outcomes
from drunkard_training.evaluation.result import add_up
from drunkard_training.evaluation.statistics import Sample, across_seeds, holm, judge_together

SHARES = np.array([0, 1 / 4, 1 / 3, 1 / 2, 1])


@pytest.mark.parametrize(("losses", "games"), [(0, 1), (0, 30), (3, 30), (500, 1000), (7, 7)])
def test_whole_outcomes_give_clopper_pearson(losses, games):
    sample = Sample().plus((np.arange(games) < losses).astype(float))
    assert sample.interval() == pytest.approx(tuple(stats.binomtest(losses, games).proportion_ci()))


@pytest.mark.parametrize("games", [1, 5, 30, 300, 3000])
@pytest.mark.parametrize(
    ("outcomes", "chances"),
    [
        (SHARES, [0.5, 0, 0, 0, 0.5]),
        (SHARES, [0.68, 0.01, 0.03, 0.1, 0.18]),
        (SHARES, [0.99, 0, 0, 0.008, 0.002]),
        (SHARES, [0.01, 0, 0, 0.97, 0.02]),
        (np.array([-1, -0.5, 0, 0.5, 1]), [0.07, 0.002, 0.89, 0.002, 0.036]),
    ],
)
def test_intervals_cover_the_true_mean(outcomes, chances, games):
    mean = outcomes @ chances
    covered = 0
    for counts in np.random.default_rng(games).multinomial(games, chances, 4000):
        sample = Sample(games, counts @ outcomes, counts @ outcomes**2, min(outcomes))
        low, high = sample.interval()
        assert (low <= mean <= high) == (sample.p_value(mean) >= 0.05)
        covered += low <= mean <= high
    assert covered / 4000 >= 0.94


def family(chance, edges, games=2000):
    rates = chance.binomial(games, 0.5 - edges) / games
    tests = [(Sample(games, games * rate, games * rate), 0.5) for rate in rates]
    return [judged.verdict for judged in judge_together(tests)]


def test_false_verdicts_stay_within_five_percent_of_families():
    chance = np.random.default_rng(0)
    assert (
        np.mean([set(family(chance, np.zeros(20))) != {"inconclusive"} for _ in range(3000)])
        <= 0.05
    )


def test_planted_edges_are_found():
    verdicts = family(np.random.default_rng(0), np.array([0.06, -0.06] + [0] * 18))
    assert verdicts == ["better", "worse"] + ["inconclusive"] * 18


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_the_smallest_edge_is_where_verdicts_begin():
    edge = Sample(10_000, 5000, 5000).smallest_edge()
    found = [
        Sample(10_000, losses, losses).p_value(0.5) < 0.05
        for losses in 10_000 * (0.5 - edge * np.array([0.98, 1.02]))
    ]
    assert found == [False, True]


def test_a_deal_played_from_both_seats_counts_once():
    shares = np.repeat([0.0, 1.0], 100)
    sample, figures = add_up(
        [Outcomes(shares, np.ones(200, int), np.zeros(200, bool))], games_per_deal=2
    )
    assert (figures["games"], sample) == (200, Sample(100, 50, 50))


def test_the_interval_across_seeds_is_students():
    rates = [0.10, 0.12, 0.11, 0.15]
    assert across_seeds(rates) == pytest.approx(
        tuple(stats.ttest_1samp(rates, 0).confidence_interval())
    )
    assert across_seeds([0.1]) is None
