"""Two agents that have played the same deals, compared game by game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drunkard_training.evaluation.result import Result
from drunkard_training.evaluation.statistics import Verdict, judge_together, paired

_OPPOSITE: dict[Verdict, Verdict] = {
    "better": "worse",
    "worse": "better",
    "inconclusive": "inconclusive",
}


class Pair(NamedTuple):
    """Two agents, compared game by game on the deals that both played."""

    first: str
    """One agent's name."""
    second: str
    """The other's."""
    difference: float
    """The first's loser rate minus the second's."""
    interval: tuple[float, float]
    """95%, for this pair alone."""
    verdict: Verdict
    """On the first. The verdicts of all pairs hold together, by Holm's correction."""
    same_picks: bool
    """Whether they made the same picks in every one of these games."""
    games: int
    """The number of deals that both played."""
    p_value: float
    """The chance of so large a difference between equal agents."""
    holm_p_value: float
    """The same, raised to allow for the number of pairs. Under 0.05 there is a verdict."""
    smallest_edge: float
    """The least difference that would have got a verdict."""


def compare_pairs(results: Sequence[tuple[Result, Result]]) -> list[Pair]:
    """Compare each two results of the same deals. The verdicts of all these pairs hold together."""
    gaps = [paired(a.outcomes.loser_share, b.outcomes.loser_share) for a, b in results]
    judgements = judge_together([(gap, 0) for gap in gaps])
    return [
        Pair(
            first=first.agent,
            second=second.agent,
            difference=gap.mean,
            same_picks=_picked_alike(first, second),
            games=int(gap.count),
            **judgement._asdict(),
        )
        for (first, second), gap, judgement in zip(results, gaps, judgements, strict=True)
    ]


def turned_round(pair: Pair) -> Pair:
    """The second agent against the first."""
    low, high = pair.interval
    return pair._replace(
        first=pair.second,
        second=pair.first,
        difference=0 - pair.difference,  # A plain minus would make -0.0 of 0.
        interval=(-high, -low),
        verdict=_OPPOSITE[pair.verdict],
    )


def _picked_alike(first: Result, second: Result) -> bool:
    """Where nobody ever picked, as in `classic`, there is nothing to say."""
    if first.pick_digests is None or second.pick_digests is None:
        return False
    games = min(first.games, second.games)
    digests = first.pick_digests[:games]
    return bool(digests.any()) and np.array_equal(digests, second.pick_digests[:games])
