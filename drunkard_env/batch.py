"""Many games in one array."""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from drunkard_env.engine import rows as kernels
from drunkard_env.engine.record import ANY_SEAT, Records, Rows, game_type
from drunkard_env.engine.recording import record_rows
from drunkard_env.layout import VIEWS, View
from drunkard_env.players import Player
from drunkard_env.rules import PutBack, Rules, has_tie_choice

_LOG_SIZE = 4096
_GAMES_AT_ONCE = 4096
"""New games take the places of those that end, so that few calls serve only a few games."""


def new_records(rules: Rules, count: int) -> Records:
    """Undealt games in which the engine picks for nobody and keeps no card memory."""
    game = np.zeros(1, game_type(rules.players))
    face_down = rules.tie_break == "face_down"
    for name in ("max_tricks", "ranks", "suits", "six_beats_ace"):
        game[name] = getattr(rules, name)
    game["first_out"] = rules.mode == "first_out"
    game["face_down_cards"] = rules.face_down_cards * face_down
    game["tie_choice"] = has_tie_choice(rules)
    game["reorder_trick"], game["reorder_deck"] = rules.reorder == "trick", rules.reorder == "deck"
    game["put_back"] = get_args(PutBack).index(rules.put_back)
    game["only_tied_lay"] = rules.tie_players == "tied"
    game["fixed_seat"] = ANY_SEAT
    return np.repeat(game, count)


class Batch:
    """Games under one set of rules. A role is a seat counted from each game's learner."""

    def __init__(self, rules: Rules, games: Records, history: bool = False) -> None:
        self.rules, self.games, self.history = rules, games, history
        self.rows = np.arange(len(games), dtype=np.int64)
        self._log: list[NDArray[np.int32]] = []

    def seat(self, learner_view: View, opponents: Sequence[Player | None]) -> None:
        """From the next deal on, keep card memory only for those who read it."""
        views = [learner_view, *(player and player.view for player in opponents)]
        self.games["learner_view"] = VIEWS.index(learner_view)
        self.games["random_roles"] = sum((view is None) << role for role, view in enumerate(views))
        self.games["remembering_roles"] = sum(
            (view == "memory") << role for role, view in enumerate(views)
        )

    def run_on(self, rows: Rows, for_learner: bool = False) -> NDArray[np.int8]:
        """Play until a pick is due, and return the role that each game waits for, or NOBODY."""
        roles = np.empty(len(rows), np.int8)
        if not self.history:
            kernels.run_rows(self.games, rows, for_learner, roles)
            return roles
        done = 0
        while done < len(rows):
            log = np.empty((_LOG_SIZE, 4), np.int32)
            logged, completed = record_rows(self.games, rows[done:], for_learner, roles[done:], log)
            self._log.append(log[:logged].copy())
            done += completed
        return roles

    def play(
        self,
        rows: Rows,
        players: Sequence[Player | None],
        for_learner: bool = False,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """Play until each game is over or waits for a role that has no player."""
        rows, queued = rows[:_GAMES_AT_ONCE], rows[_GAMES_AT_ONCE:]
        while len(rows) and not cancelled():
            roles = self.run_on(rows, for_learner)
            going_on = []
            for role, player in enumerate(players):
                if player is not None and len(due := rows[roles == role]):
                    kernels.pick_rows(self.games, due, player.picks(self.games, due))
                    going_on.append(due)
            room = _GAMES_AT_ONCE - sum(map(len, going_on))
            rows, queued = np.concatenate([*going_on, queued[:room]]), queued[room:]

    def take_log(self) -> NDArray[np.int32]:
        """The (row, kind, seat, card) events since the last call, row by row."""
        log = np.concatenate([np.empty((0, 4), np.int32), *self._log])
        self._log.clear()
        return log[np.argsort(log[:, 0], kind="stable")]
