"""The games that measure a run's policy, and the figures that `result.json` keeps of them."""

from collections.abc import Mapping
from typing import Any

from drunkard_agents.registry import AGENTS
from drunkard_env import Agent, AgentLike
from drunkard_env.policies import Player
from drunkard_env.policies.names import BUNDLED
from drunkard_env.policies.resolving import resolve
from drunkard_training.config.training import TrainingConfig
from drunkard_training.evaluation.measuring import evaluate
from drunkard_training.evaluation.ranking import rank
from drunkard_training.evaluation.result import Result
from drunkard_training.learning.opponents import load_opponents, opponent_for
from drunkard_training.progress import Progress

_BASELINES = [name for name, bundled in AGENTS.items() if bundled.baseline]
_MOST_BASELINE_GAMES = 20_000
_POLICY = "the policy"


class FinalGames:
    """Plays a policy against the run's opponents, on deals that training never saw.

    `self` is left out, since a policy's result against itself is always the fair rate.
    """

    def __init__(
        self,
        config: TrainingConfig,
        opponents: Mapping[str, AgentLike],
        report: Progress,
        threads: int | None,
    ) -> None:
        self._config = config
        self._report = report
        self._threads = threads
        # Training loads opponents of its own, so these games cannot change what it meets.
        self._opponents = load_opponents(config, opponents)
        all_as_one = opponent_for(config, self._opponents)
        self.opponent = resolve(all_as_one) if all_as_one else None
        """The one that the run's result and its curve are against. None is random play."""

    def play(self, policy: Agent) -> tuple[Result, dict[str, Any]]:
        """Returns the result against `opponent`, and all figures as they are stored."""
        config = self._config
        singles = {name: each for name, each in self._opponents.items() if name != "random"}
        # Play all opponents as one, each alone, and random play. Often some of these are the same.
        results = {
            opponent: self._evaluate(policy, config.evaluation_games, opponent)
            for opponent in dict.fromkeys([self.opponent, *singles.values(), None])
        }
        figures = {
            **_figures_of(results[self.opponent]),
            "against_random": _figures_of(results[None]),
            "rules": vars(config.rules),
            "view": config.view,
            "seed": config.seed,
            "opponents": {name: _figures_of(results[each]) for name, each in singles.items()},
            "baselines": self._beside_baselines(policy, results[None]),
        }
        return results[self.opponent], figures

    def _beside_baselines(self, policy: Agent, against_random: Result) -> dict[str, Any]:
        """Compare the policy with each baseline agent, on the first of the deals that it played."""
        games = min(against_random.games, _MOST_BASELINE_GAMES)
        if against_random.kept_outcomes is None:  # Millions of games are not kept one by one.
            against_random = self._evaluate(policy, games)
        baselines = {name: self._evaluate(BUNDLED + name, games) for name in _BASELINES}
        results = {_POLICY: against_random, **baselines}
        comparison = rank(results, self._config.rules, "random play", self._config.seed)
        figures = {}
        for name, baseline in baselines.items():
            pair = comparison.pair(comparison.agents[0], name)
            figures[name] = {
                "loser_rate": baseline.loser_rate,
                "games": games,
                "difference": pair.difference,
                "interval": pair.interval,
                "verdict": pair.verdict,
            }
        return figures

    def _evaluate(self, agent: Agent | str, games: int, opponent: Player | None = None) -> Result:
        config = self._config
        return evaluate(
            agent, config.rules, games, config.seed, opponent, self._threads, self._report
        )


def _figures_of(result: Result) -> dict[str, Any]:
    # A better response may exist, so the end of the interval is only a lower bound.
    exploited = max(result.fair_rate - result.interval[1], 0.0)
    return result.figures() | {"opponent": result.opponent, "exploited_by_at_least": exploited}
