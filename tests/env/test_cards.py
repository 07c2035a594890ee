import pytest

from drunkard_env import Rules
from drunkard_env.cards import card_name, parse_card, rank_name

pytestmark = pytest.mark.fast

SPELLINGS = {
    "A": ["a", "Ace", " A ", "Т", "туз"],
    "10": ["10", "T", "десятка"],
    "A♠": ["SA", "♠A", "as", "туз пик", "пиковый туз", "Тп", "ace_of_spades"],
    "A♥": ["A❤️", "A♥\ufe0f", "Туз червей"],
    "A♦": ["Т♦", "♦Т", "ТБ"],
    "10♦": ["T♦", "dT"],
    "10♥": ["Th", "10 H", "H-10", "ten of hearts"],
    "Q♥": ["queen_♥", "Д♥", "дама червей"],
    "K♠": ["К♠", "K♠"],
    "J♣": ["В♣", "валет треф", "валет крести"],
    "6♦": ["шестёрка бубен", "Шестерка буби", "D6"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_cards_as_people_type_them(name):
    for typed in SPELLINGS[name]:
        rank, suit = parse_card(typed, Rules())
        read = rank_name(rank, Rules()) if suit is None else card_name(4 * rank + suit, Rules())
        assert read == name, typed


@pytest.mark.parametrize("typed", ["", "♠", "5♠", "ace of cups", "♠A♥", "пик", "-"])
def test_what_is_no_card_of_the_deck(typed):
    with pytest.raises(ValueError, match="unknown card"):
        parse_card(typed, Rules())
