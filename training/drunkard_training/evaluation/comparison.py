"""Several agents on the same deals: a ranking, and a paired verdict for every two."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from drunkard_env import AgentLike, Opponents, Rules
from drunkard_env.cards import check_hands
from drunkard_env.checks import one_of, printable, seconds, thread_count, whole_number
from drunkard_env.policies import AgentView, Player, explain
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.opponents import resolve_opponents, with_files_found
from drunkard_env.policies.player import AGENT_VIEWS
from drunkard_env.policies.resolving import name_of, resolve
from drunkard_env.tabular.states import is_named_agents
from drunkard_training.config.benchmark import USUAL_MEGABYTES
from drunkard_training.evaluation.copies import copy_of
from drunkard_training.evaluation.measuring import RulesLike, opponents_name, rules_for
from drunkard_training.evaluation.ranking import Comparison, rank
from drunkard_training.evaluation.result import MAX_OUTCOMES, Result
from drunkard_training.evaluation.rows import play_row, warm_up
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.limits import Limits
from drunkard_training.progress import Progress, progress_bar

MAX_AGENTS = 200
MAX_GAMES_IN_ALL = 100_000_000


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

    Args:
        *agents: Agents of any form. A dict gives its agents their names.
        rules: A `Rules` value, or a dict of the options to change. By default those that all
            agents were trained under, or else those of `Drunkard-v0`.
        games: How many each agent plays. By default as many as `evaluate` would give it.
        seed: Fixes the deals, and the global generators in the processes of agents' code.
        opponent: As for `evaluate`. Each agent meets its own copy.
        threads: How many cores to use. By default all. The result is the same.
        progress: Takes the place of the bar. It gets what is being done, how much is done, and
            the total.
        view: What an agent sees if it names no view itself.
        keep_going: Give an agent that fails a row with its error, and let the others finish.
        timeout: The seconds of processor time that each agent's own code may take. With it, every
            agent plays in a process of its own. Without it, only code that is named by a path does.
        memory: The MB that such a process may take, by default 2,000.
        chdir: Whether a file of code runs in its own folder.

    Returns:
        The ranking, with a verdict for every two agents.
    """
    named = _by_name(agents)
    _check_what_all_share(len(named), games, seed, view, keep_going)
    limits = _limits(timeout, memory)
    threads = thread_count(threads)
    rows: dict[str, Result | str] = dict.fromkeys(named, "it had not finished at Ctrl-C")

    def fail(name: str, error: Exception) -> None:
        if not keep_going:
            raise error
        rows[name] = explain(error)

    found: dict[str, Player | Code] = {}
    for name, agent in named.items():
        try:
            code = find_code(agent, None, chdir, usual_view=view)
            found[name] = code or resolve(agent, usual_view=view, chdir=chdir, seed=seed)
        except Exception as error:
            fail(name, error)
    common_rules = _common_rules(list(found.values()), rules)

    # A fault of the opponent shows here, once, so that it does not look like each agent's.
    opponent = with_files_found(opponent, chdir=chdir)
    against = opponents_name(resolve_opponents(copy_of(opponent), common_rules, view, seed=seed))

    arguments = {
        "rules": common_rules,
        "given_rules": rules,
        "view": view,
        "games": games,
        "seed": seed,
    }
    jobs = [
        _job(name, agent, opponent, arguments, limits, threads) for name, agent in found.items()
    ]
    try:
        with (
            progress_bar(progress) as report,
            contextlib.closing(run_jobs(jobs, threads, None, report)) as finishing,
        ):
            for job, result, failure in finishing:
                if failure:
                    fail(job.name, failure)
                else:
                    rows[job.name] = result
    except KeyboardInterrupt:
        raise Interrupted(rank(rows, common_rules, against, seed)) from None
    return rank(rows, common_rules, against, seed)


def _by_name(agents: Sequence[AgentLike]) -> dict[str, AgentLike]:
    """A name that is taken gets a number."""
    named: dict[str, AgentLike] = {}
    for each in agents:
        entries: Any = each if is_named_agents(each) else {name_of(each): each}
        for name, agent in entries.items():
            wanted = printable(name)
            numbered = (f"{wanted} #{number}" for number in itertools.count(2))
            candidates = itertools.chain([wanted], numbered)
            named[next(free for free in candidates if free not in named)] = agent
    return named


def _check_what_all_share(
    agents: int, games: int | None, seed: int, view: AgentView | None, keep_going: bool
) -> None:
    """What is wrong for all must not look like each agent's fault."""
    fewest_agents = 1 if keep_going else 2
    whole_number("the number of agents", agents, fewest_agents, MAX_AGENTS)
    if games is not None:
        whole_number("games", games, 1, min(MAX_OUTCOMES, MAX_GAMES_IN_ALL // agents))
    whole_number("seed", seed, 0)
    if view is not None:
        one_of("view", view, AGENT_VIEWS)


def _limits(timeout: float | None, memory: int | None) -> Limits:
    if memory is None:
        memory = USUAL_MEGABYTES
    return Limits(seconds("timeout", timeout), whole_number("memory", memory, 1))


def _common_rules(agents: list[Player | Code], given: RulesLike) -> Rules:
    """Those that the agents agree on. In a class, one student's must not become everyone's."""
    has_code = any(isinstance(agent, Code) for agent in agents)
    trained = [agent for agent in agents if isinstance(agent, Player) and agent.rules]
    all_agree = len({player.rules for player in trained}) == 1 and not has_code
    rules = rules_for(trained[0] if all_agree else None, given)
    check_hands(None, rules)
    return rules


def _job(
    name: str,
    agent: Player | Code,
    opponent: Opponents,
    arguments: dict[str, Any],
    limits: Limits,
    threads: int,
) -> Job:
    """Jobs in processes run side by side, with a thread each. The others run one after another."""
    if isinstance(agent, Player) and not limits.seconds:
        arguments = arguments | {"threads": threads}
        return Job(name, play_row, (agent,), arguments, "caller", opponent=opponent)
    return Job(
        name,
        play_row,
        (agent,),
        arguments | {"threads": 1},
        "process",
        limits,
        seed=arguments["seed"],
        opponent=opponent,
        prepare=warm_up,
    )
