"""Advice for the seat to move, from what that seat has seen alone."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env.cards import rank_name
from drunkard_env.game import Game, batch_of
from drunkard_env.players import play, seat_all
from drunkard_env.seating import resolve
from drunkard_training.evaluation.statistics import Sample

ADVISER = "counter"
GAMES = 2000


def hint(game: Game) -> str:
    pick, losses = game.ask(ADVISER), _losses_after_each_pick(game)
    lines = [
        f"The card counter would pick {rank_name(pick, game.rules)}. Your chance to lose, if it "
        "plays on for you against random play:"
    ]
    for rank, shares in losses.items():
        low, high = Sample().plus(shares).interval()
        name = rank_name(rank, game.rules)
        lines.append(f"  {name:>2}  {shares.mean():6.1%}  ({low:.1%} to {high:.1%})")
    lines.append(f"Each from {GAMES:,} games, with the cards that you cannot know dealt anew.")
    return "\n".join(lines)


def _losses_after_each_pick(game: Game) -> dict[int, NDArray[np.float64]]:
    """Every rank is tried in the same worlds, so their difference has less noise."""
    rules, seat, ranks = game.rules, game.to_move or 0, sorted(set(game.offer))
    seeds = np.tile(
        np.random.default_rng(0).integers(2**63, size=GAMES, dtype=np.uint64), len(ranks)
    )
    rows = np.zeros(len(seeds), np.int64)
    worlds = batch_of(game).redrawn(rows, rows + seat, False, seeds)
    worlds.pick(worlds.rows, np.repeat(ranks, GAMES))
    names = [ADVISER if each == seat else "random" for each in range(rules.players)]
    play(worlds, worlds.rows, seat_all([resolve(name) for name in names], rules))
    shares = worlds.loser_shares()[:, seat].reshape(len(ranks), GAMES)
    return dict(zip(ranks, shares, strict=True))
