"""Advice for a person: the odds after each pick, and the reason for them."""

import dataclasses

from drunkard_env import Game
from drunkard_env.cards import rank_name
from drunkard_env.drawing.meetings import Meetings
from drunkard_env.game import batch_of
from drunkard_training.evaluation.ranking import points
from drunkard_training.reviewing.picks import Pick, named, pending_pick
from drunkard_training.reviewing.prices import Pricer


def hint(game: Game, pricer: Pricer, meetings: Meetings) -> str:
    """Each rank is priced as the start of an order that the reference finishes."""
    pending = pending_pick(batch_of(game))
    begun = [dataclasses.replace(pending, ranks=(rank,)) for rank in sorted(set(game.offer))]
    picks = list(pricer.priced(pricer.compared(begun), game.to_move or 0))
    advice = f"{pricer.reference.name} would pick {named(picks[0].reference, game.rules)}."
    lines = [f"{advice} {pricer.why_unpriced or 'Your chance to lose the game:'}"]
    figures = [_figures(pick) for pick in picks]
    width = max(map(len, figures))
    for pick, label in zip(picks, figures, strict=True):
        for reason in _reasons(pick, meetings):
            lines.append(f"  {label:<{width}}   {reason}")
            label = ""
    if meetings.odds(game.offer[0], place=0):
        lines.append("'Takes' and 'ties' are for that one trick, if the others pick at random.")
    return "\n".join(lines)


def _figures(pick: Pick) -> str:
    order = named(pick.ranks, pick.rules)
    if len(pick.ranks) > 2:
        order = f"{rank_name(pick.ranks[0], pick.rules):>2} first"
    if pick.cost is None:
        return order
    figures = f"{order:>4} {pick.chance:6.1%}"
    if pick.differs:
        figures += f" ({points(pick.cost)} points)"
    return figures


def _reasons(pick: Pick, meetings: Meetings) -> list[str]:
    """What the first card meets, and in an order of two also the second."""
    explained = pick.ranks if len(pick.ranks) == 2 else pick.ranks[:1]
    reasons = []
    for place, rank in enumerate(explained):
        reason = f"{rank_name(rank, pick.rules)} meets {meetings.cards_met(place)}"
        odds = meetings.odds(rank, place)
        if odds:
            reason += f": takes {odds.takes:.0%}, ties {odds.ties:.0%}"
        reasons.append(reason)
    return reasons
