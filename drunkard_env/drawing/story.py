"""A game's events as a story: a scene and a few words for each thing that happens."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.rounds import play_rounds
from drunkard_env.cards import card_name
from drunkard_env.drawing import words
from drunkard_env.drawing.scene import Scene
from drunkard_env.layout import Event
from drunkard_env.rules import Decision, Rules
from drunkard_env.saved import SavedGame

_LAYS = (Event.OPEN, Event.FACE_DOWN, Event.FACE_UP)


class Happening(NamedTuple):
    """Events that go together: the cards of one lay, or those of one seat's decision."""

    kind: Event
    seats: list[int]
    cards: list[int]


class Moment(NamedTuple):
    """One happening, told."""

    happening: Happening
    words: str
    scene: Scene


class Story:
    """Follows a game's events from its deal, and keeps track of the table.

    Args:
        dealt: The game before its first trick.
        names: Each seat's, as shown.
    """

    def __init__(self, dealt: Batch, names: Sequence[str]) -> None:
        self._rules: Rules = dealt.rules
        self._names = names
        self._sizes = dealt.state(0).deck_sizes
        self._playing = [True] * len(names)
        self._laid: list[list[int | None]] = [[] for _ in names]
        self._tricks = 0

    def tell(self, events: Iterable[Sequence[int]]) -> Iterator[Moment]:
        """Go on with these events, each as (kind, seat, card)."""
        for happening in _grouped(events):
            if happening.kind in _LAYS:
                yield self._lay(happening)
            elif happening.kind == Event.TAKE:
                yield self._take(happening)
            elif happening.kind == Event.OUT:
                yield self._go_out(happening)
            elif happening.kind == Event.PUT:  # It lists the cards that LOOK does, so one will do.
                yield self._put_back(happening)

    def scene(self, caption: str = "", offer: Sequence[int] = ()) -> Scene:
        """The table as it lies now."""
        sizes = list(self._sizes)
        playing = list(self._playing)
        laid = [list(row) for row in self._laid]
        return Scene(self._rules, self._names, self._tricks, sizes, playing, laid, caption, offer)

    def _lay(self, lay: Happening) -> Moment:
        for seat in lay.seats:
            self._sizes[seat] -= 1
        if lay.kind == Event.FACE_DOWN:
            for seat in lay.seats:
                self._laid[seat].append(None)
            told = "A card each face down."
        elif lay.kind == Event.OPEN:
            self._tricks += 1
            told = f"Trick {self._tricks}: {self._turn_up(lay)}"
        else:
            told = f"Face up: {self._turn_up(lay)}"
        return Moment(lay, told, self.scene(told))

    def _turn_up(self, lay: Happening) -> str:
        """Put the cards on the table, and say whose they are and what comes of them."""
        turned = []
        for seat, card in zip(lay.seats, lay.cards, strict=True):
            self._laid[seat].append(card)
            turned.append(f"{self._names[seat]} {card_name(card, self._rules)}")
        return " ".join([f"{', '.join(turned)}.", *words.remarks_on(lay.cards, self._rules)])

    def _take(self, take: Happening) -> Moment:
        before = self.scene()  # The scene shows what is taken, not the empty table.
        winner = take.seats[0]
        pot = sum(map(len, self._laid))
        self._sizes[winner] += pot
        self._laid = [[] for _ in self._names]
        decks = "–".join(map(str, self._sizes))
        told = f"{words.says(self._names[winner], 'take')} {pot} cards (decks {decks})."
        return Moment(take, told, dataclasses.replace(before, caption=told))

    def _go_out(self, out: Happening) -> Moment:
        seat = out.seats[0]
        self._playing[seat] = False
        told = f"{words.says(self._names[seat], 'go')} out."
        return Moment(out, told, self.scene(told))

    def _put_back(self, put: Happening) -> Moment:
        decision: Decision = "trick"
        if any(self._laid):  # Only in a tie does anyone decide while cards lie on the table.
            decision = "tie"
        elif self._rules.reorder == "deck":
            decision = "deck"
        told = words.pick_made(self._names[put.seats[0]], decision, put.cards, self._rules)
        return Moment(put, told, self.scene(told, put.cards))


def whole_story(game: SavedGame, names: Sequence[str], viewer: int | None) -> Iterator[Moment]:
    """The game from its deal to its last words, with the viewer's picks or else every seat's."""
    batch = game.deal()
    story = Story(batch, names)
    for played in play_rounds(batch, game.picks):
        for moment in story.tell(played.events):
            kind, seats, _ = moment.happening
            if kind != Event.PUT or viewer in (None, seats[0]):
                yield moment
    state = batch.state(0)
    told = "The record stops here."
    if state.over:
        told = f"{words.ending(names, state)}."
    # Like the opening of a trick, the last words start a line of their own.
    yield Moment(Happening(Event.OPEN, [], []), told, story.scene(told))


def lines_of(moments: Iterable[Moment]) -> Iterator[str]:
    """One line a trick."""
    line: list[str] = []
    for moment in moments:
        if moment.happening.kind == Event.OPEN and line:
            yield " ".join(line)
            line = []
        line.append(moment.words)
    if line:
        yield " ".join(line)


def _grouped(events: Iterable[Sequence[int]]) -> Iterator[Happening]:
    group: Happening | None = None
    for kind, seat, card in events:
        if group is None or not _belongs_to(group, kind, seat):
            if group:
                yield group
            group = Happening(Event(kind), [], [])
        group.seats.append(seat)
        group.cards.append(card)
    if group:
        yield group


def _belongs_to(group: Happening, kind: int, seat: int) -> bool:
    if kind != group.kind:
        return False
    if kind in _LAYS:
        return seat > group.seats[-1]  # Each lay goes once round the table, from seat 0.
    return seat == group.seats[-1]
