"""A position as one integer, its *key*, and back.

A position is a pending pick, as seen from the side of the solver's seat. It holds both decks, with
the picks so far in place. The pot is all the other cards. From its lowest bits up, a key holds:

- two bits for the kind of pick: `THEIR_PICK` and `ARRANGING`;
- the size of the solver's deck and then its ranks, top card first, as digits of four bits;
- the same for the other deck.
"""

from drunkard_env._engine.decisions import lift_pot, pick, to_move
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.jit import inlined, part_of_caller
from drunkard_env._engine.machine.tally import count, one, one_of_each_below
from drunkard_env._engine.play import check_players
from drunkard_env._engine.record import (
    CHECKING,
    FIRST_LAY_OF_TIE,
    MAX_SUITS,
    OPENING_LAY,
    TIE_CHOICE,
    TRICK_ORDER,
    Record,
    card_at,
    rank_of,
    set_card,
)

MOST_CARDS = 12
"""So many cards, two deck sizes and the kind of pick fit into a key."""
THEIR_PICK = 0b01
"""This bit is set if the other seat is to pick."""
ARRANGING = 0b10
"""This bit is set if the pick orders a trick. If not, it is a tie choice."""
_KIND_BITS = 2
_DIGIT_BITS = 4
_LAST_DIGIT = (1 << _DIGIT_BITS) - 1
_BOTH_SEATS = 0b11


@inlined
def key_of(game: Record, solver: int) -> int:
    """The key of the game's pending pick, if the solver sits in this seat."""
    key = 0
    for seat in (1 - solver, solver):
        key = _push_deck(key, game, seat, solver)
    key <<= _KIND_BITS
    if game.decision == TRICK_ORDER:
        key |= ARRANGING
    if to_move(game) != solver:
        key |= THEIR_PICK
    return key


@inlined
def _push_deck(key: int, game: Record, seat: int, solver: int) -> int:
    """Add the seat's ranks as new lowest digits, from the bottom card up, and then their number."""
    picked = 0
    if game.decision == TRICK_ORDER and seat == game.winner:
        picked = int(game.picked[seat])
    for place in range(picked - 1, -1, -1):
        key = key << _DIGIT_BITS | rank_of(game.offer[seat][place])

    # The other's tie pick is hidden, so their deck counts as it was before.
    lifted = 0
    if game.decision == TIE_CHOICE and seat == solver and has(game.lifting, solver):
        lifted = int(game.offer_size[seat])
    size = int(game.size[seat])
    for depth in range(size - 1, -1, -1):
        card = game.offer[seat][depth] if depth < lifted else card_at(game, seat, depth)
        key = key << _DIGIT_BITS | rank_of(card)
    return key << _DIGIT_BITS | (size + picked)


def decks_of(key: int) -> list[list[int]]:
    """The ranks in the solver's deck and in the other, top card first."""
    digits = key >> _KIND_BITS
    decks: list[list[int]] = [[], []]
    for deck in decks:
        size = digits & _LAST_DIGIT
        digits >>= _DIGIT_BITS
        for _ in range(size):
            deck.append(digits & _LAST_DIGIT)
            digits >>= _DIGIT_BITS
    return decks


@part_of_caller
def set_up(game: Record, key: int) -> None:
    """Bring the game to a position, with the solver in seat 0."""
    clear_table(game)
    _lay_out_cards(game, key)
    seat_to_pick = key & THEIR_PICK
    if key & ARRANGING:
        game.winner = seat_to_pick
        lift_pot(game)
    else:
        game.lay = FIRST_LAY_OF_TIE
        check_players(game)
    if to_move(game) != seat_to_pick:
        # The solver's tie pick is in place already, so it picks the same card again.
        last_lifted = game.offer[0][game.offer_size[0] - 1]
        pick(game, rank_of(last_lifted))


@inlined
def _lay_out_cards(game: Record, key: int) -> None:
    """Fill both decks from the key, and the pot with all other cards."""
    cards_left = one_of_each_below(game.rules.ranks) * game.rules.suits
    digits = key >> _KIND_BITS
    for seat in range(2):
        game.size[seat] = digits & _LAST_DIGIT
        digits >>= _DIGIT_BITS
        for depth in range(game.size[seat]):
            rank = digits & _LAST_DIGIT
            digits >>= _DIGIT_BITS
            set_card(game, seat, depth, any_card_of(rank))
            cards_left -= one(rank)
    for rank in range(game.rules.ranks):
        for _ in range(count(cards_left, rank)):
            game.pot[game.pot_size] = any_card_of(rank)
            game.pot_size += 1


@inlined
def clear_table(game: Record) -> None:
    """Make it the moment before a first trick, whatever the record held. The decks stay."""
    game.stage = CHECKING
    game.lay = OPENING_LAY
    game.playing = game.contenders = _BOTH_SEATS
    game.tricks = game.sharers = game.lifting = game.undecided = 0
    game.pot_size = game.pot_shown = game.pot_face_down = 0


@inlined
def any_card_of(rank: int) -> int:
    """Suits never matter, so this card of the first suit stands for all of its rank."""
    return MAX_SUITS * rank
