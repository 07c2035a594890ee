"""One or more dealt cases for each numbered rule of docs/rules.md."""

import collections
import itertools

import pytest

from drunkard_env import Game, Rules
from tests.games import ACE, EIGHT, JACK, KING, NINE, QUEEN, SEVEN, SIX, TEN, decks_of, rules_of

pytestmark = [pytest.mark.fast, pytest.mark.bounds]


def book(hands, **options):
    options = {"players": len(hands), "put_back": "seat_order"} | options
    return Game(rules_of("classic", **options), hands=hands)


def one_trick(hands, **options):
    return book(hands, max_tricks=1, **options)


def test_1_names_are_ranks_and_suits_never_matter():
    assert decks_of(one_trick([["6♠", "10h", "Ace"], ["7 of clubs", "q"]])) == [
        [TEN, ACE],
        [QUEEN, SIX, SEVEN],
    ]
    assert book([["K♠"], ["K♣"]]).losers == [0, 1]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_2_all_cards_are_dealt_evenly(players):
    decks = decks_of(Game(rules_of("deck", players=players), seed=1))
    assert [len(deck) for deck in decks] == [36 // players] * players
    assert collections.Counter(itertools.chain(*decks)) == dict.fromkeys(range(9), 4)


def test_2_a_deck_that_does_not_divide_needs_hands():
    rules = Rules(players=3, ranks=13)
    with pytest.raises(ValueError, match=r"52 cards .* do not divide evenly among 3"):
        Game(rules)
    assert Game(rules, hands=[[12], [3], [4]]).losers == [0]


def test_2_an_empty_hand_goes_out_before_the_first_trick():
    game = book([[], [ACE], [KING]], mode="first_out")
    assert (game.losers, game.tricks) == ([0], 0)


def test_3_the_highest_card_takes_the_table():
    assert decks_of(one_trick([[NINE, SIX], [KING, SEVEN], [TEN, EIGHT]])) == [
        [SIX],
        [SEVEN, NINE, KING, TEN],
        [EIGHT],
    ]


@pytest.mark.parametrize(
    "cards",
    sorted({*itertools.permutations([SIX, ACE, KING]), *itertools.permutations([SIX, ACE, ACE])}),
)
def test_4_the_six_wins_with_an_ace_whoever_lays_them(cards):
    assert book([[card] for card in cards]).losers == [cards.index(SIX)]


def test_4_the_six_is_lowest_without_an_ace_or_without_the_rule():
    assert book([[SIX], [SEVEN]]).losers == [1]
    assert book([[SIX], [ACE]], six_beats_ace=False).losers == [1]
    assert book([[0], [12]], ranks=13).losers == [0]


def test_4_sixes_tie_over_an_ace():
    hands = [[SIX, SEVEN], [SIX, EIGHT], [ACE, KING]]
    assert one_trick(hands, tie_break="face_up", tie_players="tied").deck_sizes == [0, 5, 1]


def test_4_an_ace_from_earlier_in_the_tie_does_not_count():
    assert book([[ACE, ACE, SIX], [ACE, TEN, SEVEN]]).losers == [1]


def test_5_only_the_new_face_up_cards_count():
    hands = [[NINE, ACE, SEVEN], [NINE, SIX, EIGHT]]
    assert book(hands).losers == [1]
    assert one_trick([[NINE, KING, SIX], [NINE, TEN, SIX]], tie_break="face_up").deck_sizes == [
        5,
        1,
    ]


def test_5_everyone_lays_and_ties_repeat():
    hands = [
        [KING, SIX, TEN, SIX, SEVEN],
        [KING, SIX, TEN, SIX, EIGHT],
        [SEVEN, ACE, NINE, ACE, JACK],
    ]
    game = book(hands)
    assert (game.losers, game.tricks, game.deck_sizes) == ([2], 1, [0, 0, 15])


def test_5_a_tie_below_the_highest_card_is_no_tie():
    assert one_trick([[TEN, SIX], [TEN, SIX], [KING, SIX]]).deck_sizes == [1, 1, 4]


@pytest.mark.parametrize("face_down", [1, 2, 3])
def test_6_running_dry_at_each_lay_of_a_tie(face_down):
    filler = [SIX, SIX, SEVEN, SEVEN]
    for laid in range(face_down + 1):
        hands = [[KING, *filler[:laid]], [KING, EIGHT, EIGHT, NINE, NINE]]
        game = book(hands, mode="first_out", face_down_cards=face_down)
        assert (game.losers, game.tricks, game.deck_sizes) == ([0], 1, [0, 4 - laid])
        assert book(hands, face_down_cards=face_down).losers == [1]


def test_6_who_wins_with_their_last_card_plays_on():
    game = book([[ACE], [SEVEN, EIGHT]], mode="first_out")
    assert (game.losers, game.tricks) == ([1], 2)


def test_6_a_player_outside_the_tie_goes_out_too():
    hands = [[KING, SIX, SEVEN], [KING, SIX, EIGHT], [NINE]]
    assert book(hands, mode="first_out", tie_players="tied").losers == [2]
    assert book(hands).deck_sizes == [0, 7, 0]


def test_7_the_mode_decides_who_loses():
    hands = [[SEVEN], [ACE, ACE], [EIGHT, NINE]]
    assert book(hands, mode="first_out").losers == [0]
    assert book(hands, mode="last_with_cards").losers == [1]


def test_8_losses_at_the_same_lay_are_shared():
    assert book([[SEVEN], [EIGHT], [NINE], [ACE]], mode="first_out").loser_share == [1 / 3] * 3 + [
        0
    ]
    assert book([[SEVEN], [KING, SIX], [KING, SIX]]).loser_share == [0, 0.5, 0.5]


def test_9_a_game_is_unfinished_unless_the_last_trick_ends_it():
    hands = [[ACE, ACE], [SEVEN, SEVEN], [EIGHT]]
    cut = book(hands, max_tricks=1)
    assert (cut.over, cut.unfinished, cut.losers, cut.loser_share) == (
        True,
        True,
        [],
        [0.5, 0.5, 0],
    )
    whole = book(hands, max_tricks=2)
    assert (whole.unfinished, whole.losers, whole.tricks) == (False, [0], 2)


def test_10_only_the_tied_lay_and_each_tie_narrows_them():
    hands = [[KING, TEN, SIX, SIX], [KING, TEN, NINE, SIX], [KING, EIGHT, ACE], [SEVEN, ACE]]
    assert one_trick(hands, tie_break="face_up", tie_players="tied").deck_sizes == [1, 10, 1, 1]


def test_10_the_last_tied_player_takes_the_trick_at_once():
    hands = [[KING], [KING, SIX], [SEVEN, ACE]]
    assert decks_of(one_trick(hands, tie_players="tied")) == [[], [SIX, KING, KING, SEVEN], [ACE]]


def test_10_the_others_carry_on_from_the_lay_where_the_tied_ran_dry():
    rules = rules_of("tie", players=4, tie_players="tied", max_tricks=1)
    others = [[SEVEN, NINE, ACE], [SEVEN, TEN, SIX]]
    at_first_lay = Game(rules, hands=[[KING], [KING], *others])
    assert (at_first_lay.to_move, at_first_lay.offer) == (2, [NINE, ACE])
    at_second_lay = Game(rules, hands=[[KING, EIGHT], [KING, EIGHT], *others])
    assert (at_second_lay.over, at_second_lay.deck_sizes) == (True, [0, 0, 1, 9])


@pytest.mark.parametrize(
    ("put_back", "order"),
    [
        ("seat_order", [TEN, SIX, TEN, ACE, SEVEN, KING]),
        ("winner_first", [TEN, ACE, SEVEN, KING, TEN, SIX]),
        ("winner_last", [SEVEN, KING, TEN, SIX, TEN, ACE]),
        ("high_first", [ACE, KING, TEN, TEN, SEVEN, SIX]),
    ],
)
def test_put_back_orders(put_back, order):
    hands = [[TEN, SIX], [TEN, ACE], [SEVEN, KING]]
    assert (
        decks_of(book(hands, tie_break="face_up", six_beats_ace=False, put_back=put_back))[1]
        == order
    )


def test_tie_picks_are_asked_in_seat_order_and_take_effect_together():
    game = Game(rules_of("tie"), hands=[[NINE, KING, SEVEN], [NINE, TEN, EIGHT]])
    assert (game.to_move, game.decision, game.offer) == (0, "tie", [KING, SEVEN])
    game.choose(KING)
    assert (game.to_move, game.offer, decks_of(game)[0]) == (1, [TEN, EIGHT], [KING, SEVEN])
    game.choose(TEN)
    assert game.losers == [0]


def test_nobody_is_asked_with_one_rank_or_too_few_cards():
    assert Game(rules_of("tie"), hands=[[NINE, KING, KING], [NINE, TEN]]).over


def test_the_tie_pick_is_the_deepest_of_its_rank_and_stays_when_the_trick_ends_early():
    rules = rules_of(
        "tie",
        players=3,
        tie_players="tied",
        face_down_cards=3,
        max_tricks=1,
        put_back="winner_first",
    )
    game = Game(rules, hands=[[NINE, KING, SIX, KING, TEN], [NINE, EIGHT], [SEVEN, ACE]])
    game.choose(KING)
    assert decks_of(game)[0] == [SIX, TEN, KING, NINE, KING, NINE, EIGHT, SEVEN]


def test_the_first_pick_of_a_trick_is_played_first():
    game = Game(
        rules_of("reorder", players=3), hands=[[KING], [SEVEN, SIX, SIX], [TEN, EIGHT, SIX]]
    )
    assert (game.decision, game.offer) == ("trick", [KING, SEVEN, TEN])
    game.choose(TEN)
    game.choose(SEVEN)
    assert (game.offer, decks_of(game)[0]) == ([TEN, SIX, EIGHT], [SEVEN, KING])


def test_a_deck_is_arranged_again_once_the_arranged_cards_are_laid():
    game = Game(rules_of("deck", put_back="seat_order"), hands=[[SEVEN, KING], [TEN, TEN, TEN]])
    assert (game.to_move, game.decision, game.offer, game.tricks) == (0, "deck", [SEVEN, KING], 0)
    game.choose(KING)
    assert (game.to_move, game.offer, game.tricks) == (0, [KING, TEN], 2)
