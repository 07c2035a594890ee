"""What a seat is shown: the views, their parts, and events. The engine takes its offsets here."""

import enum
import functools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env.checks import one_of
from drunkard_env.rules import Rules, check_rules

View = Literal["table", "memory", "open", "events", "full_memory", "forecast"]
"""The name of a view, which says what an observation holds. docs/environment.md describes each."""
Parts = list[tuple[str, tuple[int, ...], str]]
"""Each part's name, shape and meaning."""

AHEAD = 4
"""The part `meets` covers so many cards from the pick on. That is no fewer than a tie can lift."""
BEHIND = 4
"""The part `before` covers so many cards before the pick."""
BEFORE_WIDTH = 3
RANK, LINED_UP, MEETS_EQUAL = range(BEFORE_WIDTH)
"""The numbers that `before` has for each card."""
LARGE_OFFER = 8
"""The part `offer_size` is 1 from so many cards on."""
FORECAST_TERMS = (
    "at a tie choice: the chance of taking the pot",
    "at a tie choice: the chance of another tie",
    "at an order: the card value won in tricks that these cards open",
    "at an order: the card value won in ties that these cards settle",
    "at an order, with two players: the card value won in all, if the rest is ordered well",
    "at an order, with two players: the same, as a number of cards",
)
"""What the `forecast` view works out for a pick. Cards that are lost count against those won."""


class Event(enum.IntEnum):
    """The kind of an event, which is the first column of `info["events"]`.

    The second column is the seat, counted from the viewer's. The third is the card's rank, or -1
    where the event shows no card.
    """

    OPEN = 0
    """A trick's opening card, face up."""
    FACE_DOWN = 1
    """A card laid face down in a tie. It has no rank."""
    FACE_UP = 2
    """A card laid face up in a tie."""
    TAKE = 3
    """The seat takes the pot."""
    OUT = 4
    """The seat has no cards and goes out."""
    LOOK = 5
    """A card that the viewer lifts for a decision, in the order of the offer."""
    PUT = 6
    """A card that the viewer puts back, in the order that it will be played."""


class Part(NamedTuple):
    """One named stretch of an observation: `observation[part.slice].reshape(part.shape)`."""

    slice: slice
    """Where its numbers lie in the observation."""
    shape: tuple[int, ...]
    """The shape that they have when they are not laid out in one row."""
    meaning: str
    """What they say, and how they are scaled."""


def _table_parts(rules: Rules) -> Parts:
    players = rules.players
    ranks = rules.ranks
    return [
        ("decision", (3,), "one-hot: tie choice, order of a trick, order of the deck"),
        ("offer_size", (1,), f"cards on offer / {LARGE_OFFER}, at most 1"),
        ("picked", (1,), "cards already picked in this arrangement / cards"),
        ("offer_range", (2,), "lowest and highest rank on offer, as (rank + 1) / ranks"),
        ("pot_size", (1,), "cards in the pot / cards"),
        ("deck_sizes", (players,), "per seat, cards in the deck / cards"),
        ("contenders", (players,), "per seat, 1 if it lays cards in this trick"),
        ("offer", (ranks,), "per rank, cards on offer / suits"),
        ("pot", (ranks,), "per rank, face-up cards in the pot / suits"),
    ]


def _memory_parts(rules: Rules) -> Parts:
    players = rules.players
    ranks = rules.ranks
    return [
        ("unseen", (ranks,), "per rank, the chance that a card never seen has it"),
        ("decks", (players, ranks), "per seat and rank, the expected count / suits"),
        (
            "meets",
            (players - 1, AHEAD, ranks),
            f"per opponent, for this pick and the {AHEAD - 1} cards after it, the chance of "
            "each rank that it meets; all 0 where the opponent has yet to win that card",
        ),
        (
            "same_pile",
            (players - 1, AHEAD),
            "for each of those cards, 1 if it shares a pile with the next one",
        ),
        (
            "before",
            (BEHIND, BEFORE_WIDTH),
            f"for each of your {BEHIND} cards before the pick, earliest first: "
            "(rank + 1) / ranks, or 0 if unknown; 1 if it is known and lines up with a card; "
            "the chance that it meets its equal",
        ),
        (
            "fate",
            (2,),
            "the chance that those cards' ties put the pick face down, "
            "and that they make it the card that settles a tie",
        ),
    ]


def _full_memory_parts(rules: Rules) -> Parts:
    players = rules.players
    cards = rules.cards
    ranks = rules.ranks
    return [
        *_memory_parts(rules),
        ("face_down", (ranks,), "per rank, the expected face-down cards in the pot / suits"),
        (
            "cards",
            (players, cards, ranks),
            "per seat and card of its deck, top first, the chance of each rank; all 0 below the "
            "deck. Cards that you are ordering count as in yours: the picks, then the offer, mixed",
        ),
        ("piles", (players, cards), "for each of those cards, 1 if it shares a pile with the next"),
    ]


def _forecast_parts(rules: Rules) -> Parts:
    terms = len(FORECAST_TERMS)
    return [
        ("share", (1,), "your share of all card value; a pot that is not won yet is split evenly"),
        (
            "share_ahead",
            (1,),
            "the share that you can expect once your present cards are played; "
            "with more than two players, the same as `share`",
        ),
        (
            "more_with_highest",
            (terms,),
            "per term, how much more of it the highest card on offer brings than the lowest, "
            "times 4 and at most 1; 0 if it brings less",
        ),
        ("more_with_lowest", (terms,), "the same for the lowest card, against the highest"),
    ]


def _event_parts(rules: Rules) -> Parts:
    # Two players who order their tricks pick often. In other games more happens in between.
    picks_often = rules.players == 2 and rules.reorder == "trick"
    window = 64 if picks_often else 128
    return [
        ("new_events", (1,), f"events in the window that came after your last pick / {window}"),
        ("lost_events", (1,), "1 if the window does not reach back to your last pick"),
        (
            "events",
            (window, 3),
            "newest first: (kind + 1) / 7, seat / (players − 1), and (rank + 1) / ranks or 0; "
            "all 0 where there is no event",
        ),
    ]


class ViewKind(NamedTuple):
    """What a view shows, and what the engine must keep up for it."""

    number: int
    """Its name in the engine."""
    more_parts: Callable[[Rules], Parts] = lambda rules: []
    """Its parts after the table's. `observe` in the engine's `observation.py` writes them."""
    keeps_memory: bool = False
    """Whether it needs the seat's card memory."""
    keeps_events: bool = False
    """Whether it needs the game's events."""
    cheats: bool = False
    """Whether it shows hidden cards."""


VIEWS: dict[View, ViewKind] = {
    "table": ViewKind(0),
    "memory": ViewKind(1, _memory_parts, keeps_memory=True),
    "open": ViewKind(2, _memory_parts, cheats=True),
    "events": ViewKind(3, _event_parts, keeps_events=True),
    "full_memory": ViewKind(4, _full_memory_parts, keeps_memory=True),
    "forecast": ViewKind(5, _forecast_parts, keeps_memory=True),
}


def observation_layout(rules: Rules, view: View = "memory") -> dict[str, Part]:
    """Say what each number of an observation means.

    An observation is one flat row of numbers, made of named parts. Where a part has a number for
    each seat, the seats count round the table from the viewer's.

    Args:
        rules: The game's rules. A part's size may depend on the players and on the deck.
        view: The name of the view, such as `"table"` or `"memory"`.

    Returns:
        Each part by its name, in the order of the observation.

    Raises:
        TypeError: If `rules` is not a `Rules` value.
        ValueError: If there is no such view.
    """
    check_rules(rules)
    kind = VIEWS[one_of("view", view, VIEWS)]
    layout = {}
    start = 0
    for name, shape, meaning in _table_parts(rules) + kind.more_parts(rules):
        stop = start + math.prod(shape)
        layout[name] = Part(slice(start, stop), shape, meaning)
        start = stop
    return layout


@functools.lru_cache
def observation_size(rules: Rules, view: View) -> int:
    """How many numbers an observation of this view has."""
    return sum(math.prod(part.shape) for part in observation_layout(rules, view).values())


def check_observations(
    observations: NDArray[np.generic], view: View, width: int
) -> NDArray[np.float32]:
    """Make observations safe for a compiled agent, which checks no bounds.

    Their width can be wrong, since another agent may pass its own view on to that one.
    """
    if observations.shape[1:] != (width,):
        raise ValueError(
            f"this agent takes the {view} view, with {width} numbers a game, "
            f"not observations in the shape {observations.shape}"
        )
    return np.ascontiguousarray(observations, np.float32)
