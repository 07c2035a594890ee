"""All that compiled agents may use. A `Record` is theirs to copy and pass on, never to read."""

from typing import Any

from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine import tally
from drunkard_env._engine.machine.bits import each_bit
from drunkard_env._engine.machine.chance import branch, scale_down
from drunkard_env._engine.machine.jit import inlined, kernel, lazy_kernel, part_of_caller
from drunkard_env._engine.machine.lanes import WIDTH, Lanes, add_up, clip, filled, lane, load, store
from drunkard_env._engine.observation import cards_kept
from drunkard_env._engine.play import goes_on, is_in, loser_share, play_lay
from drunkard_env._engine.record import TIE_CHOICE, Record, Records, card_at, rank_of
from drunkard_env._engine.redraw import redraw_cards

__all__ = [  # noqa: RUF022
    "inlined", "kernel", "lazy_kernel", "part_of_caller", "each_bit", "branch", "scale_down",
    "Lanes", "WIDTH", "add_up", "clip", "filled", "lane", "load", "store",
    "Record", "Records", "to_move", "in_tie", "ranks_on_offer", "rank_meant", "rank_before_pick",
    "cards_laid", "lays_through_offer", "deck_value", "is_in", "share_of_loss",
    "draw_world", "pick", "play_until",
]  # fmt: skip


@inlined
def in_tie(game: Record) -> bool:
    return bool(game.decision == TIE_CHOICE)


@inlined
def ranks_on_offer(game: Record, seat: int) -> int:
    """As a bit mask."""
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
    """Of the card `back` places before the seat's pick: an earlier pick, or in its deck."""
    place = game.picked[seat] - back
    card = game.offer[seat][place] if place >= 0 else card_at(game, seat, game.size[seat] + place)
    return rank_of(card)


@inlined
def cards_laid(game: Record, seat: int) -> int:
    return int(game.laid[seat])


@inlined
def lays_through_offer(game: Record, seat: int) -> int:
    """The lays until the seat has played all the cards that it now holds for a decision."""
    return cards_kept(game, seat) + int(game.offer_size[seat])


@inlined
def deck_value(game: Record, seat: int, values: Any, start: float) -> float:
    """`start`, plus the value of the rank of each card in the seat's deck."""
    for depth in range(game.size[seat]):
        start += values[rank_of(card_at(game, seat, depth))]
    return start


@inlined
def share_of_loss(game: Record, seat: int) -> float:
    return loser_share(game.sharers, seat)


@part_of_caller
def draw_world(game: Record, world: Record, seat: int, cheat: bool, seed: Any) -> None:
    """Turn `world`, a copy of `game`, into one for rollouts, where all others pick at random.

    What the seat cannot know is drawn anew. A cheat knows the cards.
    """
    world.remembering_seats, world.notes_events, world.random_seats = 0, False, ~(1 << seat)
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
