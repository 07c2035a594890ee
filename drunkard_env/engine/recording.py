"""Playing on while writing down all that happens, hidden cards included."""

from typing import Any

from drunkard_env.engine.base.bits import each_bit, has
from drunkard_env.engine.base.jit import inlined, kernel
from drunkard_env.engine.play import check_players, lay_cards, put_picks, take_pot
from drunkard_env.engine.record import (
    CHECKING,
    LAYING,
    MAX_CARDS,
    OPENING_LAY,
    PUTTING,
    TAKING,
    WAITING,
    Record,
    Records,
)
from drunkard_env.engine.rows import needed_seats, role_to_move

OPEN, FACE_DOWN, FACE_UP, TAKE, OUT, LOOK, PUT = range(7)
NO_CARD = -1
_MOST_PER_STAGE = MAX_CARDS + 4


@kernel
def record_rows(games: Records, rows: Any, for_learner: bool, roles: Any, log: Any) -> Any:
    """`run_rows`, logging (row, kind, seat, card). Returns the events and the rows completed.

    It stops early when the log is nearly full.
    """
    logged = 0
    for index in range(len(rows)):
        game = games[rows[index]]
        needed = needed_seats(game, for_learner)
        # Like `run_on`, it notices between lays that a needed seat is out.
        while game.stage < WAITING and game.playing & needed == needed:
            if logged + 4 * _MOST_PER_STAGE > len(log):
                return logged, index
            first, logged = logged, _play_lay(game, log, logged)
            for event in range(first, logged):
                log[event, 0] = rows[index]
        roles[index] = role_to_move(game, needed)
    return logged, len(rows)


@inlined
def _play_lay(game: Record, log: Any, at: int) -> int:
    if game.stage == PUTTING:
        at = _note_offers(game, PUT, log, at)
        put_picks(game)
    if game.stage == CHECKING:
        playing = game.playing
        check_players(game)
        for seat in each_bit(playing & ~game.playing):
            at = _note(log, at, OUT, seat, NO_CARD)
        at = _note_offers(game, LOOK, log, at)
    if game.stage == LAYING:
        first, opening = game.pot_size, game.lay == OPENING_LAY
        lay_cards(game)
        for place in range(first, game.pot_size):
            kind = OPEN if opening else FACE_DOWN if has(game.pot_face_down, place) else FACE_UP
            at = _note(log, at, kind, game.pot_seat[place], game.pot[place])
    if game.stage == TAKING:
        at = _note(log, at, TAKE, game.winner, NO_CARD)
        take_pot(game)
        at = _note_offers(game, LOOK, log, at)
    return at


@inlined
def _note_offers(game: Record, kind: int, log: Any, at: int) -> int:
    for seat in each_bit(game.lifting):
        for place in range(game.offer_size[seat]):
            at = _note(log, at, kind, seat, game.offer[seat, place])
    return at


@inlined
def _note(log: Any, at: int, kind: int, seat: int, card: int) -> int:
    log[at, 1], log[at, 2], log[at, 3] = kind, seat, card
    return at + 1
