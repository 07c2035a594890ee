"""Advice for the seat to move, from what that seat has seen alone."""

import numpy as np

from drunkard_env import Game
from drunkard_env.cards import rank_name
from drunkard_env.game import batch_of
from drunkard_training.reviewing.calibration import ASSUMPTION, caveats
from drunkard_training.reviewing.picks import (
    REFERENCE,
    WORLDS,
    as_batch,
    cards_to_meet,
    points,
    position_of,
    prices_of,
)


def hint(game: Game) -> str:
    """Each rank's cost is the one that the review will give it."""
    rules, copy = game.rules, as_batch([position_of(batch_of(game))])
    prices = prices_of(copy, np.ones((1, rules.ranks), bool), WORLDS)
    (reference,), (risk,), (costs,), _ = prices
    lines = [f"{REFERENCE} would pick {rank_name(reference, rules)}. Your chance to lose:"]
    for rank in sorted(set(game.offer)):
        cost = "" if rank == reference else f"  (costs {points(costs[rank])} points)"
        lines.append(f"  {rank_name(rank, rules):>2}  {risk + costs[rank]:6.1%}{cost}")
    return "\n".join(filter(None, [*lines, cards_to_meet(game), ASSUMPTION, *caveats(rules)]))
