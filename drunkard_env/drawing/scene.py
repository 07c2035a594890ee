"""What there is to see at one moment. Hidden cards never get into a scene."""

import dataclasses
from collections.abc import Sequence

from drunkard_env._engine.batch import State
from drunkard_env.drawing.words import PROMPTS, ending, seat_names
from drunkard_env.rules import Rules


@dataclasses.dataclass(frozen=True)
class Scene:
    """A table, ready to be drawn as text or as a picture. Its lists go by seat."""

    rules: Rules
    names: Sequence[str]
    tricks: int
    deck_sizes: Sequence[int]
    playing: Sequence[bool]
    laid: Sequence[Sequence[int | None]]
    """Each seat's cards in the pot. None is a card that lies face down."""
    caption: str
    offer: Sequence[int] = ()


def scene_of(rules: Rules, state: State, viewer: int | None) -> Scene:
    """The table as the viewer sees it. With no viewer, as everyone sees it."""
    seats = range(rules.players)
    names = seat_names(rules, viewer)
    laid = [[card for by, card in state.pot if by == seat] for seat in seats]
    playing = [seat in state.playing for seat in seats]
    caption = ""
    offer = []
    if state.over:
        caption = ending(names, state)
    elif viewer is not None and viewer not in state.playing:
        caption = "You are out of cards, and safe"
    elif state.decision and viewer == state.to_move:
        caption = PROMPTS[state.decision]
        offer = state.offer
    return Scene(rules, names, state.tricks, state.deck_sizes, playing, laid, caption, offer)
