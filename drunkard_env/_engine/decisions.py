"""Decisions: lifting cards, picking from the offer, and putting the cards back on a deck."""

from drunkard_env._engine.events import note_offers
from drunkard_env._engine.machine.bits import each_bit, either, has, lowest_bit
from drunkard_env._engine.machine.chance import random_below, shuffle
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.tally import UNSEEN, nearest, one, only_rank
from drunkard_env._engine.memory import (
    look_at_pot,
    look_at_top,
    rule_out_leaks,
    see_top_mixed,
)
from drunkard_env._engine.record import (
    DECK_ORDER,
    PUTTING,
    TIE_CHOICE,
    TRICK_ORDER,
    WAITING,
    Record,
    card_at,
    rank_of,
    set_card,
)
from drunkard_env.layout import Event

# The checksum of picks steps like Park and Miller's random number generator.
_DIGEST_FACTOR = 48_271
_DIGEST_MODULUS = 2**31 - 1


@inlined
def to_move(game: Record) -> int:
    """The seat that a waiting game waits for."""
    return lowest_bit(game.undecided)


@inlined
def offer_of(game: Record, seat: int) -> int:
    """A tally of the cards that the seat has to pick from. It is empty if the seat is not asked."""
    if has(game.undecided, seat):
        return game.on_offer[seat]
    return 0


@inlined
def cards_kept(game: Record, seat: int) -> int:
    """The number of cards in the seat's deck that will be played before all of its offer."""
    return either(game.decision == TRICK_ORDER, game.size[seat], 0)


@compiled
def lift_from_decks(game: Record, decision: int, lifting: int) -> None:
    """Open a tie choice or the arranging of decks for the seats in `lifting`."""
    game.decision = decision
    game.lifting = lifting
    game.undecided = 0
    for seat in each_bit(lifting):
        fill_offer(game, seat)
        if has(game.remembering_seats, seat):
            look_at_top(game, seat, game.offer_size[seat])
            if decision == DECK_ORDER:
                rule_out_leaks(game, seat)
    if game.notes_events:
        note_offers(game, Event.LOOK)
    for seat in each_bit(lifting & game.random_seats):
        pick_at_random(game, seat)
    wait_or_go_on(game)


@part_of_caller
def lift_pot(game: Record) -> None:
    """Open the arranging of the won cards."""
    game.decision = TRICK_ORDER
    game.lifting = 1 << game.winner
    game.undecided = 0
    fill_offer(game, game.winner)
    if has(game.remembering_seats, game.winner):
        look_at_pot(game, game.winner)
    if game.notes_events:
        note_offers(game, Event.LOOK)
    if has(game.random_seats, game.winner):
        pick_at_random(game, game.winner)
    wait_or_go_on(game)


@part_of_caller
def wait_or_go_on(game: Record) -> None:
    """Wait while any seat has yet to pick. After that, the picks take effect."""
    game.stage = WAITING if game.undecided else PUTTING


@inlined
def fill_offer(game: Record, seat: int) -> None:
    """Put the cards of the open decision on offer. The seat is asked if their ranks differ."""
    from_pot = game.decision == TRICK_ORDER
    if from_pot:
        size = game.pot_size
    elif game.decision == DECK_ORDER:
        size = game.size[seat]
    else:
        size = game.rules.face_down_cards + 1

    tally = 0
    for place in range(size):
        card = game.pot[place] if from_pot else card_at(game, seat, place)
        game.offer[seat][place] = card
        tally += one(rank_of(card))
    game.offer_size[seat] = size
    game.picked[seat] = 0
    game.on_offer[seat] = tally
    has_choice = only_rank(tally) == UNSEEN
    game.undecided |= int(has_choice) << seat


@inlined
def pick(game: Record, rank: int) -> None:
    """Pick for the seat to move. A rank not on offer means the nearest one that is."""
    seat = to_move(game)
    rank = nearest(game.on_offer[seat], rank)
    game.pick_digest = (game.pick_digest * _DIGEST_FACTOR + rank + 1) % _DIGEST_MODULUS
    if game.notes_events:
        game.events_at_pick[seat] = game.event_count
    if game.decision == TIE_CHOICE:
        _pick_face_up(game, seat, rank)
    else:
        _pick_next(game, seat, rank)
    wait_or_go_on(game)


@inlined
def pick_at_random(game: Record, seat: int) -> None:
    """Make all of the seat's remaining picks, uniformly among the cards."""
    if game.decision == TIE_CHOICE:
        place = random_below(game.streams, seat, game.offer_size[seat])
        _pick_face_up(game, seat, rank_of(game.offer[seat][place]))
    else:
        shuffle(game.offer[seat], game.picked[seat], game.offer_size[seat], game.streams, seat)
        game.undecided &= ~(1 << seat)


@compiled
def put_on_decks(game: Record) -> None:
    """The picks of a tie choice or of arranged decks take effect, all at once."""
    for seat in each_bit(game.lifting):
        size = game.offer_size[seat]
        for viewer in each_bit(game.remembering_seats & ~(1 << seat)):
            see_top_mixed(game, viewer, seat, size)
        for depth in range(size):
            set_card(game, seat, depth, game.offer[seat][depth])
        if game.decision == DECK_ORDER:
            game.arranged_until[seat] = game.laid[seat] + size


@inlined
def _pick_face_up(game: Record, seat: int, rank: int) -> None:
    """Move the deepest card of the rank to the end of the offer. The rest keep their order."""
    offer = game.offer[seat]
    last = game.offer_size[seat] - 1
    place = last
    in_hand = offer[place]
    while rank_of(in_hand) != rank:
        place -= 1
        in_hand, offer[place] = offer[place], in_hand
    offer[last] = in_hand
    game.undecided &= ~(1 << seat)


@part_of_caller
def _pick_next(game: Record, seat: int, rank: int) -> None:
    """Move the first card of the rank up behind the earlier picks. The rest keep their order."""
    offer = game.offer[seat]
    first = game.picked[seat]
    place = first
    in_hand = offer[place]
    while rank_of(in_hand) != rank:
        place += 1
        in_hand, offer[place] = offer[place], in_hand
    offer[first] = in_hand
    game.picked[seat] += 1
    game.on_offer[seat] -= one(rank)
    is_done = only_rank(game.on_offer[seat]) != UNSEEN
    game.undecided &= ~(int(is_done) << seat)
