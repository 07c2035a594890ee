"""One game as it lies on the table, read from its record into plain Python values."""

from typing import NamedTuple

import numpy as np

from drunkard_env._engine.machine.bits import each_bit, has, lowest_bit
from drunkard_env._engine.play import loser_share
from drunkard_env._engine.record import OVER, WAITING, rank_of
from drunkard_env.rules import DECISIONS, Decision


class State(NamedTuple):
    """One game as it lies on the table. Its only secrets are the cards of the seat to move."""

    learner: int
    to_move: int | None
    decision: Decision | None
    picked: list[int]
    """The cards that the seat to move has already placed in this arrangement."""
    offer: list[int]
    """The cards that it has to pick from."""
    pot: list[tuple[int, int | None]]
    """Each card as (the seat that laid it, the card). None lies face down."""
    tricks: int
    deck_sizes: list[int]
    playing: list[int]
    """The seats that have not gone out."""
    over: bool
    unfinished: bool
    losers: list[int]
    loser_share: list[float]

    @property
    def offered_ranks(self) -> list[int]:
        """The rank of each card on offer."""
        return [rank_of(card) for card in self.offer]


def state_of(game: np.void, players: int) -> State:
    """Read one item of an array of records."""
    to_move = None
    decision = None
    picked: list[int] = []
    offer: list[int] = []
    if game["stage"] == WAITING:
        to_move = lowest_bit(int(game["undecided"]))
        decision = DECISIONS[game["decision"]]
        lifted = game["offer"][to_move, : game["offer_size"][to_move]].tolist()
        picked = lifted[: game["picked"][to_move]]
        offer = lifted[len(picked) :]

    sharers = int(game["sharers"])
    unfinished = bool(game["unfinished"])
    return State(
        learner=int(game["learner"]),
        to_move=to_move,
        decision=decision,
        picked=picked,
        offer=offer,
        pot=_pot_of(game),
        tricks=int(game["tricks"]),
        deck_sizes=game["size"][:players].tolist(),
        playing=list(each_bit(int(game["playing"]))),
        over=bool(game["stage"] == OVER),
        unfinished=unfinished,
        losers=[] if unfinished else list(each_bit(sharers)),
        loser_share=[loser_share(sharers, seat) for seat in range(players)],
    )


def _pot_of(game: np.void) -> list[tuple[int, int | None]]:
    cards = game["pot"][: game["pot_size"]].tolist()
    seats = game["pot_seat"].tolist()
    face_down = int(game["pot_face_down"])
    return [
        (seats[place], None if has(face_down, place) else card) for place, card in enumerate(cards)
    ]
