"""Playing a game slowly, so that it can be looked at between its picks.

A *round* ends where a new trick or a new round of a tie is about to start. It runs the engine's own
functions as plain Python, which is quick enough for one game and needs no compile.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.decisions import pick
from drunkard_env._engine.events import unpack_event
from drunkard_env._engine.machine.plain import run_plain
from drunkard_env._engine.play import check_players, lay_cards, put_picks, take_pot
from drunkard_env._engine.record import (
    CHECKING,
    DECK_ORDER,
    FIRST_LAY_OF_TIE,
    LAYING,
    MAX_EVENTS,
    OPENING_LAY,
    OVER,
    PUTTING,
    TAKING,
    WAITING,
    Records,
)


class Round(NamedTuple):
    """What happened in one round."""

    events: list[tuple[int, int, int]]
    """Every seat's, as (kind, seat, card)."""
    picks_made: int
    """Since the deal."""


def play_rounds(batch: Batch, picks: Sequence[int]) -> Iterator[Round]:
    """Play a batch of one game that has just been dealt, as far as the picks go.

    At each round that it yields, the batch holds the game as that round left it. The first round
    is the deal, in which nothing may have happened yet.
    """
    latest: Round = run_plain(_play_round, batch.records, picks, 0)
    yield latest
    while True:
        latest = run_plain(_play_round, batch.records, picks, latest.picks_made)
        if not latest.events:
            return
        yield latest


def _play_round(games: Records, picks: Sequence[int], picks_made: int) -> Round:
    game = games[0]
    first_event = game.event_count
    round_is_over = False
    while game.stage != OVER and not round_is_over:
        if game.stage == CHECKING:
            check_players(game)
            round_is_over = game.lay in (OPENING_LAY, FIRST_LAY_OF_TIE)
        elif game.stage == LAYING:
            lay_cards(game)
        elif game.stage == TAKING:
            take_pot(game)
        elif game.stage == PUTTING:
            put_picks(game)
            round_is_over = game.decision == DECK_ORDER
        elif game.stage == WAITING and picks_made < len(picks):
            pick(game, picks[picks_made])
            picks_made += 1
        else:
            break
    numbers = range(first_event, game.event_count)
    events = [unpack_event(game.events[number % MAX_EVENTS]) for number in numbers]
    return Round(events, picks_made)
