"""Card memory: what one seat knows of every card, kept up as the game goes.

Each card belongs to a *pile*: cards that the viewer cannot tell apart, such as a trick that went
under a deck in an order they did not see. A pile's tally lists the ranks that its cards are among.
Piles 0 to 12 stand for "known to be this rank", and pile UNSEEN for "nothing known".

A card that leaves its pile face down takes no rank with it, so the pile keeps more ranks than it
has cards: it is *leaky*. Only the top pile of a deck can be.

Card numbers serve here as names for places. A card's rank is read only where the viewer sees it.
"""

from drunkard_env._engine.machine.bits import each_bit, either, has, lowest_bit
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
    Record,
    card_at,
    rank_of,
)

FIRST_PILE = UNSEEN + 1
NO_PILE = MAX_PILES
# A pile starts with two cards or more, so 52 cards never need all of these at once.
_ALL_PILES = (1 << MAX_PILES) - (1 << FIRST_PILE)


@compiled
def forget_everything(game: Record, viewer: int) -> None:
    memory = game.memory[viewer]
    for card in range(MAX_CARDS):
        memory.pile[card] = UNSEEN
    for pile in range(MAX_PILES):
        memory.tally[pile], memory.in_deck[pile] = one(pile) if pile < FIRST_PILE else 0, 0
    for seat in range(game.rules.players):
        memory.held[seat] = game.size[seat] * one(UNSEEN)
        memory.leaky_pile[seat] = NO_PILE
        memory.sure_rank[seat] = UNSEEN
    memory.free_piles = _ALL_PILES
    memory.spent_piles = 0


@inlined
def sure_in_decks(game: Record, viewer: int) -> int:
    """A tally of the ranks that are certain to be in some deck."""
    memory, sure = game.memory[viewer], 0
    for seat in range(game.rules.players):
        pile = memory.leaky_pile[seat]
        sure += memory.held[seat] - (memory.tally[pile] if pile != NO_PILE else 0)
    return sure


@inlined
def see_face_up(memory: Record, seat: int, card: int) -> None:
    """A card leaves the seat's deck, and the viewer sees it."""
    pile = memory.pile[card]
    memory.held[seat] -= _narrow(memory, card, rank_of(card))
    _leave_deck(memory, seat, pile)


@inlined
def see_face_down(memory: Record, seat: int, card: int) -> None:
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
    for place in each_bit(game.pot_face_down):
        card = game.pot[place]
        _identify_in_pot(game.memory[viewer], game.pot_seat[place], card, rank_of(card))


@compiled
def see_top_mixed(game: Record, viewer: int, seat: int, cards: int) -> None:
    """Another seat puts its top cards in an order that the viewer does not see."""
    memory = game.memory[viewer]
    first, last = memory.pile[card_at(game, seat, 0)], memory.pile[card_at(game, seat, cards - 1)]
    if first == last and first >= FIRST_PILE:
        return
    if cards == 2:
        ranks = only_rank(memory.tally[first]), only_rank(memory.tally[last])
        memory.sure_rank[seat] = min(ranks)
    while (
        last >= FIRST_PILE
        and cards < game.size[seat]
        and memory.pile[card_at(game, seat, cards)] == last
    ):
        cards += 1
    tally, piles = 0, 0
    for depth in range(cards):
        pile = memory.pile[card_at(game, seat, depth)]
        if pile < FIRST_PILE or not has(piles, pile):
            tally += memory.tally[pile]
        piles |= 1 << pile
    if piles & _ALL_PILES:
        merged = lowest_bit(piles & _ALL_PILES)
    elif piles & (piles - 1):
        merged = _new_pile(memory)
    else:
        return
    for pile in each_bit(piles & _ALL_PILES & ~(1 << merged)):
        memory.in_deck[pile] = 0
        memory.spent_piles |= 1 << pile
    if total(tally) - cards > MOST_OF_A_RANK - game.rules.suits:
        # One leak after another could overflow a count, and such a pile says little anyway.
        memory.held[seat] += total(tally) * one(UNSEEN) - tally
        tally = total(tally) * one(UNSEEN)
    if has(piles, memory.leaky_pile[seat]):
        memory.leaky_pile[seat] = merged
    memory.tally[merged], memory.in_deck[merged] = tally, cards
    for depth in range(cards):
        memory.pile[card_at(game, seat, depth)] = merged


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
    memory, elsewhere = game.memory[viewer], sure_in_decks(game, viewer)
    for seat in range(game.rules.players):
        pile = memory.leaky_pile[seat]
        for rank in range(game.rules.ranks if pile != NO_PILE else 0):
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
        if memory.pile[card] >= FIRST_PILE:
            memory.pile[card] = only_rank(memory.tally[memory.pile[card]])
        tally += one(memory.pile[card])
    memory.held[game.winner] += tally
    memory.free_piles |= memory.spent_piles & _ALL_PILES
    memory.spent_piles = 0
    for seat in range(MAX_SEATS):
        memory.sure_rank[seat] = UNSEEN
    if not _knows_order(game, viewer, tally):
        pile = _new_pile(memory)
        memory.tally[pile], memory.in_deck[pile] = tally, game.pot_size
        for place in range(game.pot_size):
            memory.pile[game.pot[place]] = pile


@part_of_caller
def _knows_order(game: Record, viewer: int, tally: int) -> bool:
    if game.rules.reorder.trick:
        # The last pot of a game is shuffled, since nobody is asked to order it.
        return bool(viewer == game.winner and game.stage == PUTTING)
    # Where a sorted pile has unseen cards, the places of the seen ones would give them away.
    put_back = game.rules.put_back
    return not (put_back.random or (put_back.high_first and tally >= one(UNSEEN)))


@inlined
def _new_pile(memory: Record) -> int:
    pile = lowest_bit(memory.free_piles)
    memory.free_piles -= 1 << pile
    return pile


@inlined
def _narrow(memory: Record, card: int, rank: int) -> int:
    """Take a card of known rank out of its pile, and return what the pile's tally loses."""
    pile = memory.pile[card]
    lost = one(either(count(memory.tally[pile], rank) > 0, rank, UNSEEN))
    memory.tally[pile] -= either(pile >= FIRST_PILE, lost, 0)
    memory.pile[card] = rank
    return lost


@inlined
def _leave_deck(memory: Record, seat: int, pile: int) -> None:
    # Piles below FIRST_PILE are counted too, to save a branch. Nothing reads their counts.
    memory.in_deck[pile] -= 1
    spent = memory.in_deck[pile] == 0
    memory.spent_piles |= int(spent) << pile
    if pile == memory.leaky_pile[seat] and spent:
        memory.held[seat] -= memory.tally[pile]
        memory.leaky_pile[seat] = NO_PILE


@inlined
def _identify_in_pot(memory: Record, seat: int, card: int, rank: int) -> None:
    pile = memory.pile[card]
    lost = _narrow(memory, card, rank)
    if pile == memory.leaky_pile[seat]:
        memory.held[seat] -= lost
