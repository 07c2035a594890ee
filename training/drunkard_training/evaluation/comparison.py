"""Several agents on the same deals: a ranking, and a paired verdict for every two."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from drunkard_env import AgentLike, Opponents, Rules
from drunkard_env.cards import check_hands
from drunkard_env.checks import one_of, seconds, thread_count, whole_number
from drunkard_env.players import resolve_opponents
from drunkard_env.seating import AgentView, Player, explain, resolve
from drunkard_env.seating.player import AGENT_VIEWS
from drunkard_env.seating.resolving import name_of
from drunkard_training.evaluation.measuring import (
    RulesLike,
    measure,
    opponents_name,
    rules_for,
    usual_games,
)
from drunkard_training.evaluation.ranking import Comparison, rank
from drunkard_training.evaluation.result import MAX_OUTCOMES, Result
from drunkard_training.jobs import Progress, needs_own_process, run_apart

MAX_AGENTS = 200
MAX_GAMES_IN_ALL = 100_000_000
GAMES_KEPT = 1000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C in `compare`. It holds the rows that were finished."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(f"These rows were finished.\n{comparison}")
        self.comparison = comparison


def compare(
    *agents: AgentLike,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    view: AgentView | None = None,
    keep_going: bool = False,
    timeout: float | None = None,
    chdir: bool = True,
) -> Comparison:
    """Evaluate each agent on the same deals, and compare them game by game.

    The arguments are `evaluate`'s, and the first agent's own rules are the default. `view` is for
    those that name none. With `keep_going`, an agent that fails gets a row with its error.
    Each file of code plays in a process of its own. With `timeout` every agent does, and may take
    so many seconds. `progress` gets the agents done, and their number.
    """
    contest = Contest(agents, seed, opponent, threads, view, keep_going, timeout, chdir)
    told = {0}

    def report(_playing: str, done: int, total: int) -> None:
        if progress and done not in told:
            told.add(done)
            progress(done, total)

    return contest.play(rules, games, report)


class Contest:
    """A comparison under way."""

    def __init__(
        self,
        agents: Sequence[AgentLike],
        seed: int,
        opponent: Opponents,
        threads: int | None,
        view: AgentView | None,
        keep_going: bool,
        timeout: float | None,
        chdir: bool,
    ) -> None:
        # What is wrong for all must not look like each agent's fault.
        whole_number("the number of agents", len(agents), 1 if keep_going else 2, MAX_AGENTS)
        whole_number("seed", seed, 0), one_of("view", view or "memory", AGENT_VIEWS)
        self._threads, self._timeout = thread_count(threads), seconds("timeout", timeout)
        self._seed, self._opponent, self._view, self._chdir = seed, opponent, view, chdir
        self._keep_going = keep_going
        self._agents = dict(zip(_distinct(map(name_of, agents)), agents, strict=True))
        self._results: dict[str, Result] = {}
        self._errors: dict[str, str] = {}

    def play(self, rules: RulesLike, games: int | None, report: Progress) -> Comparison:
        """Nothing is known of a file before it has run, so each first plays as it would alone.

        Any that turn out to have played other rules or more games than the rest play again.
        """
        code = {
            n: each for n, each in self._agents.items() if needs_own_process(each, self._timeout)
        }
        players: dict[str, Player] = {}
        for name in (name for name in self._agents if name not in code):
            with self._noting_failure(name):
                given = self._agents[name]
                players[name] = resolve(given, usual_view=self._view, chdir=self._chdir)
        first = next((name for name in self._agents if name not in self._errors), "")
        common = rules_for(players.get(first), rules)
        opponents = resolve_opponents(self._opponent, common, self._view, self._chdir)
        most = min(MAX_OUTCOMES, MAX_GAMES_IN_ALL // len(self._agents))
        count = usual_games([*players.values(), *opponents]) if games is None else games
        whole_number("games", count, 1, most), check_hands(None, common)
        try:
            try:
                self._play(code, rules if first in code else common, count, games is None, report)
            finally:
                # One student's rules must not become those of the class.
                theirs = {result.rules for result in self._results.values()}
                common = theirs.pop() if len(theirs) == 1 else common
                count = min([count, *(result.games for result in self._results.values())])
                odd = [n for n, r in self._results.items() if (r.rules, r.games) != (common, count)]
                self._results = {n: r for n, r in self._results.items() if n not in odd}
            self._play({name: code[name] for name in odd} | players, common, count, False, report)
        except KeyboardInterrupt:
            unfinished = self._agents.keys() - self._results.keys() - self._errors.keys()
            self._errors |= dict.fromkeys(unfinished, "it had not finished at Ctrl-C")
            raise Interrupted(self._ranked(common, opponents, count)) from None
        return self._ranked(common, opponents, count)

    def _play(
        self, agents: dict[str, Any], rules: RulesLike, games: int, or_fewer: bool, report: Progress
    ) -> None:
        def tell(playing: Iterable[str]) -> None:
            done = len(self._results) + len(self._errors)
            report(f"Playing: {', '.join(playing)}".rstrip(": "), done, len(self._agents))

        settings = rules, games, or_fewer, self._seed, self._opponent, self._view, self._chdir
        here = [n for n, each in agents.items() if isinstance(each, Player) and not self._timeout]
        apart = {name: agent for name, agent in agents.items() if name not in here}
        threads = self._threads if len(apart) == 1 else 1
        calls = {n: functools.partial(_play_one, a, threads, *settings) for n, a in apart.items()}
        with contextlib.closing(run_apart(calls, self._threads, self._timeout, tell)) as finishing:
            for name, result, error in finishing:
                with self._noting_failure(name):
                    if error:
                        raise error
                    self._results[name] = result
        for name in here:
            tell([name])
            with self._noting_failure(name):
                self._results[name] = _play_one(agents[name], self._threads, *settings)
        tell([])

    @contextlib.contextmanager
    def _noting_failure(self, name: str) -> Any:
        try:
            yield
        except Exception as error:
            is_theirs = isinstance(error, ValueError | OSError | TypeError)
            if not (self._keep_going and is_theirs):
                raise
            self._errors[name] = explain(error)

    def _ranked(self, rules: Rules, opponents: list[Player | None], games: int) -> Comparison:
        outcomes = {name: self._results.get(name) or self._errors[name] for name in self._agents}
        return rank(outcomes, rules, opponents_name(opponents), games, self._seed)


def _play_one(
    agent: AgentLike,
    threads: int,
    given_rules: RulesLike,
    games: int,
    or_fewer: bool,
    seed: int,
    opponent: Opponents,
    view: AgentView | None,
    chdir: bool,
) -> Result:
    player = resolve(agent, usual_view=view, chdir=chdir)
    rules = rules_for(player, given_rules)
    opponents = resolve_opponents(opponent, rules, view, chdir)
    games = min(games, usual_games([player])) if or_fewer else games
    return measure(player, opponents, rules, games, seed, threads, kept=GAMES_KEPT)


def _distinct(names: Iterable[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        numbered = (f"{name} #{number}" for number in itertools.count(2))
        taken.append(next(each for each in itertools.chain([name], numbered) if each not in taken))
    return taken
