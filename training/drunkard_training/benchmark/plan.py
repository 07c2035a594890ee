"""What a benchmark will play. All of it is fixed by the config before any game is dealt."""

import functools
import glob
import hashlib
import itertools
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.network import Network
from drunkard_env import Rules
from drunkard_env.checks import printable
from drunkard_env.seating import AgentError, Player, explain, resolve
from drunkard_env.seating.names import locate
from drunkard_env.seating.player import PLANNER_GAMES
from drunkard_env.tabular.graph import is_solvable
from drunkard_training.config.benchmark import BenchmarkConfig, Entry, check_entries
from drunkard_training.evaluation.seeds import stream
from drunkard_training.jobs import Progress, needs_own_process, run_apart
from drunkard_training.learning.folder import CURVE_FILE, read_curve

_MAIN_RULE_SETS = 4


class Contestant(NamedTuple):
    """An entry of the config, and what became of it."""

    entry: Entry
    source: str
    """A bundled agent's name, or where it is found from any folder."""
    load: "functools.partial[Player]"
    plays_apart: bool
    """Whether only processes of its own may load it. Its `player` then only describes it."""
    player: Player | None = None
    failure: AgentError | None = None

    @property
    def name(self) -> str:
        return printable(self.entry.shown_name) + " (cheats)" * self.cheats

    @property
    def cheats(self) -> bool:
        return bool(self.player and self.player.cheats)

    @property
    def is_slow(self) -> bool:
        return bool(self.player and self.player.usual_games <= PLANNER_GAMES)

    @property
    def own(self) -> bool:
        """Whether it is the user's own."""
        return self.source not in AGENTS

    @property
    def fingerprint(self) -> str | None:
        """All that its play depends on besides our code. Of a user's code, nobody can know that."""
        if self.player and type(self.player.given) is Network:
            return _digest(self.player.given)
        return None if self.own else f"{self.source} {self.entry.budget}"


@functools.lru_cache(maxsize=256)
def _digest(network: Network) -> str:
    return hashlib.sha256(policy_bytes(network)).hexdigest()


def contestants_of(config: BenchmarkConfig, beside: Path) -> list[Contestant]:
    """Those that play apart are not loaded yet."""
    entries = [each for entry in config.agents for each in _matching(entry, beside)]
    check_entries(entries)
    if not any(entry.agent.lower() == "random" for entry in entries):
        entries.insert(0, Entry(agent="random"))
    if len({entry.shown_name for entry in entries}) < len(entries):
        raise ValueError("the name 'random' is the control's: give your agent another")
    return [_contestant(entry, config, beside) for entry in entries]


def describe_code(
    contestants: list[Contestant], workers: int | None, timeout: float | None, report: Progress
) -> list[Contestant]:
    """Load each file of code in a process of its own, to learn what kind of agent it holds."""
    calls = {
        who.name: functools.partial(_description, who) for who in contestants if who.plays_apart
    }
    found: dict[str, dict[str, Any]] = {}

    def tell(names: list[str]) -> None:
        report(f"Loading: {', '.join(names)}".rstrip(": "), len(found), len(calls))

    for name, player, error in run_apart(calls, workers, timeout, tell):
        found[name] = {"player": player, "failure": error and as_failure(name, error)}
    return [who._replace(**found.get(who.name, {})) for who in contestants]


def as_failure(name: str, error: Exception) -> AgentError:
    return error if isinstance(error, AgentError) else AgentError(name, explain(error))


def _description(who: Contestant) -> Player:
    """Without any of the user's code."""
    player = who.load()
    facts = {name: getattr(player, name) for name in ("name", "view", "plans", "usual_games")}
    return Player(bind=NotImplemented, **facts)


def _matching(entry: Entry, beside: Path) -> list[Entry]:
    """`submissions/*.py` stands for each such file."""
    if "*" not in entry.agent or Path(locate(entry.agent, beside)).is_file():
        return [entry]
    for folder in (Path(), beside):
        if paths := sorted(glob.glob(entry.agent, root_dir=folder)):  # noqa: PTH207
            return [entry.model_copy(update={"agent": path}) for path in paths]
    raise ValueError(f"no file matches the agents {entry.agent!r}")


def _contestant(entry: Entry, config: BenchmarkConfig, beside: Path) -> Contestant:
    source = locate(entry.agent, beside)
    options: dict[str, Any] = {} if entry.budget is None else {"budget": entry.budget}
    if not all(map(is_solvable, rule_sets_of(config))):  # So a function cannot be a tabular one.
        options["usual_view"] = "memory"
    load = functools.partial(resolve, entry.agent, beside=beside, chdir=config.chdir, **options)
    who = Contestant(entry, source, load, needs_own_process(source, config.timeout))
    is_there = who.own and (":" in source or Path(source).exists())
    try:
        return who if who.plays_apart and is_there else who._replace(player=load())
    except (ValueError, TypeError, KeyError, OSError) as error:
        if not is_there:
            raise  # That is a slip in the config, and not the agent's failure.
        return who._replace(failure=as_failure(entry.shown_name, error))


def rule_sets_of(config: BenchmarkConfig) -> list[Rules]:
    if config.rules:
        return list(dict.fromkeys(config.rules))
    rule_sets = [
        Rules.from_options(
            {"tie_break": tie_break, "players": players, "variant": variant, "mode": mode}
        )
        for tie_break, players, variant, mode in itertools.product(
            config.tie_breaks, config.players, config.variants, config.modes
        )
    ]
    # Face up there is no tie choice, so `tie` would repeat `classic`, and `house` `reorder`.
    return [
        rules
        for rules in dict.fromkeys(rule_sets)
        if rules.tie_break == "face_down" or not rules.tie_choice
    ]


def check_more_games(config: BenchmarkConfig, contestants: list[Contestant]) -> None:
    for more in config.more_games:
        if more.agent not in (who.entry.shown_name for who in contestants):
            raise ValueError(f"more_games names {more.agent!r}, which is not among the agents")
        if more.rules not in (*rule_sets_of(config), config.exact):
            raise ValueError(f"more_games has {more.rules}, which this benchmark does not play")


def is_headline(rules: Rules) -> bool:
    """Two-player `house` and `reorder`."""
    return rules.players == 2 and rules.reorder == "trick" and rules.tie_break == "face_down"


def main_rule_sets(rule_sets: list[Rules], listed: bool) -> list[Rules]:
    """Where agents are compared game by game. `listed` says that the config's `rules` gave them."""
    if listed:
        return rule_sets
    choosing = [rules for rules in rule_sets if rules.variant != "classic"] or rule_sets
    best = list(filter(is_headline, rule_sets)) or choosing
    return sorted(best, key=lambda rules: rules.variant != "house")[:_MAIN_RULE_SETS]


def seed_for(config: BenchmarkConfig, *what: object) -> int:
    """Depends on nothing else, so adding an agent or a rule set changes no other cell."""
    return stream(config.seed, "benchmark", zlib.crc32(repr(what).encode()))


def learning_curves(contestants: list[Contestant]) -> list[dict[str, Any]]:
    """Those of users' run folders."""
    curves = []
    for who in contestants:
        source = Path(who.source)
        path = (source if source.is_dir() else source.parent) / CURVE_FILE
        if who.fingerprint and who.own and who.player and source.exists() and path.exists():
            rules = vars(who.player.rules)
            curves.append({"agent": who.name, "rules": rules, "points": read_curve(path)})
    return curves
