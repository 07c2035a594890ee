"""A seat's picks in a game. The whole of an order counts as one pick."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from drunkard_env import Decision, Game, Rules
from drunkard_env._engine.for_training import Batch
from drunkard_env.cards import rank_name
from drunkard_env.drawing.meetings import Meetings
from drunkard_env.drawing.scene import Scene, scene_of
from drunkard_env.drawing.words import seat_names
from drunkard_env.game import game_of, saved_form, state_of
from drunkard_training.evaluation.ranking import points

MAX_PICKS = 20_000
_VERBS = {"tie": "turned up", "trick": "put under", "deck": "arranged"}
_RECORD = Batch(Rules(), 1).records.dtype

Ranks: TypeAlias = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Pick:
    """The card turned up in a tie, or a whole order of cards.

    Its figures are fractions, so 0.05 is 5 points. They are None where the review has no prices.
    """

    trick: int
    """The number of the trick in which it was made."""
    decision: Decision
    """What it was for: `"tie"`, or the order of a `"trick"` or of the `"deck"`."""
    ranks: Ranks
    """The rank that was turned up, or the order, the first to be played first."""
    rules: Rules = dataclasses.field(repr=False)
    """Those of its game."""
    offer: Ranks = dataclasses.field(repr=False)
    """The ranks that there were to pick from, one for each card."""
    record: bytes = dataclasses.field(repr=False)
    """The game as it waited for this pick. A review keeps thousands, so it is no `Game`."""
    number: int = dataclasses.field(default=0, repr=False)
    """Where it ends among the saved game's picks, in which an order takes one for each card."""
    reference: Ranks = ()
    """What the reference agent picks there."""
    cost: float | None = None
    """What it added to the chance of losing, beside the reference's pick. It may be below 0."""
    chance: float | None = None
    """Of losing, after this pick."""
    better: Ranks | None = None
    """The reference's pick, if that is clearly ahead. Then this pick is a mistake."""

    @property
    def differs(self) -> bool:
        """Whether the reference agent would have picked otherwise."""
        return self.ranks != self.reference

    def left_after(self, ranks: Sequence[int]) -> list[int]:
        """The cards that are still to be placed. A tie takes only one pick.

        Args:
            ranks: The start of an order.
        """
        if ranks and self.decision == "tie":
            return []
        return list((collections.Counter(self.offer) - collections.Counter(ranks)).elements())

    def asks_after(self, ranks: Sequence[int]) -> bool:
        """Whether there is still a choice to make.

        Args:
            ranks: The start of an order.
        """
        return len(set(self.left_after(ranks))) > 1

    def game(self) -> Game:
        """The game as it waited for this pick. It can be played on, but it has no past to save."""
        return game_of(as_batch([self]))

    def __str__(self) -> str:
        text = f"Trick {self.trick}: {_VERBS[self.decision]} {named(self.ranks, self.rules)}"
        if self.better:
            text += f"; {named(self.better, self.rules)} was better"
        elif self.differs:
            text += f", not {named(self.reference, self.rules)}"
        if self.cost is None:
            return f"{text}."
        return f"{text}. Cost: {points(self.cost)} points."


def scene_at(pick: Pick) -> Scene:
    """The table as the seat to move saw it."""
    state = state_of(pick.game())
    return scene_of(pick.rules, state, state.to_move)


def named(ranks: Ranks, rules: Rules) -> str:
    """As in `K 10 6`."""
    return " ".join(rank_name(rank, rules) for rank in ranks)


def pending_pick(batch: Batch) -> Pick:
    """The pick that a batch of one game waits for, with no ranks yet."""
    state = batch.state(0)
    assert state.decision
    offer = tuple(state.offered_ranks)
    return Pick(state.tricks, state.decision, (), batch.rules, offer, batch.records.tobytes())


def picks_made(game: Game, seat: int, most: int = MAX_PICKS) -> list[Pick]:
    """Up to `most` picks of a seat. A bare batch plays the game again, far faster than a `Game`."""
    saved = saved_form(game)
    batch = saved.deal()
    made: list[Pick] = []
    ranks: list[int] = []
    for number, rank in enumerate(saved.picks):
        if batch.run_on(batch.rows)[0] == seat:  # In a Game, a seat's role is its number.
            if not ranks:
                pick = pending_pick(batch)
            ranks.append(rank)
            if not pick.asks_after(ranks):
                made.append(dataclasses.replace(pick, ranks=tuple(ranks), number=number))
                ranks = []
        if len(made) > most:
            raise ValueError(f"a review takes up to {most:,} picks a game: lower max_tricks")
        batch.pick(batch.rows, np.array([rank]))
    return made


def cards_to_meet(pick: Pick, names: Sequence[str] = ()) -> str:
    """A sentence on what the pick would meet, by its seat's card memory."""
    met = Meetings(as_batch([pick]), names or seat_names(pick.rules)).cards_met(0)
    if pick.decision == "tie":
        return f"By the cards seen so far, this card meets {met}."
    return f"By the cards seen so far, the first card meets {met}."


def as_batch(picks: Sequence[Pick]) -> Batch:
    """Copies of the games as they waited for these picks, one a row."""
    records = bytearray().join(each.record for each in picks)
    return Batch(picks[0].rules, np.frombuffer(records, _RECORD))
