"""Drawing anew all that a seat cannot know, in agreement with its card memory.

`game` is the true game, and `world` the copy that is drawn. A *holder* is whatever holds cards: a
seat, for its deck, or one past the last seat, for the pot.
"""

import numpy as np

from drunkard_env._engine.deal import seed_streams
from drunkard_env._engine.decisions import fill_offer, pick_at_random, wait_or_go_on
from drunkard_env._engine.events import is_seen_by, without_card
from drunkard_env._engine.machine.bits import each_bit, has, lowest_bit
from drunkard_env._engine.machine.chance import random_below
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.tally import UNSEEN, count, one, one_of_each_below, rank_at, total
from drunkard_env._engine.memory import (
    FIRST_PILE,
    forget_everything,
    look_at_pot,
    look_at_top,
    sure_in_decks,
)
from drunkard_env._engine.record import (
    GAME_STREAM,
    MAX_CARDS,
    MAX_EVENTS,
    MAX_PILES,
    MAX_SUITS,
    RING,
    TRICK_ORDER,
    Record,
    card_at,
    rank_of,
    set_card,
)

_MOST_TRIES = 100_000


@part_of_caller
def redraw(game: Record, world: Record, viewer: int, cheat: bool, seed: np.uint64) -> None:
    """Turn `world`, a copy of `game`, into one that the viewer cannot tell from it.

    With `cheat` the cards stay, and only the random state and others' picks are drawn anew.
    """
    _wipe_cards(world, viewer)
    _wipe_past(world, viewer)
    if cheat:
        _copy_cards(game, world)
    redraw_cards(game, world, viewer, cheat, seed)
    for seat in range(game.rules.players):
        if seat != viewer or cheat:
            _start_memory_afresh(world, seat)


@compiled
def redraw_cards(game: Record, world: Record, viewer: int, cheat: bool, seed: np.uint64) -> None:
    """The part of `redraw` that matters to a rollout, which reads no memory."""
    seed_streams(world, seed)
    if not cheat:
        _draw_seen_ranks(game, world, viewer)
        _draw_cards(game, world, viewer)
    _reopen_decisions(world, viewer)


@part_of_caller
def _wipe_cards(world: Record, viewer: int) -> None:
    """Clear all cards but those that the viewer holds, down to places no longer in use."""
    for seat in range(world.rules.players):
        world.turned[seat] = 0
        for depth in range(RING):
            world.deck[seat][depth] = 0
        keeps_offer = seat == viewer and has(world.lifting, seat)
        if not keeps_offer:
            world.offer_size[seat] = world.picked[seat] = world.on_offer[seat] = 0
        for place in range(world.offer_size[seat], MAX_CARDS):
            world.offer[seat][place] = 0
    for place in range(MAX_CARDS):
        world.pot[place] = 0


@part_of_caller
def _wipe_past(world: Record, viewer: int) -> None:
    """Clear all else that hidden cards could be worked out from: the seed, and others' picks."""
    world.seed = np.uint64(0)
    world.next_game = world.games_begun = 0
    world.pick_digest = 0
    for seat in range(world.rules.players):
        if seat != viewer:
            world.events_at_pick[seat] = world.event_count
    for place in range(MAX_EVENTS):
        if place >= world.event_count:
            world.events[place] = 0
        elif not is_seen_by(world.events[place], viewer):
            world.events[place] = without_card(world.events[place])


@part_of_caller
def _copy_cards(game: Record, world: Record) -> None:
    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            _put(world, holder, place, _get(game, holder, place))


@part_of_caller
def _draw_seen_ranks(game: Record, world: Record, viewer: int) -> None:
    """Fill each place of `world` with a rank from its pile, which may be UNSEEN."""
    for _ in range(_MOST_TRIES):
        dealt_out = _try_seen_ranks(game, world, viewer)
        for pile in range(FIRST_PILE, MAX_PILES):  # The try has used up these tallies.
            world.memory[viewer].tally[pile] = game.memory[viewer].tally[pile]
        if dealt_out:
            return
    raise RuntimeError("no deal agrees with the card memory")


@inlined
def _try_seen_ranks(game: Record, world: Record, viewer: int) -> bool:
    """One try of `_draw_seen_ranks`. Returns whether every place got a rank.

    Leaky piles may list the same card, so one can take the last rank that another needs.
    """
    memory = game.memory[viewer]
    undrawn = world.memory[viewer].tally
    placed = sure_in_decks(game, viewer)
    for place in range(game.pot_size):
        placed += one(min(memory.pile[game.pot[place]], UNSEEN))

    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            pile = memory.pile[_get(game, holder, place)]
            if pile < FIRST_PILE:
                _put(world, holder, place, pile)  # Such a pile's number is its rank.
                continue
            is_leaky = holder == game.rules.players or pile == memory.leaky_pile[holder]
            choices = undrawn[pile]
            if is_leaky:
                choices = _not_yet_placed(game, choices, placed)
            if choices == 0:
                return False
            rank = _draw(world, choices)
            undrawn[pile] -= one(rank)
            if is_leaky:
                placed += one(rank)
            _put(world, holder, place, rank)
    return True


@part_of_caller
def _draw_cards(game: Record, world: Record, viewer: int) -> None:
    """Give the unseen places the ranks that are left, and turn all ranks into cards."""
    left = _ranks_left(game, world)
    in_sight = _cards_in_sight(game, viewer)
    taken = in_sight
    piles = world.memory[viewer].pile
    for card in range(MAX_CARDS):
        piles[card] = UNSEEN

    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            true_card = _get(game, holder, place)
            card = true_card
            if not has(in_sight, true_card):
                rank = _get(world, holder, place)
                if rank == UNSEEN:
                    rank = _draw(world, left)
                    left -= one(rank)
                suits_taken = taken >> (MAX_SUITS * rank)
                card = MAX_SUITS * rank + lowest_bit(~suits_taken)
                taken |= 1 << card
            _put(world, holder, place, card)
            piles[card] = game.memory[viewer].pile[true_card]


@part_of_caller
def _ranks_left(game: Record, world: Record) -> int:
    """A tally of the cards that `_draw_seen_ranks` has given no place."""
    left = one_of_each_below(game.rules.ranks) * game.rules.suits
    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            rank = _get(world, holder, place)
            left -= one(rank) * (rank != UNSEEN)
    return left


@part_of_caller
def _cards_in_sight(game: Record, viewer: int) -> int:
    """A mask of the cards that lie face up, and of those that the viewer holds."""
    cards = 0
    for place in range(game.pot_size):
        if not has(game.pot_face_down, place):
            cards |= 1 << game.pot[place]
    if has(game.lifting, viewer):
        for place in range(game.offer_size[viewer]):
            cards |= 1 << game.offer[viewer][place]
    return cards


@part_of_caller
def _start_memory_afresh(world: Record, seat: int) -> None:
    """The true memory of this seat is its secret, so it knows only what is in sight."""
    forget_everything(world, seat)
    for place in range(world.pot_size):
        if not has(world.pot_face_down, place):
            world.memory[seat].pile[world.pot[place]] = rank_of(world.pot[place])
    if has(world.lifting, seat):
        if world.decision == TRICK_ORDER:
            look_at_pot(world, seat)
        else:
            look_at_top(world, seat, world.offer_size[seat])


@part_of_caller
def _reopen_decisions(world: Record, viewer: int) -> None:
    """Others lift their new cards. Those who are asked before the viewer pick at random."""
    if world.lifting == 0:
        return
    world.undecided &= 1 << viewer
    picking_now = world.random_seats
    if world.undecided:
        picking_now |= (1 << viewer) - 1
    for seat in each_bit(world.lifting & ~(1 << viewer)):
        fill_offer(world, seat)
        if has(picking_now, seat):
            pick_at_random(world, seat)
    wait_or_go_on(world)


@inlined
def _draw(world: Record, tally: int) -> int:
    """The rank of a random card of the tally."""
    return rank_at(tally, random_below(world.streams, GAME_STREAM, total(tally)))


@inlined
def _not_yet_placed(game: Record, tally: int, placed: int) -> int:
    """The tally, less the cards that cannot exist beside those that are `placed` elsewhere."""
    for rank in range(game.rules.ranks):
        excess = count(tally, rank) + count(placed, rank) - game.rules.suits
        tally -= one(rank) * max(excess, 0)
    return tally


@inlined
def _cards_with(game: Record, holder: int) -> int:
    if holder == game.rules.players:
        return game.pot_size
    return game.size[holder]


@inlined
def _get(game: Record, holder: int, place: int) -> int:
    if holder == game.rules.players:
        return game.pot[place]
    return card_at(game, holder, place)


@inlined
def _put(game: Record, holder: int, place: int, card: int) -> None:
    if holder == game.rules.players:
        game.pot[place] = card
    else:
        set_card(game, holder, place, card)
