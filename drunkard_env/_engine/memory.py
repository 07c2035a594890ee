"""Card memory: what one seat knows of every card, kept up as the game goes.

Each card belongs to a *pile*: cards that the viewer cannot tell apart, such as a trick that went
under a deck in an order they did not see. A pile's tally lists the ranks that its cards are among.
Piles 0 to 12 stand for "known to be this rank", and pile UNSEEN for "nothing known".

A card that leaves its pile face down takes no rank with it, so the pile keeps more ranks than it
has cards: it is *leaky*. Only the top pile of a deck can be.

Card numbers serve here as names for places. A card's rank is read only where the viewer sees it.
"""

from drunkard_env._engine.machine.bits import count_bits, each_bit, either, has, lowest_bit
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.tally import (
    MOST_OF_A_RANK,
    UNSEEN,
    count,
    one,
    only_rank,
    total,
)
from drunkard_env._engine.record import (
    MAX_CARDS,
    MAX_PILES,
    MAX_SEATS,
    PUTTING,
    Memory,
    Record,
    card_at,
    rank_of,
)

FIRST_PILE = UNSEEN + 1
"""The piles from here on are real ones, which are given out and freed as the game goes."""
NO_PILE = MAX_PILES
# A pile starts with two cards or more, so 52 cards never need all of these at once.
_REAL_PILES = (1 << MAX_PILES) - (1 << FIRST_PILE)


@compiled
def forget_everything(game: Record, viewer: int) -> None:
    """Leave the viewer knowing only the size of each deck."""
    memory = game.memory[viewer]
    for card in range(MAX_CARDS):
        memory.pile[card] = UNSEEN
    for pile in range(MAX_PILES):
        memory.tally[pile] = 0
        memory.in_deck[pile] = 0
    for rank in range(FIRST_PILE):
        memory.tally[rank] = one(rank)
    for seat in range(game.rules.players):
        memory.held[seat] = game.size[seat] * one(UNSEEN)
        memory.leaky_pile[seat] = NO_PILE
        memory.sure_rank[seat] = UNSEEN
    memory.free_piles = _REAL_PILES
    memory.spent_piles = 0


@inlined
def sure_in_decks(game: Record, viewer: int) -> int:
    """A tally of the ranks that are certain to be in some deck."""
    memory = game.memory[viewer]
    sure = 0
    for seat in range(game.rules.players):
        sure += memory.held[seat]
        leaky = memory.leaky_pile[seat]
        if leaky != NO_PILE:
            sure -= memory.tally[leaky]
    return sure


@inlined
def see_face_up(memory: Memory, seat: int, card: int) -> None:
    """A card leaves the seat's deck, and the viewer sees it."""
    pile = memory.pile[card]
    memory.held[seat] -= _narrow(memory, card, rank_of(card))
    _leave_deck(memory, seat, pile)


@inlined
def see_face_down(memory: Memory, seat: int, card: int) -> None:
    """A card leaves the seat's deck unseen. It stays in its pile until the pot is taken."""
    pile = memory.pile[card]
    if pile < FIRST_PILE:
        memory.held[seat] -= one(pile)
    else:
        memory.leaky_pile[seat] = pile
        _leave_deck(memory, seat, pile)


@compiled
def look_at_top(game: Record, seat: int, cards: int) -> None:
    """The seat lifts its own top cards and looks at them."""
    memory = game.memory[seat]
    for depth in range(cards):
        card = card_at(game, seat, depth)
        see_face_up(memory, seat, card)
        memory.held[seat] += one(rank_of(card))


@inlined
def look_at_pot(game: Record, viewer: int) -> None:
    """The winner lifts the pot, and sees the cards that lay face down."""
    for place in each_bit(game.pot_face_down):
        card = game.pot[place]
        _identify_in_pot(game.memory[viewer], game.pot_seat[place], card, rank_of(card))


@compiled
def see_top_mixed(game: Record, viewer: int, seat: int, cards: int) -> None:
    """Another seat puts its top cards in an order that the viewer does not see."""
    memory = game.memory[viewer]
    first = memory.pile[card_at(game, seat, 0)]
    last = memory.pile[card_at(game, seat, cards - 1)]
    if first == last and first >= FIRST_PILE:
        return  # They were mixed already.
    if cards == 2:
        # UNSEEN is above every rank, so this is a known rank if either card has one.
        memory.sure_rank[seat] = min(only_rank(memory.tally[first]), only_rank(memory.tally[last]))
    if last >= FIRST_PILE:
        # Any card of that pile may have been lifted, so all of it is mixed in.
        while cards < game.size[seat] and memory.pile[card_at(game, seat, cards)] == last:
            cards += 1
    _merge_top(game, memory, seat, cards)


@part_of_caller
def _merge_top(game: Record, memory: Memory, seat: int, cards: int) -> None:
    """Make one pile of so many cards at the top of the seat's deck."""
    tally, piles = _piles_on_top(game, memory, seat, cards)
    real_piles = piles & _REAL_PILES
    if real_piles:
        merged = lowest_bit(real_piles)
    elif count_bits(piles) > 1:
        merged = _new_pile(memory)
    else:
        return  # The cards are all alike to the viewer.

    for pile in each_bit(real_piles & ~(1 << merged)):
        memory.in_deck[pile] = 0
        memory.spent_piles |= 1 << pile
    leaked = total(tally) - cards
    if leaked > MOST_OF_A_RANK - game.rules.suits:
        # One leak after another could overflow a count, and such a pile says little anyway.
        all_unseen = total(tally) * one(UNSEEN)
        memory.held[seat] += all_unseen - tally
        tally = all_unseen
    if has(piles, memory.leaky_pile[seat]):
        memory.leaky_pile[seat] = merged
    memory.tally[merged] = tally
    memory.in_deck[merged] = cards
    for depth in range(cards):
        memory.pile[card_at(game, seat, depth)] = merged


@part_of_caller
def _piles_on_top(game: Record, memory: Memory, seat: int, cards: int) -> tuple[int, int]:
    """For so many top cards: a tally of the ranks that they are among, and a mask of the piles."""
    tally = 0
    piles = 0
    for depth in range(cards):
        pile = memory.pile[card_at(game, seat, depth)]
        if pile < FIRST_PILE or not has(piles, pile):
            tally += memory.tally[pile]
        piles |= 1 << pile
    return tally, piles


@compiled
def deduce_face_down(game: Record, viewer: int) -> None:
    """If a known card was one of two lifted for a tie and did not turn up, it lies face down."""
    memory = game.memory[viewer]
    for seat in each_bit(game.contenders):
        sure = memory.sure_rank[seat]
        if sure != UNSEEN and sure != rank_of(game.turned[seat]):
            place = game.pot_size - 1
            while game.pot_seat[place] != seat or not has(game.pot_face_down, place):
                place -= 1
            _identify_in_pot(memory, seat, game.pot[place], sure)
        memory.sure_rank[seat] = UNSEEN


@compiled
def rule_out_leaks(game: Record, viewer: int) -> None:
    """Strike from leaky piles the ranks whose cards are all known to be elsewhere."""
    memory = game.memory[viewer]
    elsewhere = sure_in_decks(game, viewer)
    for seat in range(game.rules.players):
        pile = memory.leaky_pile[seat]
        if pile == NO_PILE:
            continue
        for rank in range(game.rules.ranks):
            excess = count(memory.tally[pile], rank) + count(elsewhere, rank) - game.rules.suits
            if excess > 0:
                memory.tally[pile] -= excess * one(rank)
                memory.held[seat] -= excess * one(rank)


@inlined
def see_pot_taken(game: Record, viewer: int) -> None:
    """The pot goes under the winner's deck."""
    memory = game.memory[viewer]
    tally = 0
    for place in range(game.pot_size):
        card = game.pot[place]
        if memory.pile[card] >= FIRST_PILE:  # It lay face down, and now leaves its pile.
            memory.pile[card] = only_rank(memory.tally[memory.pile[card]])
        tally += one(memory.pile[card])
    memory.held[game.winner] += tally
    memory.free_piles |= memory.spent_piles & _REAL_PILES
    memory.spent_piles = 0
    for seat in range(MAX_SEATS):
        memory.sure_rank[seat] = UNSEEN
    if not _knows_order(game, viewer, tally):
        pile = _new_pile(memory)
        memory.tally[pile] = tally
        memory.in_deck[pile] = game.pot_size
        for place in range(game.pot_size):
            memory.pile[game.pot[place]] = pile


@part_of_caller
def _knows_order(game: Record, viewer: int, tally: int) -> bool:
    """Whether the viewer knows the order in which a pot with this tally goes under the deck."""
    if game.rules.reorder.trick:
        # The last pot of a game is shuffled, since nobody is asked to order it.
        return viewer == game.winner and game.stage == PUTTING
    if game.rules.put_back.high_first:
        # Where a sorted pot has unseen cards, the places of the seen ones would give them away.
        return tally < one(UNSEEN)
    return not game.rules.put_back.random


@inlined
def _new_pile(memory: Memory) -> int:
    pile = lowest_bit(memory.free_piles)
    memory.free_piles -= 1 << pile
    return pile


@inlined
def _narrow(memory: Memory, card: int, rank: int) -> int:
    """Take a card of known rank out of its pile, and return what the pile's tally loses."""
    pile = memory.pile[card]
    is_listed = count(memory.tally[pile], rank) > 0
    lost = one(either(is_listed, rank, UNSEEN))
    memory.tally[pile] -= either(pile >= FIRST_PILE, lost, 0)
    memory.pile[card] = rank
    return lost


@inlined
def _leave_deck(memory: Memory, seat: int, pile: int) -> None:
    """Count a card of the pile as laid. With the last one, any ranks that leaked go too."""
    # Piles below FIRST_PILE are counted too, to save a branch. Nothing reads their counts.
    memory.in_deck[pile] -= 1
    spent = memory.in_deck[pile] == 0
    memory.spent_piles |= int(spent) << pile
    if pile == memory.leaky_pile[seat] and spent:
        memory.held[seat] -= memory.tally[pile]
        memory.leaky_pile[seat] = NO_PILE


@inlined
def _identify_in_pot(memory: Memory, seat: int, card: int, rank: int) -> None:
    """The viewer learns the rank of a card that the seat laid face down."""
    pile = memory.pile[card]
    lost = _narrow(memory, card, rank)
    if pile == memory.leaky_pile[seat]:
        memory.held[seat] -= lost
