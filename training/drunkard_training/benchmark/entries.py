"""Who plays in a benchmark, what kind of agent each is, and where its games are played."""

import dataclasses
import glob
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict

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
from drunkard_training.benchmark.folder import Row
from drunkard_training.benchmark.plan import rule_sets_of
from drunkard_training.config.benchmark import AgentOptions, BenchmarkConfig, check_agents
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.folder import CURVE_FILE, read_curve
from drunkard_training.limits import Limits
from drunkard_training.progress import Progress


@dataclasses.dataclass(frozen=True, eq=False)
class Entry:
    """An agent that a config names, or one submission of a class.

    It has either an agent, or the failure that kept it from being loaded.
    """

    given_name: str
    agent: Player | Code | None
    failure: AgentError | None = None
    games: int | None = None
    """The config's `games` for this agent, if it gives any."""
    everywhere: bool | None = None
    """The config's `everywhere` for this agent, if it gives one."""
    cheats: bool = False
    plans: bool = False
    is_slow: bool = False

    @property
    def name(self) -> str:
        """As reports show it."""
        name = printable(self.given_name)
        if self.cheats:
            return f"{name} (cheats)"
        return name

    @property
    def bundled(self) -> str | None:
        """Its name among the bundled agents. None if it is the user's own."""
        if isinstance(self.agent, Player) and self.agent.source in AGENTS:
            return self.agent.source
        return None


class _Kind(TypedDict):
    """The fields of an `Entry` that are known only once its agent is loaded."""

    cheats: bool
    plans: bool
    is_slow: bool


def entries_of(config: BenchmarkConfig, beside: Path) -> list[Entry]:
    """The config's agents, and `random` as a control. No code is loaded yet."""
    agents = [each for options in config.agents for each in _matching(options, beside)]
    check_agents(agents)
    if not any(bundled_name(each.agent, beside) == "random" for each in agents):
        agents.insert(0, AgentOptions(agent=f"{BUNDLED}random"))
    if len({each.shown_name for each in agents}) < len(agents):
        raise ValueError("the name 'random' is the control's: give your agent another")
    rule_sets = rule_sets_of(config)
    entries = []
    for each in agents:
        entry = look_up(each.shown_name, each.agent, rule_sets, beside, config.chdir, each.budget)
        entries.append(dataclasses.replace(entry, games=each.games, everywhere=each.everywhere))
    return entries


def look_up(
    name: str,
    agent: str,
    rule_sets: Sequence[Rules],
    beside: Path | None = None,
    chdir: bool = True,
    budget: int | None = None,
) -> Entry:
    """Look an agent up. It takes on `name`, so that its errors and its saved games show that."""
    options: dict[str, Any] = {}
    if budget is not None:
        options["budget"] = budget
    if not all(map(is_solvable, rule_sets)):  # So a function cannot be a tabular one.
        options["usual_view"] = "memory"
    code = find_code(agent, beside, chdir, **options)
    if code:
        return Entry(name, dataclasses.replace(code, name=printable(name)))
    try:
        player = resolve(agent, beside=beside, **options)
    except (ValueError, TypeError, KeyError, OSError) as error:
        if bundled_name(agent, beside) or not path_of(agent, beside):
            raise  # That is a slip in the config, and not the agent's failure.
        return Entry(name, agent=None, failure=as_failure(name, error))
    return Entry(name, dataclasses.replace(player, name=printable(name)), **_kind(player))


def with_code_loaded(
    entries: list[Entry],
    limits: Limits,
    workers: int | None,
    scheduler: str | None,
    report: Progress,
) -> list[Entry]:
    """Load all code, in processes of its own, to learn what kind of agent it gives."""
    jobs = [
        job_for(entry.name, _kind, [entry], {}, limits)
        for entry in entries
        if isinstance(entry.agent, Code)
    ]
    by_name = {entry.name: entry for entry in entries}
    loaded = {}
    for job, kind, error in run_jobs(jobs, workers, scheduler, report):
        entry = by_name[job.name]
        if error:
            loaded[job.name] = dataclasses.replace(entry, failure=as_failure(job.name, error))
        else:
            loaded[job.name] = dataclasses.replace(entry, **kind)
    return [loaded.get(entry.name, entry) for entry in entries]


def job_for(
    name: str,
    work: Callable[..., Any],
    entries: Sequence[Entry],
    arguments: dict[str, Any],
    limits: Limits,
    effort: float = 1,
    opponent: Player | Code | None = None,
) -> Job:
    """Users' code gets a process, within limits. All else is safe to play in this one.

    The argument `seed` is the job's too.
    """
    agents = tuple(entry.agent for entry in entries if entry.agent)
    seed = arguments.get("seed", 0)
    job = Job(
        name, work, agents, arguments, "process", limits, effort, seed, opponent, load_kernels
    )
    everyone = [*agents, opponent]
    if any(isinstance(agent, Code) for agent in everyone):
        return job
    if all(agent.thread_safe for agent in everyone if isinstance(agent, Player)):
        return dataclasses.replace(job, place="thread", limits=None)
    return dataclasses.replace(job, place="caller", limits=None)


def effort_of(games: int, rules: Rules, entries: Sequence[Entry]) -> float:
    """Roughly the seconds that these games take."""
    seconds_a_game = max(AGENTS[_bundled_of_like_speed(entry)].seconds for entry in entries)
    return games * seconds_a_game * (rules.cards / 36) ** 2


def _bundled_of_like_speed(entry: Entry) -> str:
    if entry.bundled:
        return entry.bundled
    if entry.is_slow:
        return "search"
    return "low"


def as_failure(name: str, error: Exception) -> AgentError:
    """The error as an agent's failure. If it names no agent yet, it is laid on `name`."""
    if isinstance(error, AgentError):
        return error
    return AgentError(name, explain(error))


def learning_curves(entries: list[Entry]) -> list[Row]:
    """The curves of the user's agents that come from a run folder."""
    curves = []
    for entry in entries:
        agent = entry.agent
        if entry.bundled or not isinstance(agent, Player) or type(agent.given) is not Network:
            continue
        run_folder = Path(str(agent.source))
        if not run_folder.is_dir():
            run_folder = run_folder.parent
        path = run_folder / CURVE_FILE
        if path.exists():
            points = read_curve(path)
            curves.append({"agent": entry.name, "rules": vars(agent.rules), "points": points})
    return curves


def _kind(player: Player) -> _Kind:
    is_slow = player.usual_games <= PLANNER_GAMES
    return _Kind(cheats=player.cheats, plans=player.plans, is_slow=is_slow)


def _matching(options: AgentOptions, beside: Path) -> list[AgentOptions]:
    """`submissions/*.py` stands for each such file."""
    if "*" not in options.agent or path_of(options.agent, beside):
        return [options]
    for folder in (Path(), beside):
        paths = sorted(glob.glob(options.agent, root_dir=folder))  # noqa: PTH207
        if paths:
            return [options.model_copy(update={"agent": path}) for path in paths]
    raise ValueError(f"no file matches the agents {options.agent!r}")
