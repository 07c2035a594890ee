"""What there is to see at one moment. Hidden cards never get into a scene."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from drunkard_env.engine.record import OVER
from drunkard_env.rules import Rules

PROMPTS = (
    "Tie: pick the card to play face up",
    "Pick the next card to go under the deck",
    "Arrange the deck: pick the next card from the top",
)


@dataclasses.dataclass(frozen=True)
class Scene:
    rules: Rules
    names: Sequence[str]
    tricks: int
    deck_sizes: Sequence[int]
    playing: Sequence[bool]
    laid: Sequence[Sequence[int | None]]
    """Each seat's cards in the pot. None is a card that lies face down."""
    caption: str
    offer: Sequence[int] = ()


def seat_names(rules: Rules, viewer: int | None = None) -> list[str]:
    return ["You" if seat == viewer else f"Seat {seat}" for seat in range(rules.players)]


def says(name: str, verb: str) -> str:
    """`You take`, but `Seat 1 takes`."""
    return f"{name} {verb}" if name == "You" else f"{name} {verb}{'es' if verb == 'go' else 's'}"


def ending(names: Sequence[str], losers: Sequence[int], tricks: int) -> str:
    after = f"after {tricks} trick{'s' * (tricks != 1)}"
    if not losers:
        return f"Unfinished {after}"
    if len(losers) == 1:
        return f"{says(names[losers[0]], 'lose')} {after}"
    return f"{' and '.join(names[seat] for seat in losers)} share the loss {after}"


def scene_of(rules: Rules, record: Any, viewer: int | None) -> Scene:
    seats, names = range(rules.players), seat_names(rules, viewer)
    laid: list[list[int | None]] = [[] for _ in seats]
    for place in range(record["pot_size"]):
        face_down = record["pot_face_down"] >> place & 1
        laid[record["pot_seat"][place]].append(None if face_down else int(record["pot"][place]))
    playing = [bool(record["playing"] >> seat & 1) for seat in seats]
    caption, offer = "", []
    if record["stage"] == OVER:
        losers = [seat for seat in seats if record["sharers"] >> seat & 1]
        caption = ending(names, [] if record["unfinished"] else losers, int(record["tricks"]))
    elif viewer is not None and not playing[viewer]:
        caption = "You are out of cards, and safe"
    elif viewer is not None and record["undecided"] >> viewer & 1:
        caption = PROMPTS[record["decision"]]
        offer = record["offer"][viewer, record["picked"][viewer] : record["offer_size"][viewer]]
    sizes, cards = record["size"].tolist(), [int(card) for card in offer]
    return Scene(rules, names, int(record["tricks"]), sizes, playing, laid, caption, cards)
