"""One row of a comparison, as a job: what `evaluate` gives for that agent alone."""

import functools

from drunkard_env import Opponents, Rules
from drunkard_env.policies import AgentView, Player
from drunkard_env.policies.opponents import resolve_opponents, view_of_env
from drunkard_env.policies.resolving import resolve
from drunkard_training.evaluation.copies import copy_of
from drunkard_training.evaluation.measuring import RulesLike, measure, rules_for, usual_games
from drunkard_training.evaluation.result import Result
from drunkard_training.job_process import count_games

GAMES_KEPT = 1000


def play_row(
    player: Player,
    *,
    opponent: Opponents = None,
    rules: Rules,
    given_rules: RulesLike,
    view: AgentView | None,
    games: int | None,
    seed: int,
    threads: int,
) -> Result:
    """Measure one agent against its own copy of the opponent.

    Args:
        player: The agent.
        opponent: As `with_files_found` gives it.
        rules: Those that all rows play.
        given_rules: Those that the user gave. An agent that was made for others is refused.
        view: The one that the user gave, if any.
        games: By default as many as is usual for such an agent.
        seed: Fixes the deals.
        threads: So many may play at once.
    """
    own_rules = rules_for(player, given_rules)
    if player.rules and not own_rules.plays_like(rules):
        raise ValueError(
            f"{player.name} was made for other rules than the rest: {own_rules}. To have it play "
            "all the same, give the rules in which they differ, as rules={...} or --rule"
        )
    env_view = view_of_env(player, view)
    opponents = resolve_opponents(copy_of(opponent), rules, env_view, seed=seed)
    games = games or usual_games([player, *opponents])
    return measure(player, opponents, rules, games, seed, threads, count_games, kept=GAMES_KEPT)


@functools.cache
def warm_up() -> None:
    """Play a tiny row, so that the jobs that follow find the machine code loaded."""
    measure(resolve(lambda _observation: 0), [None], Rules(), games=2, seed=0, threads=1)
