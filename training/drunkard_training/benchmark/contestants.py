"""Who plays in a benchmark: the agents that its config names, and what kind each is."""

import dataclasses
import glob
from pathlib import Path
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.network import Network
from drunkard_env.checks import printable
from drunkard_env.policies import AgentError, Player, explain, resolve
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.names import BUNDLED, bundled_name, path_of
from drunkard_env.policies.player import PLANNER_GAMES
from drunkard_env.tabular.graph import is_solvable
from drunkard_training.benchmark.plan import rule_sets_of
from drunkard_training.config.benchmark import AgentOptions, BenchmarkConfig, check_agents
from drunkard_training.jobs import Job, run_jobs
from drunkard_training.learning.folder import CURVE_FILE, read_curve
from drunkard_training.limits import Limits
from drunkard_training.progress import Progress


@dataclasses.dataclass(frozen=True)
class Contestant:
    options: AgentOptions
    agent: Player | Code | None
    failure: AgentError | None = None
    """Why it could not be loaded."""
    cheats: bool = False
    plans: bool = False
    is_slow: bool = False

    @property
    def name(self) -> str:
        return printable(self.options.shown_name) + (" (cheats)" if self.cheats else "")

    @property
    def bundled(self) -> str | None:
        """Its name among the bundled agents. None if it is the user's own."""
        source = self.agent.source if isinstance(self.agent, Player) else None
        return source if source in AGENTS else None


def contestants_of(config: BenchmarkConfig, beside: Path) -> list[Contestant]:
    """Code is not loaded yet: see `described`."""
    agents = [each for options in config.agents for each in _matching(options, beside)]
    check_agents(agents)
    if not any(bundled_name(each.agent, beside) == "random" for each in agents):
        agents.insert(0, AgentOptions(agent=f"{BUNDLED}random"))
    if len({each.shown_name for each in agents}) < len(agents):
        raise ValueError("the name 'random' is the control's: give your agent another")
    return [_contestant(each, config, beside) for each in agents]


def described(
    contestants: list[Contestant],
    limits: Limits,
    workers: int | None,
    scheduler: str | None,
    report: Progress,
) -> list[Contestant]:
    """Load all code, in processes of its own, to learn what kind of agent it gives."""
    jobs = [
        Job(who.name, _kind, (who.agent,), {}, "process", limits)
        for who in contestants
        if isinstance(who.agent, Code)
    ]
    found = {
        job.name: {"failure": as_failure(job.name, error)} if error else kind
        for job, kind, error in run_jobs(jobs, workers, scheduler, report)
    }
    return [dataclasses.replace(who, **found.get(who.name, {})) for who in contestants]


def as_failure(name: str, error: Exception) -> AgentError:
    return error if isinstance(error, AgentError) else AgentError(name, explain(error))


def failed_row(failure: AgentError) -> dict[str, Any]:
    cause = {"place": failure.place, "cause": failure.cause}
    return {"not_played": f"it failed: {failure}", "failure": cause}


def learning_curves(contestants: list[Contestant]) -> list[dict[str, Any]]:
    """Those of users' run folders."""
    curves = []
    for who in contestants:
        if isinstance(who.agent, Player) and type(who.agent.given) is Network and not who.bundled:
            source, rules = Path(str(who.agent.source)), vars(who.agent.rules)
            if (path := (source if source.is_dir() else source.parent) / CURVE_FILE).exists():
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
        if paths := sorted(glob.glob(options.agent, root_dir=folder)):  # noqa: PTH207
            return [options.model_copy(update={"agent": path}) for path in paths]
    raise ValueError(f"no file matches the agents {options.agent!r}")


def _contestant(options: AgentOptions, config: BenchmarkConfig, beside: Path) -> Contestant:
    given: dict[str, Any] = {} if options.budget is None else {"budget": options.budget}
    if not all(map(is_solvable, rule_sets_of(config))):  # So a function cannot be a tabular one.
        given["usual_view"] = "memory"
    if code := find_code(options.agent, beside, config.chdir, **given):
        return Contestant(options, code)
    try:
        player = resolve(options.agent, beside=beside, **given)
    except (ValueError, TypeError, KeyError, OSError) as error:
        if bundled_name(options.agent, beside) or not path_of(options.agent, beside):
            raise  # That is a slip in the config, and not the agent's failure.
        return Contestant(options, None, as_failure(options.shown_name, error))
    return Contestant(options, player, **_kind(player))
