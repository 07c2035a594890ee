"""Who plays in a benchmark, what kind of agent each is, and where its games are played."""

import dataclasses
import glob
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.network import Network
from drunkard_env import Rules
from drunkard_env.checks import printable
from drunkard_env.policies import AgentError, Player, explain
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.names import BUNDLED, bundled_name, path_of
from drunkard_env.policies.player import PLANNER_GAMES
from drunkard_env.policies.resolving import resolve
from drunkard_env.tabular.graph import is_solvable
from drunkard_training.benchmark.cells import load_kernels
from drunkard_training.benchmark.plan import rule_sets_of
from drunkard_training.config.benchmark import AgentOptions, BenchmarkConfig, check_agents
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.folder import CURVE_FILE, read_curve
from drunkard_training.limits import Limits
from drunkard_training.progress import Progress


@dataclasses.dataclass(frozen=True, eq=False)
class Contestant:
    """It has either an agent, or the failure that kept it from being loaded."""

    given_name: str
    agent: Player | Code | None
    failure: AgentError | None = None
    games: int | None = None
    everywhere: bool | None = None
    """These two are the config's, if it gives them for this agent."""
    cheats: bool = False
    plans: bool = False
    is_slow: bool = False

    @property
    def name(self) -> str:
        return printable(self.given_name) + (" (cheats)" if self.cheats else "")

    @property
    def bundled(self) -> str | None:
        """Its name among the bundled agents. None if it is the user's own."""
        if isinstance(self.agent, Player) and self.agent.source in AGENTS:
            return self.agent.source
        return None


def contestants_of(config: BenchmarkConfig, beside: Path) -> list[Contestant]:
    """Code is not loaded yet: see `described`."""
    agents = [each for options in config.agents for each in _matching(options, beside)]
    check_agents(agents)
    if not any(bundled_name(each.agent, beside) == "random" for each in agents):
        agents.insert(0, AgentOptions(agent=f"{BUNDLED}random"))
    if len({each.shown_name for each in agents}) < len(agents):
        raise ValueError("the name 'random' is the control's: give your agent another")
    rule_sets = rule_sets_of(config)
    contestants = []
    for each in agents:
        who = contestant(each.shown_name, each.agent, rule_sets, beside, config.chdir, each.budget)
        contestants.append(dataclasses.replace(who, games=each.games, everywhere=each.everywhere))
    return contestants


def contestant(
    name: str,
    agent: str,
    rule_sets: Sequence[Rules],
    beside: Path | None = None,
    chdir: bool = True,
    budget: int | None = None,
) -> Contestant:
    """Look an agent up. It takes on `name`, so that its errors and its saved games show that."""
    options: dict[str, Any] = {}
    if budget is not None:
        options["budget"] = budget
    if not all(map(is_solvable, rule_sets)):  # So a function cannot be a tabular one.
        options["usual_view"] = "memory"
    code = find_code(agent, beside, chdir, **options)
    if code:
        return Contestant(name, dataclasses.replace(code, name=printable(name)))
    try:
        player = resolve(agent, beside=beside, **options)
    except (ValueError, TypeError, KeyError, OSError) as error:
        if bundled_name(agent, beside) or not path_of(agent, beside):
            raise  # That is a slip in the config, and not the agent's failure.
        return Contestant(name, None, as_failure(name, error))
    return Contestant(name, dataclasses.replace(player, name=printable(name)), **_kind(player))


def described(
    contestants: list[Contestant],
    limits: Limits,
    workers: int | None,
    scheduler: str | None,
    report: Progress,
) -> list[Contestant]:
    """Load all code, in processes of its own, to learn what kind of agent it gives."""
    jobs = [
        job_for(who.name, _kind, [who], {}, limits)
        for who in contestants
        if isinstance(who.agent, Code)
    ]
    found = {}
    for job, kind, error in run_jobs(jobs, workers, scheduler, report):
        found[job.name] = {"failure": as_failure(job.name, error)} if error else kind
    return [dataclasses.replace(who, **found.get(who.name, {})) for who in contestants]


def job_for(
    name: str,
    work: Callable[..., Any],
    contestants: Sequence[Contestant],
    arguments: dict[str, Any],
    limits: Limits,
    effort: float = 1,
    opponent: Player | Code | None = None,
) -> Job:
    """Users' code gets a process, within limits. All else is safe to play in this one.

    The argument `seed` is the job's too.
    """
    agents = tuple(who.agent for who in contestants if who.agent)
    seed = arguments.get("seed", 0)
    job = Job(
        name, work, agents, arguments, "process", limits, effort, seed, opponent, load_kernels
    )
    everyone = [*agents, opponent]
    if any(isinstance(agent, Code) for agent in everyone):
        return job
    in_threads = all(agent.thread_safe for agent in everyone if isinstance(agent, Player))
    return dataclasses.replace(job, place="thread" if in_threads else "caller", limits=None)


def effort_of(games: int, rules: Rules, contestants: Sequence[Contestant]) -> float:
    """Roughly the seconds that these games take. A user's agent counts as a like bundled one."""
    alike = [who.bundled or ("search" if who.is_slow else "low") for who in contestants]
    return games * max(AGENTS[name].seconds for name in alike) * (rules.cards / 36) ** 2


def as_failure(name: str, error: Exception) -> AgentError:
    return error if isinstance(error, AgentError) else AgentError(name, explain(error))


def learning_curves(contestants: list[Contestant]) -> list[dict[str, Any]]:
    """Those of users' run folders."""
    curves = []
    for who in contestants:
        if isinstance(who.agent, Player) and type(who.agent.given) is Network and not who.bundled:
            source = Path(str(who.agent.source))
            path = (source if source.is_dir() else source.parent) / CURVE_FILE
            if path.exists():
                rules = vars(who.agent.rules)
                curves.append({"agent": who.name, "rules": rules, "points": read_curve(path)})
    return curves


def _kind(player: Player) -> dict[str, Any]:
    is_slow = player.usual_games <= PLANNER_GAMES
    return {"cheats": player.cheats, "plans": player.plans, "is_slow": is_slow}


def _matching(options: AgentOptions, beside: Path) -> list[AgentOptions]:
    """`submissions/*.py` stands for each such file."""
    if "*" not in options.agent or path_of(options.agent, beside):
        return [options]
    for folder in (Path(), beside):
        paths = sorted(glob.glob(options.agent, root_dir=folder))  # noqa: PTH207
        if paths:
            return [options.model_copy(update={"agent": path}) for path in paths]
    raise ValueError(f"no file matches the agents {options.agent!r}")
