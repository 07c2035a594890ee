"""A scene as text."""

from collections.abc import Sequence

from drunkard_env.cards import card_name
from drunkard_env.drawing.scene import Scene
from drunkard_env.rules import Rules

_CARDS_PER_LINE = 12


def draw_text(scene: Scene) -> str:
    """A row of cards for each seat, then the caption and any cards on offer."""
    pot = sum(map(len, scene.laid))
    lines = [f"Trick {scene.tricks}, pot {pot}"]
    width = max(map(len, scene.names))
    for seat, name in enumerate(scene.names):
        deck = f"deck {scene.deck_sizes[seat]:>2}" if scene.playing[seat] else "out"
        lines += _beside(f"{name:<{width}}  {deck:<7}  ", scene.laid[seat], scene.rules)
    if scene.caption:
        lines.append(scene.caption)
    if scene.offer:
        lines += _beside("", scene.offer, scene.rules)
    return "\n".join(line.rstrip() for line in lines)


def draw_cards(cards: Sequence[int], rules: Rules) -> str:
    """Some cards side by side."""
    return "\n".join(_beside("", cards, rules))


def _beside(label: str, cards: Sequence[int | None], rules: Rules) -> list[str]:
    """The lines that show some cards, to the right of a label."""
    if not cards:
        return [label]
    lines = []
    for start in range(0, len(cards), _CARDS_PER_LINE):
        faces = [_face(card, rules) for card in cards[start : start + _CARDS_PER_LINE]]
        lines += ["".join(row) for row in zip(*faces, strict=True)]
    labels = [" " * len(label)] * len(lines)
    labels[1] = label  # It stands level with the names of the first cards.
    return [start + line for start, line in zip(labels, lines, strict=True)]


def _face(card: int | None, rules: Rules) -> tuple[str, str, str]:
    if card is None:
        return "┌───┐", "│░░░│", "└───┘"
    return "┌───┐", f"│{card_name(card, rules):>3}│", "└───┘"
