"""The standings of a round robin, in which every two agents have played the same deals.

An agent's score is the mean of its loser rates against each of the others. Its games are not
independent, since one deal is played against all of them. The deals are, so the score's error is
worked out deal by deal.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_training.evaluation.ranking import ranks_of
from drunkard_training.evaluation.statistics import Sample, judge_together

DealShares: TypeAlias = NDArray[np.float64]
"""For each deal, an agent's mean share of the loss in its two games, one from either seat."""


class Place(NamedTuple):
    """One agent's row in the standings."""

    rank: int
    """1 is best. Equal loser rates share a rank."""
    agent: str
    loser_rate: float
    """The mean of its loser rates against each of the others."""
    interval: tuple[float, float]
    """95%."""
    best_rank: int
    worst_rank: int
    """With endless games, its rank would be from the best to the worst, with 95% confidence."""
    games: int


class _Score(NamedTuple):
    loser_rate: float
    luck: NDArray[np.float64]
    """How far each deal has moved that rate, beyond what an average deal would have."""
    deals: float
    """The number of deals. If its pairs differ in that, no deal weighs more than 1 / `deals`."""


def standings(shares: Mapping[tuple[str, str], DealShares]) -> list[Place]:
    """Rank the agents of a round robin, best first.

    Args:
        shares: For every two agents, in either order, how the first did against the second.
            A pair that played fewer deals than another played the first of the same ones.
    """
    against_each: dict[str, list[DealShares]] = {}
    for (first, second), of_first in shares.items():
        against_each.setdefault(first, []).append(of_first)
        against_each.setdefault(second, []).append(1 - of_first)
    most_deals = max(map(len, shares.values()), default=0)
    scores = {name: _score(its_pairs, most_deals) for name, its_pairs in against_each.items()}
    ranks = ranks_of({name: score.loser_rate for name, score in scores.items()})
    places = []
    for name, score in scores.items():
        others = [other for other in scores.values() if other is not score]
        best_rank, worst_rank = _rank_range(score, others)
        interval = _sample(score, lowest=0).interval()
        games = 2 * sum(map(len, against_each[name]))
        places.append(
            Place(ranks[name], name, score.loser_rate, interval, best_rank, worst_rank, games)
        )
    return sorted(places, key=lambda place: place.rank)


def _score(pairs: Sequence[DealShares], most_deals: int) -> _Score:
    luck = np.zeros(most_deals)
    for shares in pairs:
        luck[: len(shares)] += (shares - shares.mean()) / len(shares) / len(pairs)
    loser_rate = float(np.mean([shares.mean() for shares in pairs]))
    weight_of_first_deal = float(np.mean([1 / len(shares) for shares in pairs]))
    return _Score(loser_rate, luck, 1 / weight_of_first_deal)


def _rank_range(score: _Score, others: Sequence[_Score]) -> tuple[int, int]:
    """It ranks behind all who were shown to be better, and ahead of all shown to be worse."""
    gaps = [
        _Score(
            score.loser_rate - other.loser_rate,
            score.luck - other.luck,
            min(score.deals, other.deals),
        )
        for other in others
    ]
    tests = [(_sample(gap, lowest=-1), 0.0) for gap in gaps]
    verdicts = [judgement.verdict for judgement in judge_together(tests)]
    return 1 + verdicts.count("worse"), 1 + len(others) - verdicts.count("better")


def _sample(score: _Score, lowest: float) -> Sample:
    """Outcomes whose mean has the score's value and error.

    If all pairs played equally many deals, they are simply each deal's mean over all its games.
    """
    variance = score.deals * float(np.square(score.luck).sum())
    total = score.deals * score.loser_rate
    squares = score.deals * (variance + score.loser_rate**2)
    return Sample(score.deals, total, squares, lowest)
