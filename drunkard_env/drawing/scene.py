"""What there is to see at one moment. Hidden cards never get into a scene."""

import dataclasses
from collections.abc import Sequence

from drunkard_env._engine.batch import State
from drunkard_env.rules import Decision, Rules

PROMPTS: dict[Decision, str] = {
    "tie": "Tie: pick the card to play face up",
    "trick": "Pick the next card to go under the deck",
    "deck": "Arrange the deck: pick the next card from the top",
}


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


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def ending(names: Sequence[str], losers: Sequence[int], tricks: int) -> str:
    after = f"after {counted(tricks, 'trick')}"
    if not losers:
        return f"Unfinished {after}"
    if len(losers) == 1:
        return f"{says(names[losers[0]], 'lose')} {after}"
    return f"{' and '.join(names[seat] for seat in losers)} share the loss {after}"


def scene_of(rules: Rules, state: State, viewer: int | None) -> Scene:
    seats, names = range(rules.players), seat_names(rules, viewer)
    laid = [[card for by, card in state.pot if by == seat] for seat in seats]
    caption, offer = "", []
    if state.over:
        caption = ending(names, state.losers, state.tricks)
    elif viewer is not None and viewer not in state.playing:
        caption = "You are out of cards, and safe"
    elif state.decision and viewer == state.to_move:
        caption, offer = PROMPTS[state.decision], state.offer
    playing = [seat in state.playing for seat in seats]
    return Scene(rules, names, state.tricks, state.deck_sizes, playing, laid, caption, offer)
