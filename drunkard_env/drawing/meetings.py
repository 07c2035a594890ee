"""What the cards on offer will meet, as far as the seat to move has seen."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.decks import remembered_decks
from drunkard_env.cards import winning_rank
from drunkard_env.drawing import words
from drunkard_env.layout import observation_layout


class Odds(NamedTuple):
    """What may come of turning up a card."""

    takes: float
    """The chance that it takes the trick at once."""
    ties: float


class Meetings:
    """For the pick that a batch of one game waits for.

    A *place* counts the cards that are still to be ordered, from 0. A tie has only place 0, which
    is the card that is turned up.

    Args:
        batch: The game.
        names: Each seat's, as shown.
    """

    def __init__(self, batch: Batch, names: Sequence[str]) -> None:
        self._rules = batch.rules
        self._names = names
        self._state = batch.state(0)
        self._seat = self._state.to_move or 0
        self._decks = remembered_decks(batch, self._seat)
        seen = batch.observe(batch.rows, batch.rows + self._seat, "memory")[0]
        layout = observation_layout(self._rules)
        self._chances = seen[layout["meets"].slice].reshape(layout["meets"].shape)
        self._fate = seen[layout["fate"].slice]
        self._contenders = seen[layout["contenders"].slice]

    def cards_met(self, place: int) -> str:
        """As in `6 or A`. With more than two players, it says whose each card is."""
        met = {
            self._names[seat]: words.one_of_these(
                self._decks[seat][self._depths(place)], self._rules
            )
            for seat in self._rivals()
        }
        if not met:
            return "no card"
        if self._rules.players == 2:
            return met.popitem()[1]
        return "; ".join(f"{cards} from {name}" for name, cards in met.items())

    def odds(self, rank: int, place: int) -> Odds | None:
        """For this rank at one of the first places, if the others pick at random.

        It is None if one of them has yet to win the card that it meets.
        """
        if self._state.decision == "tie":
            place = self._rules.face_down_cards
        roles = [(seat - self._seat) % self._rules.players for seat in self._rivals()]
        chances = [self._chances[role - 1, place].tolist() for role in roles]
        if not chances or not all(map(any, chances)):
            return None
        takes = 0.0
        ties = 0.0
        for met in itertools.product(range(self._rules.ranks), repeat=len(chances)):
            chance = math.prod(chances[rival][its_rank] for rival, its_rank in enumerate(met))
            turned = [rank, *met]
            best = winning_rank(turned, self._rules)
            if turned.count(best) > 1:
                ties += chance
            elif best == rank:
                takes += chance
        return Odds(takes, ties)

    def chance_to_be_in_tie(self) -> float:
        """That the seat's earlier cards start a tie, in which the card at place 0 is laid."""
        return min(float(self._fate.sum()), 1.0)

    def _rivals(self) -> list[int]:
        """The other seats that will turn up a card."""
        others = [seat for seat in self._state.playing if seat != self._seat]
        with_cards = [seat for seat in others if self._decks[seat]]
        if self._state.decision != "tie":
            return with_cards
        return [
            seat
            for seat in with_cards
            if self._contenders[(seat - self._seat) % self._rules.players]
            and len(self._decks[seat]) > self._rules.face_down_cards
        ]

    def _depths(self, place: int) -> slice:
        """Where in a rival's deck the card for this place lies."""
        if self._state.decision == "tie":  # The rival may turn up any of the cards that it lifts.
            return slice(0, self._rules.face_down_cards + 1)
        depth = len(self._state.picked) + place
        if self._state.decision == "trick":
            depth += self._state.deck_sizes[self._seat]
        return slice(depth, depth + 1)
