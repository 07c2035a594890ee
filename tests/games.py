"""Rules, deals and games for tests to draw on."""

import dataclasses
import random
from typing import get_args

import numba
from hypothesis import settings
from hypothesis import strategies as st

from drunkard_env import Game, Rules, observation_layout
from drunkard_env.rules import RANGES, Mode, TieBreak

MODES = get_args(Mode)
SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING, ACE = range(9)

seeds = st.integers(0, 2**32)


def examples(count):
    """For a property test. As plain Python the engine gets far fewer."""
    return settings(max_examples=count // 25 if numba.config.DISABLE_JIT else count)


def rules_of(variant="house", **options):
    return Rules.from_options({"variant": variant, **options})


def any_rules(**fixed):
    options = {
        rule.name: st.integers(*RANGES[rule.name]) if rule.type is int else st.from_type(rule.type)
        for rule in dataclasses.fields(Rules)
    } | {
        "tie_break": st.sampled_from(["face_down", *get_args(TieBreak)]),
        "face_down_cards": st.sampled_from([1, 1, 2, 3]),
        "ranks": st.sampled_from([9, 2, 3, 4, 6, 13]),
        "suits": st.sampled_from([4, 4, 1, 2, 3]),
        "max_tricks": st.sampled_from([150, 150, 1, 7]),
    }
    return st.builds(Rules, **options | {name: st.just(value) for name, value in fixed.items()})


def some_hands(rules, chance):
    """Mostly the whole deck, dealt in turn. Sometimes uneven, or part of it."""
    cards = [rank for rank in range(rules.ranks) for _ in range(rules.suits)]
    chance.shuffle(cards)
    if chance.random() < 0.7:
        return [cards[seat :: rules.players] for seat in range(rules.players)]
    hands = [[] for _ in range(rules.players)]
    for card in cards[: chance.randint(0, len(cards))]:
        chance.choice(hands).append(card)
    return hands


def positions(rules, seed):
    """Yield one game at each of its decisions, as it is played at random."""
    chance = random.Random(seed)
    game = Game(rules, seed, some_hands(rules, chance))
    while not game.over:
        yield game
        game.choose(chance.choice(game.offer))


def record_of(game):
    return game._batch.records[0]


def decks_of(game):
    record = record_of(game)
    return [
        [
            int(record["deck"][seat, (record["laid"][seat] + depth) % 64]) // 4
            for depth in range(size)
        ]
        for seat, size in enumerate(game.deck_sizes)
    ]


def cards_of(game):
    """Every card in the decks and the pot, suits included."""
    record = record_of(game)
    cards = record["pot"][: record["pot_size"]].tolist()
    for seat, size in enumerate(game.deck_sizes):
        cards += [
            int(record["deck"][seat, (record["laid"][seat] + depth) % 64]) for depth in range(size)
        ]
    return sorted(cards)


def part(observation, rules, name):
    place = observation_layout(rules)[name]
    return observation[..., place.slice].reshape(*observation.shape[:-1], *place.shape)
