"""Reading the decks of a batch of one game, to show them: as they are, or as a seat remembers."""

import functools
from typing import NamedTuple

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.machine import tally
from drunkard_env._engine.memory import FIRST_PILE
from drunkard_env._engine.record import RING


class RememberedCard(NamedTuple):
    """What a seat knows of the card at one place in a deck."""

    ranks: tuple[int, ...]
    """The ranks that it may have, of those that the seat has seen. The lowest is first."""
    may_be_unseen: bool
    """Whether it may also be a card that the seat has lost track of, or never saw."""
    mixed_with_next: bool
    """Whether it and the card under it belong to one pile, whose order the seat did not see."""

    @property
    def is_known(self) -> bool:
        """Whether the seat is sure of its rank."""
        return len(self.ranks) == 1 and not self.may_be_unseen


def true_decks(batch: Batch) -> list[list[int]]:
    """Each seat's cards, top first. No honest agent may be shown these."""
    game = batch.records[0]
    decks = []
    for seat in range(batch.rules.players):
        ring = game["deck"][seat].tolist()
        top = int(game["laid"][seat])
        decks.append([ring[(top + depth) % RING] for depth in range(game["size"][seat])])
    return decks


def remembered_decks(batch: Batch, viewer: int) -> list[list[RememberedCard]]:
    """Each seat's cards, top first, by the viewer's card memory."""
    memory = batch.records["memory"][0, viewer]
    pile_of_card = memory["pile"].tolist()
    tallies = memory["tally"].tolist()
    decks = []
    for cards in true_decks(batch):
        piles = [pile_of_card[card] for card in cards]
        deck = []
        for pile, next_pile in zip(piles, [*piles[1:], None], strict=False):
            mixed_with_next = pile >= FIRST_PILE and pile == next_pile
            deck.append(_remembered_card(tallies[pile], mixed_with_next))
        decks.append(deck)
    return decks


@functools.lru_cache(maxsize=4096)
def _remembered_card(pile_tally: int, mixed_with_next: bool) -> RememberedCard:
    ranks = tuple(rank for rank in range(tally.UNSEEN) if tally.count(pile_tally, rank))
    return RememberedCard(ranks, tally.unseen(pile_tally) > 0, mixed_with_next)
