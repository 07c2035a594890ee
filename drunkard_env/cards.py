"""Cards as people write them, and hands as the engine takes them.

In the engine a card is `4 * rank + suit`.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env.checks import whole_number
from drunkard_env.rules import Rules

Hands: TypeAlias = Sequence[Sequence[int | str]]

SUITS = "♠♥♦♣"
_RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
_RANK_WORDS = (
    *("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("jack", "queen", "king", "ace"),
)
_SUIT_SPELLINGS = (
    ("♠", "♤", "s", "spade", "spades"),
    ("♥", "♡", "h", "heart", "hearts"),
    ("♦", "♢", "d", "diamond", "diamonds"),
    ("♣", "♧", "c", "club", "clubs"),
)
_EMOJI_SELECTOR = "\ufe0f"


def rank_name(rank: int, rules: Rules) -> str:
    """Every deck ends at the ace, so nine ranks start at the six and thirteen at the two."""
    return _RANK_NAMES[rank - rules.ranks]


def card_name(card: int, rules: Rules) -> str:
    return rank_name(card // 4, rules) + SUITS[card % 4]


def parse_card(text: str, rules: Rules) -> tuple[int, int | None]:
    """Read `a`, `Ace`, `10♥`, `Th` or `king of clubs` as a rank and, if it has one, a suit."""
    typed = "".join(text.lower().replace(_EMOJI_SELECTOR, "").replace(" of ", "").split())
    for rank in range(rules.ranks):
        name = rank_name(rank, rules).lower()
        for spelling in (name, _RANK_WORDS[rank - rules.ranks], "t" if name == "10" else name):
            if typed == spelling:
                return rank, None
            for suit in range(rules.suits):
                if any(typed == spelling + ending for ending in _SUIT_SPELLINGS[suit]):
                    return rank, suit
    ranks = " ".join(rank_name(rank, rules) for rank in range(rules.ranks))
    suits = " ".join(SUITS[: rules.suits])
    raise ValueError(f"unknown card {text!r}: the deck has the ranks {ranks} in the suits {suits}")


def check_hands(hands: object, rules: Rules) -> NDArray[np.int8]:
    """Given hands as a (seat, depth) array of cards, padded with -1.

    With `None` it is empty, which tells the engine to shuffle and deal.
    """
    if hands is None:
        if rules.cards % rules.players:
            raise ValueError(
                f"{rules.cards} cards ({rules.ranks} ranks × {rules.suits} suits) do not divide "
                f"evenly among {rules.players} players: change the deck or give the hands"
            )
        return np.empty((0, 0), np.int8)
    seats = _as_list("hands", hands)
    if len(seats) != rules.players:
        raise ValueError(f"hands must have {rules.players} hands, one a seat, not {len(seats)}")
    given = [
        (depth, seat, *_rank_and_suit(card, rules))
        for seat, hand in enumerate(seats)
        for depth, card in enumerate(_as_list("a hand", hand))
    ]
    cards = np.full((rules.players, rules.cards), -1, np.int8)
    free_suits = [list(range(rules.suits)) for _ in range(rules.ranks)]
    # Named suits go first. The rest go top down, so a suit tells nothing of the cards under it.
    for depth, seat, rank, suit in sorted(given, key=lambda card: (card[3] is None, card[:2])):
        if not free_suits[rank]:
            raise ValueError(
                f"hands hold too many cards of rank {rank} ({rank_name(rank, rules)}): "
                f"the deck has {rules.suits}"
            )
        if suit is None:
            suit = free_suits[rank][0]
        elif suit not in free_suits[rank]:
            raise ValueError(f"hands hold {card_name(4 * rank + suit, rules)} twice")
        free_suits[rank].remove(suit)
        cards[seat, depth] = 4 * rank + suit
    return cards


def _as_list(name: str, value: object) -> list[Any]:
    if isinstance(value, np.ndarray) and value.ndim:
        return list(value)
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise ValueError(f"{name} must be a list, not {value!r}")
    return list(value)


def _rank_and_suit(card: object, rules: Rules) -> tuple[int, int | None]:
    if isinstance(card, str):
        return parse_card(card, rules)
    return whole_number("a card's rank", card, 0, rules.ranks - 1), None
