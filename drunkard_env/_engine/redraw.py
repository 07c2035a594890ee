"""Drawing anew all that a seat cannot know, in agreement with its card memory."""

from typing import Any

from drunkard_env._engine.deal import seed_streams
from drunkard_env._engine.decisions import fill_offer, pick_at_random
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
    PUTTING,
    RING,
    TRICK_ORDER,
    WAITING,
    Record,
    card_at,
    rank_of,
    set_card,
)

_MOST_TRIES = 100_000


@part_of_caller
def redraw(game: Record, world: Record, viewer: int, cheat: bool, seed: Any) -> None:
    """Turn `world`, a copy of `game`, into one that the viewer cannot tell from it.

    With `cheat` the cards stay, and only the random state and others' picks are drawn anew.
    """
    _wipe(world, viewer)
    if cheat:
        for holder in range(game.rules.players + 1):
            for place in range(_cards_with(game, holder)):
                _put(world, holder, place, _get(game, holder, place))
    redraw_cards(game, world, viewer, cheat, seed)
    for seat in range(game.rules.players):
        if seat != viewer or cheat:
            _start_memory_afresh(world, seat)


@compiled
def redraw_cards(game: Record, world: Record, viewer: int, cheat: bool, seed: Any) -> None:
    """The part of `redraw` that matters to a rollout, which reads no memory."""
    seed_streams(world, seed)
    if not cheat:
        _draw_seen_ranks(game, world, viewer)
        _draw_cards(game, world, viewer)
    _reopen_decisions(world, viewer)


@part_of_caller
def _wipe(world: Record, viewer: int) -> None:
    """Clear all that hidden cards could be read from, down to slots no longer in use."""
    world.seed = world.next_game = world.games_begun = 0
    world.pick_digest = 0
    for seat in range(world.rules.players):
        world.turned[seat] = 0
        if seat != viewer:
            world.events_at_pick[seat] = world.event_count
        for depth in range(RING):
            world.deck[seat][depth] = 0
        holding = seat == viewer and has(world.lifting, seat)
        if not holding:
            world.offer_size[seat] = world.picked[seat] = world.on_offer[seat] = 0
        for place in range(world.offer_size[seat], MAX_CARDS):
            world.offer[seat][place] = 0
    for place in range(MAX_CARDS):
        world.pot[place] = 0
    for place in range(MAX_EVENTS):
        if place >= world.event_count:
            world.events[place] = 0
        elif not is_seen_by(int(world.events[place]), viewer):
            world.events[place] = without_card(world.events[place])


@part_of_caller
def _draw_seen_ranks(game: Record, world: Record, viewer: int) -> None:
    """Fill each place of `world` with a rank from its pile, which may be UNSEEN."""
    for _ in range(_MOST_TRIES):
        dealt_out = _try_seen_ranks(game, world, viewer)
        for pile in range(FIRST_PILE, MAX_PILES):
            world.memory[viewer].tally[pile] = game.memory[viewer].tally[pile]
        if dealt_out:
            return
    raise RuntimeError("no deal agrees with the card memory")


@inlined
def _try_seen_ranks(game: Record, world: Record, viewer: int) -> bool:
    """Leaky piles may list the same card, so one can take the last rank that another needs."""
    memory, undrawn = game.memory[viewer], world.memory[viewer].tally
    placed = sure_in_decks(game, viewer)
    for place in range(game.pot_size):
        placed += one(min(memory.pile[game.pot[place]], UNSEEN))
    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            rank = pile = memory.pile[_get(game, holder, place)]
            if pile >= FIRST_PILE:
                leaky = holder == game.rules.players or pile == memory.leaky_pile[holder]
                choices = _not_yet_placed(game, undrawn[pile], placed) if leaky else undrawn[pile]
                if choices == 0:
                    return False
                rank = _draw(world, choices)
                undrawn[pile] -= one(rank)
                placed += one(rank) * leaky
            _put(world, holder, place, rank)
    return True


@part_of_caller
def _draw_cards(game: Record, world: Record, viewer: int) -> None:
    """Give the unseen places the ranks that are left, and turn all ranks into cards."""
    left = one_of_each_below(game.rules.ranks) * game.rules.suits
    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            rank = _get(world, holder, place)
            left -= one(rank) * (rank != UNSEEN)
    in_sight = taken = _cards_in_sight(game, viewer)
    piles = world.memory[viewer].pile
    for card in range(MAX_CARDS):
        piles[card] = UNSEEN
    for holder in range(game.rules.players + 1):
        for place in range(_cards_with(game, holder)):
            card = true_card = _get(game, holder, place)
            if not has(in_sight, true_card):
                rank = _get(world, holder, place)
                if rank == UNSEEN:
                    rank = _draw(world, left)
                    left -= one(rank)
                card = 4 * rank + lowest_bit(~(taken >> (4 * rank)))
                taken |= 1 << card
            _put(world, holder, place, card)
            piles[card] = game.memory[viewer].pile[true_card]


@part_of_caller
def _cards_in_sight(game: Record, viewer: int) -> int:
    cards = 0
    for place in range(game.pot_size):
        cards |= int(not has(game.pot_face_down, place)) << game.pot[place]
    for place in range(game.offer_size[viewer] if has(game.lifting, viewer) else 0):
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
    before_viewer = (1 << viewer) - 1 if world.undecided else 0
    for seat in each_bit(world.lifting & ~(1 << viewer)):
        fill_offer(world, seat)
        if has(before_viewer | world.random_seats, seat):
            pick_at_random(world, seat)
    world.stage = WAITING if world.undecided else PUTTING


@inlined
def _draw(world: Record, tally: int) -> int:
    return rank_at(tally, random_below(world.streams, GAME_STREAM, total(tally)))


@inlined
def _not_yet_placed(game: Record, tally: int, placed: int) -> int:
    for rank in range(game.rules.ranks):
        tally -= one(rank) * max(count(tally, rank) + count(placed, rank) - game.rules.suits, 0)
    return tally


# A holder is a seat, for its deck, or one past the last seat, for the pot.


@inlined
def _cards_with(game: Record, holder: int) -> int:
    return int(game.pot_size if holder == game.rules.players else game.size[holder])


@inlined
def _get(game: Record, holder: int, place: int) -> int:
    return int(game.pot[place]) if holder == game.rules.players else card_at(game, holder, place)


@inlined
def _put(game: Record, holder: int, place: int, card: int) -> None:
    if holder == game.rules.players:
        game.pot[place] = card
    else:
        set_card(game, holder, place, card)
