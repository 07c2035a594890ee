"""Cards as people write them, and hands as the engine takes them.

In the engine a card is `4 * rank + suit`.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env.checks import whole_number
from drunkard_env.rules import Rules

Hands: TypeAlias = Sequence[Sequence[int | str]]
"""A list of cards for each seat, top card first. A card is a rank's number or a name, as `"K♠"`."""

SUITS = "♠♥♦♣"
_RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
_RANK_WORDS = (
    *("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("jack", "queen", "king", "ace"),
)
# Other ways to write each rank, in English and in Russian. The Latin t is ten; the Cyrillic, ace.
_RANK_SPELLINGS = (
    *("two двойка", "three тройка", "four четверка", "five пятерка", "six шестерка"),
    *("seven семерка", "eight восьмерка", "nine девятка", "t ten десятка"),
    *("jack в валет", "queen д дама", "king к король", "ace т туз"),
)
_SUIT_SPELLINGS = (
    "♠ ♤ s spade spades п пик пики пика пиковый пиковая",
    "♥ ♡ ❤ h heart hearts ч червей черви червы черв червовый червовая червонный червонная",
    "♦ ♢ d diamond diamonds б бубен бубны буби бубей бубновый бубновая",
    "♣ ♧ c club clubs т треф трефы крести крестей трефовый трефовая крестовый крестовая",
)
_FILLERS = re.compile(r"(?<![a-z])of(?![a-z])|[\s_\-.:\ufe0e\ufe0f]")


def rank_name(rank: int, rules: Rules) -> str:
    """Every deck ends at the ace, so nine ranks start at the six and thirteen at the two."""
    return _RANK_NAMES[rank - rules.ranks]


def rank_word(rank: int, rules: Rules) -> str:
    """`six` or `jack`, for a sentence."""
    return _RANK_WORDS[rank - rules.ranks]


def winning_rank(turned: Sequence[int], rules: Rules) -> int:
    """Which of these ranks is highest when they are turned up together.

    It serves to explain a trick. The engine has the same rule in a faster form, in `play.py`.
    """
    ace = rules.ranks - 1
    if rules.six_beats_ace and ace in turned and 0 in turned:
        return 0
    return max(turned)


def rank_and_suit(card: int) -> tuple[int, int]:
    """A card's number, taken apart."""
    return divmod(card, len(SUITS))


def card_name(card: int, rules: Rules) -> str:
    """As in `10♥`."""
    rank, suit = rank_and_suit(card)
    return rank_name(rank, rules) + SUITS[suit]


def parse_card(text: str, rules: Rules) -> tuple[int, int | None]:
    """Read `a`, `10♥`, `SA`, `king of clubs` or `туз пик` as a rank and, if it has one, a suit."""
    typed = _FILLERS.sub("", text.lower().replace("ё", "е"))
    spellings = _spellings(rules.ranks, rules.suits)
    if typed in spellings:
        return spellings[typed]
    ranks = " ".join(rank_name(rank, rules) for rank in range(rules.ranks))
    suits = " ".join(SUITS[: rules.suits])
    raise ValueError(f"unknown card {text!r}: the deck has the ranks {ranks} in the suits {suits}")


@functools.cache
def _spellings(ranks: int, suits: int) -> dict[str, tuple[int, int | None]]:
    """Every way to write a card of this deck, in lower case and without spaces."""
    rank_first: dict[str, tuple[int, int | None]] = {}
    suit_first: dict[str, tuple[int, int | None]] = {}
    for rank in range(ranks):
        place = rank - ranks  # Every deck ends at the ace, so count from the end.
        for name in (_RANK_NAMES[place].lower(), *_RANK_SPELLINGS[place].split()):
            rank_first.setdefault(name, (rank, None))
            for suit in range(suits):
                for sign in _SUIT_SPELLINGS[suit].split():
                    rank_first.setdefault(name + sign, (rank, suit))
                    suit_first.setdefault(sign + name, (rank, suit))
    return suit_first | rank_first  # Where both fit, the rank comes first.


class _GivenCard(NamedTuple):
    depth: int
    seat: int
    rank: int
    suit: int | None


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
    cards = np.full((rules.players, rules.cards), -1, np.int8)
    free_suits = [list(range(rules.suits)) for _ in range(rules.ranks)]
    given = _given_cards(hands, rules)
    # Named suits go first. The rest go top down, so a suit tells nothing of the cards under it.
    given.sort(key=lambda card: (card.suit is None, card.depth, card.seat))
    for card in given:
        suit = _take_suit(card, free_suits[card.rank], rules)
        cards[card.seat, card.depth] = 4 * card.rank + suit
    return cards


def _given_cards(hands: object, rules: Rules) -> list[_GivenCard]:
    seats = _as_list("hands", hands)
    if len(seats) != rules.players:
        raise ValueError(f"hands must have {rules.players} hands, one a seat, not {len(seats)}")
    return [
        _GivenCard(depth, seat, *_check_card(card, rules))
        for seat, hand in enumerate(seats)
        for depth, card in enumerate(_as_list("a hand", hand))
    ]


def _take_suit(card: _GivenCard, free_suits: list[int], rules: Rules) -> int:
    """Remove the card's suit from those that its rank has left, or the first if it names none."""
    if not free_suits:
        raise ValueError(
            f"hands hold too many cards of rank {card.rank} ({rank_name(card.rank, rules)}): "
            f"the deck has {rules.suits}"
        )
    if card.suit is None:
        return free_suits.pop(0)
    if card.suit not in free_suits:
        raise ValueError(f"hands hold {card_name(4 * card.rank + card.suit, rules)} twice")
    free_suits.remove(card.suit)
    return card.suit


def _as_list(name: str, value: object) -> list[object]:
    if isinstance(value, np.ndarray) and value.ndim > 0:
        return list(value)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    raise ValueError(f"{name} must be a list, not {value!r}")


def _check_card(card: object, rules: Rules) -> tuple[int, int | None]:
    if isinstance(card, str):
        return parse_card(card, rules)
    return whole_number("a card's rank", card, 0, rules.ranks - 1), None
