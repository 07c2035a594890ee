"""Decisions: lifting cards, picking from the offer, and putting the cards back on a deck."""

from drunkard_env._engine.events import note_offers
from drunkard_env._engine.machine.bits import each_bit, has, lowest_bit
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

_DIGEST_FACTOR = 48_271
_DIGEST_MODULUS = 2**31 - 1


@inlined
def to_move(game: Record) -> int:
    """The seat that a waiting game waits for."""
    return lowest_bit(game.undecided)


@compiled
def lift_from_decks(game: Record, decision: int, lifting: int) -> None:
    """Open a tie choice or the arranging of decks for the seats in `lifting`."""
    game.decision, game.lifting, game.undecided = decision, lifting, 0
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
    game.stage = WAITING if game.undecided else PUTTING


@part_of_caller
def lift_pot(game: Record) -> None:
    """Open the arranging of the won cards."""
    game.decision, game.lifting, game.undecided = TRICK_ORDER, 1 << game.winner, 0
    fill_offer(game, game.winner)
    if has(game.remembering_seats, game.winner):
        look_at_pot(game, game.winner)
    if game.notes_events:
        note_offers(game, Event.LOOK)
    if has(game.random_seats, game.winner):
        pick_at_random(game, game.winner)
    game.stage = WAITING if game.undecided else PUTTING


@inlined
def fill_offer(game: Record, seat: int) -> None:
    """Put the cards of the open decision on offer. The seat is asked if their ranks differ."""
    if game.decision == TRICK_ORDER:
        cards = game.pot_size
    else:
        cards = game.size[seat] if game.decision == DECK_ORDER else game.rules.face_down_cards + 1
    tally = 0
    for place in range(cards):
        card = game.pot[place] if game.decision == TRICK_ORDER else card_at(game, seat, place)
        game.offer[seat][place] = card
        tally += one(rank_of(card))
    game.offer_size[seat], game.picked[seat], game.on_offer[seat] = cards, 0, tally
    game.undecided |= int(only_rank(tally) == UNSEEN) << seat


@inlined
def pick(game: Record, rank: int) -> None:
    """Pick for the seat to move. A rank not on offer means the nearest one that is."""
    seat = to_move(game)
    rank = nearest(game.on_offer[seat], rank)
    game.pick_digest = (game.pick_digest * _DIGEST_FACTOR + int(rank) + 1) % _DIGEST_MODULUS
    if game.notes_events:
        game.events_at_pick[seat] = game.event_count
    if game.decision == TIE_CHOICE:
        _pick_face_up(game, seat, rank)
    else:
        _pick_next(game, seat, rank)
    game.stage = WAITING if game.undecided else PUTTING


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
        cards = game.offer_size[seat]
        for viewer in each_bit(game.remembering_seats & ~(1 << seat)):
            see_top_mixed(game, viewer, seat, cards)
        for depth in range(cards):
            set_card(game, seat, depth, game.offer[seat][depth])
        if game.decision == DECK_ORDER:
            game.arranged_until[seat] = game.laid[seat] + cards


@inlined
def _pick_face_up(game: Record, seat: int, rank: int) -> None:
    """Move the deepest card of the rank to the end of the offer."""
    place = last = game.offer_size[seat] - 1
    card = game.offer[seat][place]
    while rank_of(card) != rank:
        place -= 1
        card, game.offer[seat][place] = game.offer[seat][place], card
    game.offer[seat][last] = card
    game.undecided &= ~(1 << seat)


@part_of_caller
def _pick_next(game: Record, seat: int, rank: int) -> None:
    """Move the first card of the rank up behind the earlier picks."""
    place = first = game.picked[seat]
    card = game.offer[seat][place]
    while rank_of(card) != rank:
        place += 1
        card, game.offer[seat][place] = game.offer[seat][place], card
    game.offer[seat][first] = card
    game.picked[seat] += 1
    game.on_offer[seat] -= one(rank)
    game.undecided &= ~(int(only_rank(game.on_offer[seat]) != UNSEEN) << seat)
