"""All that agents may use of the engine.

A `Record` is theirs to copy and to pass to these functions. They never read its fields.
"""

import numpy as np

from drunkard_env._engine.counting.forecast import TERM_SCALE, TERMS, forecast, new_scratch
from drunkard_env._engine.counting.projection import CARDS_GAINED, PROSPECTS, VALUE_GAINED, project
from drunkard_env._engine.counting.rules import (
    CountingRules,
    counting_fields,
    counting_rules,
    in_tie_at,
    rank_in,
)
from drunkard_env._engine.counting.scratch import SCRATCH, Scratch
from drunkard_env._engine.counting.values import card_values, value_basis
from drunkard_env._engine.decisions import cards_kept, pick, to_move
from drunkard_env._engine.machine import tally
from drunkard_env._engine.machine.bits import each_bit
from drunkard_env._engine.machine.chance import branch, scale_down
from drunkard_env._engine.machine.jit import inlined, kernel, lazy_kernel, part_of_caller
from drunkard_env._engine.machine.lanes import (
    WIDTH,
    Lanes,
    add_up,
    clip,
    filled,
    lane,
    load,
    store,
    zeros,
)
from drunkard_env._engine.machine.types import Array, Fields, Float32, Floats
from drunkard_env._engine.play import goes_on, is_in, loser_share, play_lay
from drunkard_env._engine.record import TIE_CHOICE, Record, Records, card_at, rank_of
from drunkard_env._engine.redraw import redraw_cards
from drunkard_env.layout import RANK

__all__ = [  # noqa: RUF022 (by topic)
    # Compiling
    "kernel", "lazy_kernel", "inlined", "part_of_caller", "Array", "Fields", "Float32", "Floats",
    # Masks and chance
    "each_bit", "branch", "scale_down",
    # A number for each rank
    "Lanes", "WIDTH", "add_up", "clip", "filled", "lane", "load", "store", "zeros",
    # Reading an observation
    "CountingRules", "counting_rules", "counting_fields", "in_tie_at", "rank_in", "RANK",
    # Counting cards
    "card_values", "value_basis", "forecast", "TERMS", "TERM_SCALE", "new_scratch",
    "project", "PROSPECTS", "VALUE_GAINED", "CARDS_GAINED", "SCRATCH", "Scratch",
    # Reading a game
    "Record", "Records", "to_move", "in_tie", "ranks_on_offer", "rank_meant", "rank_before_pick",
    "cards_laid", "lays_through_offer", "deck_value", "is_in", "share_of_loss",
    # Rollouts
    "draw_world", "pick", "play_until",
]  # fmt: skip


@inlined
def in_tie(game: Record) -> bool:
    """Whether the open decision is a tie choice."""
    return game.decision == TIE_CHOICE


@inlined
def ranks_on_offer(game: Record, seat: int) -> int:
    """The ranks that the seat may pick, as a bit mask."""
    ranks = 0
    for rank in range(game.rules.ranks):
        ranks |= int(tally.count(game.on_offer[seat], rank) > 0) << rank
    return ranks


@inlined
def rank_meant(game: Record, wish: int) -> int:
    """The rank that `pick` would take: the nearest one on offer."""
    return tally.nearest(game.on_offer[to_move(game)], wish)


@inlined
def rank_before_pick(game: Record, seat: int, back: int) -> int:
    """The rank of the card `back` places before the seat's pick."""
    place = game.picked[seat] - back
    if place >= 0:  # It is an earlier pick.
        return rank_of(game.offer[seat][place])
    return rank_of(card_at(game, seat, game.size[seat] + place))


@inlined
def cards_laid(game: Record, seat: int) -> int:
    """The number of cards that the seat has laid in this game."""
    return game.laid[seat]


@inlined
def lays_through_offer(game: Record, seat: int) -> int:
    """The lays until the seat has played all the cards that it now holds for a decision."""
    return cards_kept(game, seat) + game.offer_size[seat]


@inlined
def deck_value(game: Record, seat: int, values: Floats, start: float) -> float:
    """`start`, plus the value of the rank of each card in the seat's deck."""
    for depth in range(game.size[seat]):
        start += values[rank_of(card_at(game, seat, depth))]
    return start


@inlined
def share_of_loss(game: Record, seat: int) -> float:
    """The seat's share, once the game is over. Before that it is 0."""
    return loser_share(game.sharers, seat)


@part_of_caller
def draw_world(game: Record, world: Record, seat: int, cheat: bool, seed: np.uint64) -> None:
    """Turn `world`, a copy of `game`, into one for rollouts, where all others pick at random.

    What the seat cannot know is drawn anew. A cheat knows the cards.
    """
    world.remembering_seats = 0
    world.notes_events = False
    world.random_seats = ~(1 << seat)
    redraw_cards(game, world, seat, cheat, seed)


@part_of_caller
def play_until(game: Record, seat: int, laid: int) -> bool:
    """Play on to the seat's next pick, if there is one before it is out or the game is over.

    It also stops, with False, at the end of the trick in which the seat has laid `laid` cards.
    """
    while goes_on(game, 1 << seat):
        if game.pot_size == 0 and game.laid[seat] >= laid:
            return False
        play_lay(game)
    return is_in(game, seat)
