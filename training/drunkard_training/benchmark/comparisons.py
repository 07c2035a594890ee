"""Comparing agents game by game, and verdicts that hold together."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.registry import AGENTS
from drunkard_env import Rules
from drunkard_training.benchmark.contestants import Contestant
from drunkard_training.evaluation.statistics import judge_together, paired

Row = dict[str, Any]
Shares = dict[str, NDArray[np.float64]]
"""Each agent's share of the loss in each game of one rule set."""

ALL_PAIRS_UP_TO = 6


def ladder_steps(rules: Rules, contestants: list[Contestant], shares: Shares) -> list[Row]:
    """Each rung against the one below, and each of the user's agents against every rung."""
    played = [who for who in contestants if who.name in shares]
    ladder = [name for name, bundled in AGENTS.items() if bundled.on_ladder]
    rungs = [who.name for rung in ladder for who in played if who.bundled == rung]
    own = [who.name for who in played if not who.bundled]
    pairs = [*itertools.pairwise(rungs), *itertools.product(rungs, own)]
    return [_paired(rules, above, below, shares) for below, above in pairs]


def own_pairs(rules: Rules, contestants: list[Contestant], shares: Shares) -> list[Row]:
    """Each of the user's agents against each that lost less.

    Of many, only those against the best and the next above are `shown`. All count in the
    correction, since the results chose which to show.
    """
    own = [who.name for who in contestants if not who.bundled and who.name in shares]
    ranked = sorted(own, key=lambda name: shares[name].mean())
    return [
        _paired(rules, ranked[lower], ranked[upper], shares)
        | {"shown": len(ranked) <= ALL_PAIRS_UP_TO or upper in (0, lower - 1)}
        for lower in range(len(ranked))
        for upper in range(lower)
    ]


def _paired(rules: Rules, agent: str, against: str, shares: Shares) -> Row:
    sample = paired(shares[agent], shares[against])
    return {"rules": vars(rules), "agent": agent, "against": against, "games": sample.count} | {
        "difference": sample.mean,
        "test": (sample, 0.0),
    }


def judged(family: list[Row]) -> list[Row]:
    """Replace each row's `test`, a sample and its null, by a verdict that holds for the family."""
    tested = [row for row in family if "test" in row]
    for row, judgement in zip(
        tested, judge_together([row.pop("test") for row in tested]), strict=True
    ):
        row |= judgement._asdict()
    return [row for row in family if row.pop("shown", True)]
