"""The fixed orders in which a won pot can go under a deck: the rule `put_back`."""

from drunkard_env._engine.machine.jit import compiled, inlined
from drunkard_env._engine.record import Record, rank_of


@compiled
def sort_pot(game: Record) -> None:
    """Sort the pot by insertion, which keeps cards with equal keys in the order laid."""
    cards = game.pot
    seats = game.pot_seat
    for unsorted in range(1, game.pot_size):
        place = unsorted
        while place and _sort_key(game, place - 1) > _sort_key(game, place):
            cards[place - 1], cards[place] = cards[place], cards[place - 1]
            seats[place - 1], seats[place] = seats[place], seats[place - 1]
            place -= 1


@inlined
def _sort_key(game: Record, place: int) -> int:
    put_back = game.rules.put_back
    if put_back.high_first:
        return -rank_of(game.pot[place])
    if put_back.seat_order:
        first_seat = 0
    elif put_back.winner_first:
        first_seat = game.winner
    else:
        first_seat = game.winner + 1
    return (game.pot_seat[place] - first_seat) % game.rules.players
