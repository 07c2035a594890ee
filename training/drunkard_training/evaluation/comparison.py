"""Several agents on the same deals: a ranking, and a paired verdict for every two."""

import contextlib
import itertools
import os
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from drunkard_env import AgentLike, Opponents, Rules
from drunkard_env.cards import check_hands
from drunkard_env.checks import one_of, printable, seconds, thread_count, whole_number
from drunkard_env.files import write_atomically
from drunkard_env.players import resolve_opponents
from drunkard_env.policies import AgentView, Player, explain, resolve
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.player import AGENT_VIEWS
from drunkard_env.policies.resolving import name_of
from drunkard_training.config.benchmark import USUAL_MEGABYTES
from drunkard_training.evaluation.measuring import (
    RulesLike,
    copies_of,
    measure,
    opponents_name,
    rules_for,
    usual_games,
)
from drunkard_training.evaluation.ranking import Comparison, rank
from drunkard_training.evaluation.result import MAX_OUTCOMES, Result
from drunkard_training.jobs import Job
from drunkard_training.limits import Limits
from drunkard_training.progress import Progress, progress_bar
from drunkard_training.store import Store

MAX_AGENTS = 200
MAX_GAMES_IN_ALL = 100_000_000
GAMES_KEPT = 1000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C in `compare`. It holds the rows that were finished."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(f"These rows were finished.\n{comparison}")
        self.comparison = comparison


def compare(
    *agents: AgentLike | Mapping[str, AgentLike],
    rules: RulesLike = None,
    games: int | None = None,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Progress | None = None,
    view: AgentView | None = None,
    keep_going: bool = False,
    timeout: float | None = None,
    memory: int | None = None,
    chdir: bool = True,
) -> Comparison:
    """Evaluate each agent on the same deals, and compare them game by game.

    A dict names its agents. The other arguments are `evaluate`'s, and `view` is for those that
    name none. With `keep_going`, an agent that fails gets a row with its error. Code plays in a
    process of its own, and may take `memory` MB, by default 2,000. With `timeout` every agent
    does, and may take so many seconds. After a stop, the same call goes on from the finished rows.
    """
    given = _by_name(agents)
    # What is wrong for all must not look like each agent's fault.
    whole_number("the number of agents", len(given), 1 if keep_going else 2, MAX_AGENTS)
    most = min(MAX_OUTCOMES, MAX_GAMES_IN_ALL // len(given))
    whole_number("games", 1 if games is None else games, 1, most)
    whole_number("seed", seed, 0), one_of("view", view or "memory", AGENT_VIEWS)
    memory = USUAL_MEGABYTES if memory is None else whole_number("memory", memory, 1)
    limits, threads = Limits(seconds("timeout", timeout), memory), thread_count(threads)
    rows: dict[str, Result | str] = dict.fromkeys(given, "it had not finished at Ctrl-C")

    def fail(name: str, error: Exception) -> None:
        if not (keep_going and isinstance(error, ValueError | OSError | TypeError)):
            raise error
        rows[name] = explain(error)

    found: dict[str, Player | Code] = {}
    for name, agent in given.items():
        try:
            code = find_code(agent, None, chdir, usual_view=view)
            found[name] = code or resolve(agent, usual_view=view)
        except Exception as error:
            fail(name, error)
    common = _common_rules(list(found.values()), rules)
    opponents = resolve_opponents(opponent, common, view, chdir=chdir, seed=seed + 1)
    jobs, settings = [], {"rules": common, "given": rules, "games": games, "seed": seed}
    for name, agent in found.items():
        players = agent, *opponents
        if timeout or isinstance(agent, Code):
            jobs.append(Job(name, _play, players, settings | {"threads": 1}, "process", limits))
        else:
            jobs.append(Job(name, _play_copies, players, settings | {"threads": threads}, "caller"))
    try:
        with (
            progress_bar(progress) as report,
            contextlib.closing(_finished_rows().run(jobs, threads, None, report)) as finishing,
        ):
            for job, result, failure in finishing:
                if failure:
                    fail(job.name, failure)
                else:
                    rows[job.name] = result
    except KeyboardInterrupt:
        raise Interrupted(rank(rows, common, opponents_name(opponents), seed)) from None
    return rank(rows, common, opponents_name(opponents), seed)


def _by_name(agents: Sequence[Any]) -> dict[str, AgentLike]:
    """A table of actions can be a dict too, but its keys are numbers."""
    named: dict[str, AgentLike] = {}
    for each in agents:
        has_names = isinstance(each, Mapping) and isinstance(next(iter(each), None), str)
        for name, agent in each.items() if has_names else [(name_of(each), each)]:
            free, numbers = printable(name), itertools.count(2)
            while free in named:
                free = f"{printable(name)} #{next(numbers)}"
            named[free] = agent
    return named


def _common_rules(agents: list[Player | Code], given: RulesLike) -> Rules:
    """Those that the agents agree on. In a class, one student's must not become everyone's."""
    theirs = {each.rules: each for each in agents if isinstance(each, Player) and each.rules}
    agree = len(theirs) == 1 and not any(isinstance(each, Code) for each in agents)
    rules = rules_for(theirs.popitem()[1] if agree else None, given)
    check_hands(None, rules)
    return rules


def _play(
    player: Player,
    *opponents: Player | None,
    rules: Rules,
    given: RulesLike,
    games: int | None,
    seed: int,
    threads: int,
) -> Result:
    """One row. It is what `evaluate` gives for this agent alone, or else an error."""
    if not (own := rules_for(player, given)).plays_like(rules) and player.rules:
        raise ValueError(
            f"{player.name} was made for other rules than the rest: {own}. To have it play all "
            "the same, give the rules in which they differ, as rules={...} or --rule"
        )
    games = games or usual_games([player, *opponents])
    return measure(player, list(opponents), rules, games, seed, threads, kept=GAMES_KEPT)


def _play_copies(player: Player, *opponents: Player | None, **settings: Any) -> Result:
    return _play(player, *copies_of(opponents), **settings)


def _finished_rows() -> Store:
    """They are pickles, so they lie in the user's own cache, never in a shared folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return Store(
        cache / "drunkard-env" / "rows",
        lambda path: pickle.loads(path.read_bytes()),
        lambda path, result: write_atomically(path, pickle.dumps(result)),
        lasts=False,
    )
