"""A cell is one agent's games against one opponent. It is plain JSON data, so it can be stored."""

import base64
import dataclasses
import functools
import zlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Opponents, Rules
from drunkard_env._engine.for_training import Outcomes
from drunkard_env.game import saved_form
from drunkard_env.players import bind
from drunkard_env.policies import AgentError, Player
from drunkard_env.policies.opponents import resolve_opponents, view_of_env
from drunkard_env.policies.resolving import resolve
from drunkard_env.saved import game_text
from drunkard_training.benchmark.habits import Habits, shows_habits
from drunkard_training.evaluation.matches import Match
from drunkard_training.evaluation.measuring import measure_match
from drunkard_training.evaluation.result import Result
from drunkard_training.evaluation.statistics import Sample
from drunkard_training.job_process import count_games
from drunkard_training.store import FILES_READ, files_read

Cell: TypeAlias = dict[str, Any]


def play_cell(
    player: Player,
    rival: Player | None = None,
    *,
    opponent: Opponents = None,
    rules: Rules,
    games: int,
    seed: int,
    deal_seed: int,
    keeps_outcomes: bool = True,
    keeps_first_game: bool = False,
    keeps_crash: bool = False,
    counts_habits: bool = False,
) -> Cell:
    """Measure an agent, as `evaluate` and `compare` do. `result_in` gives the result back.

    Args:
        player: The agent.
        rival: The other agent of a pair. The two play each deal once from either seat.
        opponent: Who has the other seats if there is no rival, as for `evaluate`.
        rules: What they play.
        games: How many games.
        seed: For the generators that the opponent's code draws from.
        deal_seed: Fixes the deals.
        keeps_outcomes: Whether the cell holds each game's outcome, or only their sums.
        keeps_first_game: Whether it holds the first game, as the text of a saved game.
        keeps_crash: Whether an agent's error gets the game in which it was raised.
        counts_habits: Whether it holds the agent's `Habits`, where those can be counted.
    """
    opponents: list[Player | None] = [rival]
    if rival is None:
        opponents = resolve_opponents(opponent, rules, view_of_env(player), seed=seed)
    watchers = []
    if counts_habits and shows_habits(player, rules):
        watchers.append(Habits(rules))
    match = Match(
        player,
        opponents,
        rules,
        games,
        deal_seed,
        every_seat=rival is not None,
        keeps_outcomes=keeps_outcomes,
        kept=int(keeps_first_game),
        keeps_crash=keeps_crash,
        watchers=watchers,
    )
    result = measure_match(match, threads=1, progress=count_games)
    cell = _cell_of(result)
    cell[FILES_READ] = files_read(match.players)
    if keeps_first_game:
        cell["game"] = game_text(saved_form(result.game(0)))
    for habits in watchers:
        cell["habits"] = {"ties": habits.ties.tolist(), "pairs": habits.pairs.tolist()}
    return cell


def play_cell_if_able(*players: Player, rules: Rules, **arguments: Any) -> Cell:
    """Among many rule sets, it is no failure if an agent says that it cannot play one."""
    for player in players:
        try:
            bind(player, rules)
        except AgentError:
            raise
        except ValueError as error:
            refusal = {"not_played": str(error), "refused_by": player.name}
            return refusal | {FILES_READ: files_read(players)}
    return play_cell(*players, rules=rules, **arguments)


@functools.cache
def load_kernels() -> None:
    """Play a tiny cell of each kind, so that the jobs that follow find the machine code loaded."""
    first = resolve(lambda _observation: 0)
    second = resolve(lambda _observation: 0)
    for rival in (None, second):
        play_cell(first, rival, rules=Rules(), games=2, seed=0, deal_seed=0, keeps_first_game=True)


def result_in(cell: Cell, agent: str) -> Result:
    """The result that a played cell holds, under this name."""
    result = Result.from_json(cell["figures"])
    result = dataclasses.replace(
        result, agent=agent, view=cell["view"], sample=Sample(**cell["sample"])
    )
    if "outcomes" not in cell:
        return result
    return dataclasses.replace(
        result,
        kept_outcomes=Outcomes(*map(_unpacked, cell["outcomes"])),
        pick_digests=_unpacked(cell["pick_digests"]),
    )


def _cell_of(result: Result) -> Cell:
    cell: Cell = {"figures": result.figures(), "view": result.view, "sample": vars(result.sample)}
    if result.pick_digests is not None:
        cell["outcomes"] = [_packed(column) for column in result.outcomes]
        cell["pick_digests"] = _packed(result.pick_digests)
    return cell


def _packed(array: NDArray[Any]) -> dict[str, str]:
    """A list of a million numbers would make JSON slow."""
    content = base64.b64encode(zlib.compress(array.tobytes(), level=1))
    return {"type": array.dtype.str, "content": content.decode()}


def _unpacked(packed: dict[str, str]) -> NDArray[Any]:
    return np.frombuffer(zlib.decompress(base64.b64decode(packed["content"])), packed["type"])
