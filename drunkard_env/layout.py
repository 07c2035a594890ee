"""The parts of an observation, by name. `engine/knowledge/observation.py` writes them."""

import math
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from drunkard_env.checks import one_of
from drunkard_env.engine.knowledge.observation import AHEAD, BEHIND, LARGE_OFFER
from drunkard_env.rules import Rules, check_rules

View = Literal["table", "memory", "open"]
VIEWS: tuple[View, ...] = get_args(View)


class Part(NamedTuple):
    """One named stretch of an observation: `observation[part.slice].reshape(part.shape)`."""

    slice: slice
    shape: tuple[int, ...]
    meaning: str


def observation_layout(rules: Rules, view: View = "memory") -> dict[str, Part]:
    """The parts of an observation, in order. Seats count round the table from the viewer's."""
    players, ranks = check_rules(rules).players, rules.ranks
    parts: list[tuple[str, tuple[int, ...], str]] = [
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
    if one_of("view", view, VIEWS) != "table":
        parts += [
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
                (BEHIND, 3),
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
    layout, start = {}, 0
    for name, shape, meaning in parts:
        layout[name] = Part(slice(start, start + math.prod(shape)), shape, meaning)
        start += math.prod(shape)
    return layout


def observation_size(rules: Rules, view: View) -> int:
    return sum(math.prod(part.shape) for part in observation_layout(rules, view).values())


def check_observations(observations: NDArray[Any], view: View, width: int) -> NDArray[np.float32]:
    """For agents that are compiled: another agent may pass its own view on to them."""
    if observations.shape[1:] != (width,):
        raise ValueError(
            f"this agent takes the {view} view, with {width} numbers a game, "
            f"not observations in the shape {observations.shape}"
        )
    return np.ascontiguousarray(observations, np.float32)
