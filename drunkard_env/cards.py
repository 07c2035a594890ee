"""Cards as people write them, and hands as the engine takes them.

In the engine a card is `4 * rank + suit`.
"""

import itertools
import re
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
    return divmod(card, len(SUITS))


def card_name(card: int, rules: Rules) -> str:
    rank, suit = rank_and_suit(card)
    return rank_name(rank, rules) + SUITS[suit]


def parse_card(text: str, rules: Rules) -> tuple[int, int | None]:
    """Read `a`, `10♥`, `SA`, `king of clubs` or `туз пик` as a rank and, if it has one, a suit."""
    typed = _FILLERS.sub("", text.lower().replace("ё", "е"))
    for suit_first, rank in itertools.product((False, True), range(rules.ranks)):
        for name in (rank_name(rank, rules).lower(), *_RANK_SPELLINGS[rank - rules.ranks].split()):
            if typed == name:
                return rank, None
            for suit in range(rules.suits):
                for sign in _SUIT_SPELLINGS[suit].split():
                    if typed == (sign + name if suit_first else name + sign):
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
        (depth, seat, *_check_card(card, rules))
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


def _as_list(name: str, value: Any) -> list[Any]:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    if isinstance(value, str | bytes) or not (is_array or isinstance(value, Sequence)):
        raise ValueError(f"{name} must be a list, not {value!r}")
    return list(value)


def _check_card(card: object, rules: Rules) -> tuple[int, int | None]:
    if isinstance(card, str):
        return parse_card(card, rules)
    return whole_number("a card's rank", card, 0, rules.ranks - 1), None
