"""A game's events as a story: a scene and a few words for each thing that one seat sees happen."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from drunkard_env.cards import card_name
from drunkard_env.checks import whole_number
from drunkard_env.drawing.picture import gif_bytes
from drunkard_env.drawing.scene import Scene, ending, says, seat_names
from drunkard_env.game import Game, batch_of, saved_form
from drunkard_env.layout import Event

MAX_FRAMES = 2000
_MILLISECONDS = {Event.TAKE: 500, Event.OUT: 1500}
_USUAL_MILLISECONDS, _LAST_MILLISECONDS = 900, 4000
_LAYS = (Event.OPEN, Event.FACE_DOWN, Event.FACE_UP)
_NOTHING_YET: tuple[Event, list[int], list[int]] = (Event.LOOK, [], [])
"""A game stops only where somebody looks at cards, or at its end."""


class Moment(NamedTuple):
    kind: Event
    words: str
    scene: Scene


class Story:
    """Tells a game piece by piece, as it goes on."""

    def __init__(self, game: Game, names: Sequence[str], viewer: int) -> None:
        self._game, self._rules, self._names, self._viewer = game, game.rules, names, viewer
        hands, dealt = saved_form(game).hands, self._rules.cards // len(names)
        self._sizes = [len(hand) for hand in hands] if hands else [dealt] * len(names)
        self._playing = [True] * len(names)
        self._laid: list[list[int | None]] = [[] for _ in names]
        self._tricks = self._told = 0
        self.put_under: list[int] = []
        """All the won cards that the viewer has put in order, the latest last."""

    def tell(self) -> Iterator[Moment]:
        """All that has happened since the last call."""
        events = batch_of(self._game).events(0, self._viewer, since_pick=False)[self._told :]
        events[:, 1] = (events[:, 1] + self._viewer) % self._rules.players
        self._told += len(events)
        groups = itertools.chain(_grouped(event.tolist() for event in events), [_NOTHING_YET])
        for (kind, seats, cards), (next_kind, _, _) in itertools.pairwise(groups):
            before = self.scene("")
            happen = self._lay if kind in _LAYS else self._other
            words = happen(kind, seats, cards)
            if kind in (Event.OPEN, Event.FACE_UP) and next_kind != Event.TAKE:
                words += " A tie!"
            if kind == Event.TAKE:  # Show what is taken, not the empty table.
                yield Moment(kind, words, dataclasses.replace(before, caption=words))
            else:
                offer = cards if kind in (Event.LOOK, Event.PUT) else []
                yield Moment(kind, words, self.scene(words, offer))

    def scene(self, caption: str, offer: Sequence[int] = ()) -> Scene:
        sizes, playing = list(self._sizes), list(self._playing)
        laid = [list(row) for row in self._laid]
        return Scene(self._rules, self._names, self._tricks, sizes, playing, laid, caption, offer)

    def _lay(self, kind: Event, seats: list[int], cards: list[int]) -> str:
        self._tricks += kind == Event.OPEN
        for seat, card in zip(seats, cards, strict=True):
            self._sizes[seat] -= 1
            self._laid[seat].append(None if kind == Event.FACE_DOWN else card)
        if kind == Event.FACE_DOWN:
            return "A card each face down."
        turned = ", ".join(
            f"{self._names[seat]} {card_name(card, self._rules)}"
            for seat, card in zip(seats, cards, strict=True)
        )
        return f"Trick {self._tricks}: {turned}." if kind == Event.OPEN else f"Then {turned}."

    def _other(self, kind: Event, seats: list[int], cards: list[int]) -> str:
        seat = seats[0]
        if kind == Event.TAKE:
            pot = sum(map(len, self._laid))
            self._sizes[seat] += pot
            self._laid = [[] for _ in self._names]
            decks = "–".join(map(str, self._sizes))
            return f"{says(self._names[seat], 'take')} {pot} cards (decks {decks})."
        if kind == Event.OUT:
            self._playing[seat] = False
            return f"{says(self._names[seat], 'go')} out."
        if kind == Event.PUT and self._rules.reorder == "trick" and not any(self._laid):
            self.put_under += cards
        listed = " ".join(card_name(card, self._rules) for card in cards)
        verb, rest = ("look", "at") if kind == Event.LOOK else ("put", "them in the order")
        return f"{says(self._names[seat], verb)} {rest} {listed}."


def lines_of(moments: Iterable[Moment]) -> Iterator[str]:
    """One line a trick."""
    line: list[str] = []
    for moment in moments:
        if moment.kind == Event.OPEN and line:
            yield " ".join(line)
            line = []
        line.append(moment.words)
    if line:
        yield " ".join(line)


def whole_story(game: Game, seat: int) -> Iterator[Moment]:
    """What one seat saw, and then how the game ended."""
    rules, names = game.rules, seat_names(game.rules)
    story = Story(game, names, whole_number("seat", seat, 0, rules.players - 1))
    yield from story.tell()
    words = ending(names, game.losers, game.tricks) if game.over else "The record stops here"
    yield Moment(Event.OPEN, f"{words}.", story.scene(f"{words}."))


def gif_of(moments: Iterable[Moment]) -> tuple[bytes, str]:
    """The GIF, and a note if the game was too long to show whole."""
    frames = (moment for moment in moments if moment.kind != Event.LOOK)
    shown, note = list(itertools.islice(frames, MAX_FRAMES)), ""
    if next(frames, None):
        note = f" It stops at trick {shown[-1].scene.tricks}, after {MAX_FRAMES:,} frames."
    times = [_MILLISECONDS.get(moment.kind, _USUAL_MILLISECONDS) for moment in shown[:-1]]
    return gif_bytes([moment.scene for moment in shown], [*times, _LAST_MILLISECONDS]), note


def _grouped(events: Iterable[Sequence[int]]) -> Iterator[tuple[Event, list[int], list[int]]]:
    """The cards of one lay or one offer go together."""
    group: tuple[Event, list[int], list[int]] | None = None
    for kind, seat, card in events:
        lifted = kind in (Event.LOOK, Event.PUT)
        if not (group and group[0] == kind and (lifted or (kind in _LAYS and seat > group[1][-1]))):
            if group:
                yield group
            group = (Event(kind), [], [])
        group[1].append(seat)
        group[2].append(card)
    if group:
        yield group
