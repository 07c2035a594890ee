"""Advice for the seat to move, from what that seat has seen alone."""

import dataclasses

from drunkard_env import Game
from drunkard_env.cards import rank_name
from drunkard_env.game import batch_of
from drunkard_training.evaluation.ranking import points
from drunkard_training.reviewing.picks import cards_to_meet, named, pending_pick
from drunkard_training.reviewing.prices import Pricer


def hint(game: Game, pricer: Pricer) -> str:
    """Each rank is priced as the start of an order that the reference finishes."""
    rules, pending = game.rules, pending_pick(batch_of(game))
    begun = [dataclasses.replace(pending, ranks=(rank,)) for rank in sorted(set(game.offer))]
    picks = list(pricer.priced(pricer.compared(begun), game.to_move or 0))
    advice = f"{pricer.reference.name} would pick {named(picks[0].reference, rules)}."
    lines = [f"{advice} {pricer.why_unpriced or 'Your chance to lose:'}"]
    for pick in picks:
        if pick.cost is not None:
            cost = f"  (costs {points(pick.cost)} points)" if pick.differs else ""
            lines.append(f"  {rank_name(pick.ranks[0], rules):>2}  {pick.chance:6.1%}{cost}")
    return "\n".join([*lines, cards_to_meet(game)]).rstrip()
