import numpy as np
import pytest
from hypothesis import given

from drunkard_env import Game, observation_layout
from drunkard_env._engine.machine.plain import run_plain
from drunkard_env._engine.machine.tally import UNSEEN, one, total, unseen
from drunkard_env._engine.memory import FIRST_PILE, see_top_mixed
from drunkard_env.game import batch_of
from tests.games import (
    ACE,
    EIGHT,
    JACK,
    KING,
    NINE,
    QUEEN,
    SEVEN,
    SIX,
    TEN,
    any_rules,
    cards_of,
    examples,
    part,
    positions,
    record_of,
    rules_of,
    seeds,
)

pytestmark = [pytest.mark.fast, pytest.mark.bounds]


def chances(*ranks):
    return np.bincount(ranks, minlength=9) / len(ranks)


def seen(game, name, seat=0, view="memory"):
    return part(game.observe(seat, view), game.rules, name)


def play_until(game, tricks):
    """Everyone keeps their cards in the order of the offer."""
    while game.tricks < tricks:
        game.choose(game.offer[0])
    return game


def test_the_table_view_part_by_part():
    game = Game(rules_of(), hands=[[NINE, KING, SEVEN, SIX], [NINE, TEN, TEN]])
    observation = game.observe(0, "table")
    parts = {
        name: observation[place.slice].tolist()
        for name, place in observation_layout(game.rules, "table").items()
    }
    expected = {
        "decision": [1, 0, 0],
        "offer_size": [2 / 8],
        "picked": [0],
        "offer_range": [2 / 9, 8 / 9],
        "pot_size": [2 / 36],
        "deck_sizes": [3 / 36, 2 / 36],
        "contenders": [1, 1],
        "offer": chances(SEVEN, KING) / 2,
        "pot": chances(NINE) / 2,
    }
    assert parts == {name: pytest.approx(values) for name, values in expected.items()}
    assert (game.observe(0)[: len(observation)] == observation).all()


def test_a_pair_that_the_other_won_lines_up_with_the_pick():
    game = play_until(Game(rules_of("reorder"), hands=[[SEVEN, ACE], [KING, NINE]]), 2)
    assert game.to_move == 0
    assert seen(game, "meets")[0] == pytest.approx(
        np.array([chances(SEVEN, KING)] * 2 + [np.zeros(9)] * 2)
    )
    assert seen(game, "same_pile").tolist() == [[1, 0, 0, 0]]
    assert seen(game, "decks")[1] == pytest.approx(chances(SEVEN, KING) / 2)
    assert seen(game, "meets", view="open")[0, :2].argmax(axis=1).tolist() == [SEVEN, KING]


def test_when_one_of_a_pair_turns_up_the_other_is_known():
    game = play_until(Game(rules_of("reorder"), hands=[[SEVEN, ACE], [KING, NINE]]), 3)
    assert seen(game, "decks")[1] == pytest.approx(chances(KING) / 4)


def test_unseen_cards_follow_from_those_not_accounted_for():
    game = Game(rules_of("deck", ranks=3, suits=2), hands=[[0, 2, 2], [1, 0, 1]])
    assert seen(game, "unseen") == pytest.approx([1 / 3, 2 / 3, 0])
    assert seen(game, "decks")[1] * 2 == pytest.approx([1, 2, 0])


def test_the_cards_before_the_pick_tell_its_fate():
    hands = [[SEVEN, KING, ACE, SIX], [KING, NINE, TEN, EIGHT]]
    game = play_until(Game(rules_of("reorder"), hands=hands), 3)
    # Seat 0 has put king, nine under a card not yet seen. They will meet the pair seven, king.
    assert seen(game, "before") == pytest.approx(
        np.array([[0, 0, 0], [0, 0, 0], [8 / 9, 1, 0.5], [4 / 9, 1, 0]])
    )
    assert seen(game, "fate") == pytest.approx([0, 0.5])


def test_a_known_card_that_was_lifted_and_did_not_turn_up_lay_face_down():
    hands = [[SEVEN, EIGHT, KING, SIX, SIX, ACE, NINE], [KING, JACK]]
    game = Game(rules_of(), hands=hands)
    for rank in (KING, JACK, JACK, SIX, SIX, SIX, SIX):
        if game.to_move == 1 and rank in game.offer:
            game.choose(rank)
    # Seat 1 tied with the king, lifted the seven and the jack, and turned up the jack.
    assert game.deck_sizes == [2, 1]
    while game.to_move == 1:
        game.choose(game.offer[0])
    assert seen(game, "decks")[1].sum() * 4 == pytest.approx(game.deck_sizes[1])
    assert not any(record_of(game)["memory"][0]["held"][1:] >> 4 * UNSEEN)


def test_a_fixed_put_back_is_known_to_all():
    rules = rules_of("tie", put_back="winner_last")
    game = Game(rules, hands=[[SEVEN, TEN, SIX, ACE], [QUEEN, TEN]])
    assert seen(game, "decks")[1] == pytest.approx(chances(SEVEN, QUEEN) / 2)
    assert seen(game, "same_pile").sum() == 0


@examples(150)
@given(any_rules(), seeds)
def test_memory_never_contradicts_the_cards(rules, seed):
    for game in positions(rules, seed):
        for viewer, memory in enumerate(record_of(game)["memory"][: rules.players]):
            tallies, piles = memory["tally"].tolist(), memory["pile"].tolist()
            for card in cards_of(game):
                pile, rank = piles[card], card // 4
                if pile > UNSEEN:
                    tallies[pile] -= 1 << 4 * (rank if tallies[pile] >> 4 * rank & 15 else UNSEEN)
                    assert tallies[pile] >= 0
                else:
                    assert pile in (rank, UNSEEN)
            for view in ("memory", "open", "events"):
                observation = game.observe(viewer, view)
                assert 0 <= observation.min() <= observation.max() <= 1


@examples(100)
@given(any_rules(tie_break="face_up"), seeds)
def test_without_face_down_cards_the_counts_are_exact(rules, seed):
    for game in positions(rules, seed):
        seat = game.to_move
        sizes = np.roll(game.deck_sizes, -seat)
        assert seen(game, "decks", seat).sum(axis=1) * rules.suits == pytest.approx(sizes, abs=1e-3)
        assert (seen(game, "meets", seat)[seen(game, "meets", seat, "open") > 0] > 0).all()


@pytest.mark.parametrize(("leaked", "given_up"), [(11, False), (12, True)])
def test_a_pile_that_has_leaked_too_much_is_given_up_before_a_count_overflows(leaked, given_up):
    """Play seldom gets this far, so the pile is put there: the other's top card, among many."""
    records = batch_of(Game(rules_of("deck"), 0)).records
    game = run_plain(lambda games: games[0], records)
    memory = game.memory[0]
    pile = FIRST_PILE
    memory.tally[pile] = sum(one(card // 4) for card in range(leaked + 1))
    memory.pile[game.deck[1][0]] = pile
    memory.in_deck[pile] = 1
    memory.leaky_pile[1] = pile
    memory.held[1] += memory.tally[pile] - one(UNSEEN)
    see_top_mixed(game, 0, 1, 2)
    assert (total(memory.tally[pile]), total(memory.held[1])) == (leaked + 2, leaked + 18)
    assert unseen(memory.tally[pile]) == (leaked + 2 if given_up else 1)
