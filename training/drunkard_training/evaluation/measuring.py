"""`evaluate`: from an agent of any form to its result."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from drunkard_env import AgentLike, Opponents, Rules
from drunkard_env._engine.for_training import Outcomes
from drunkard_env.checks import whole_number
from drunkard_env.policies import AgentView, Player
from drunkard_env.policies.opponents import resolve_opponents, view_of_env
from drunkard_env.policies.player import BATCH_GAMES, PYTHON_GAMES, FromModel
from drunkard_env.policies.processes.serving import tell_owner
from drunkard_env.policies.remote import CodeProcess, process_of
from drunkard_env.policies.resolving import resolve
from drunkard_env.policies.wrappers import Wrappers
from drunkard_env.rules import check_rules
from drunkard_training.evaluation.matches import MAX_GAMES, Match, joined, play_match
from drunkard_training.evaluation.result import MAX_OUTCOMES, Result, add_up
from drunkard_training.evaluation.seeds import stream
from drunkard_training.evaluation.statistics import judge_together
from drunkard_training.progress import Progress, no_progress, progress_bar

GAMES_KEPT = 100_000
"""The picks of so many games are kept, so that `Result.game` can play them again."""

RulesLike = Rules | Mapping[str, Any] | None


def evaluate(
    agent: AgentLike,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Progress | None = None,
    *,
    view: AgentView | None = None,
    wrappers: Wrappers = (),
    chdir: bool = True,
) -> Result:
    """Play `games` games to their ends, on deals that training never sees, rotating the seats.

    Args:
        agent: A name, a path, a function, an object or a class with `act`, an SB3 model, a table
            or an `Agent`.
        rules: A `Rules`, or a dict of the options to change. By default they are those that the
            agent was trained under, and else `Drunkard-v0`'s.
        games: By default 100,000, or fewer for a slow kind of agent.
        seed: Fixes all games.
        opponent: One agent for all other seats, or a list with one for each. None is random play.
        threads: So many may play at once. The result is the same for any number.
        progress: Takes the place of the bar. It gets what is being done, the games played so far,
            and their total.
        view: What a function or a model gets, through any `wrappers`.
        wrappers: Functions that each wrap an env, as they did in training.
        chdir: Whether a file of code runs in its own folder.

    Returns:
        The agent's loser rate, with its 95% interval and a verdict against the fair rate.

    Raises:
        ValueError: If an argument is wrong, or an agent fails. The text names the cause.
    """
    seed = whole_number("seed", seed, 0)
    player = resolve(agent, view, wrappers=wrappers, chdir=chdir, seed=seed)
    rules = rules_for(player, rules)
    env_view = view_of_env(player, view)
    opponents = resolve_opponents(opponent, rules, env_view, chdir=chdir, seed=seed)
    if games is None:
        games = usual_games([player, *opponents], wrappers)
    games = whole_number("games", games, 1, MAX_GAMES)
    with progress_bar(progress) as report:
        return measure(player, opponents, rules, games, seed, threads, report, wrappers)


def measure(
    player: Player,
    opponents: list[Player | None],
    rules: Rules,
    games: int,
    seed: int,
    threads: int | None = None,
    progress: Progress = no_progress,
    wrappers: Wrappers = (),
    kept: int = GAMES_KEPT,
) -> Result:
    """The rest of `evaluate`, once the players, the rules and the number of games are settled.

    `Result.game` can open the first `kept` games.
    """
    process = None if wrappers else _process_that_can_play_all([player, *opponents])
    if process:
        # Run this same function in the code's process. That is far faster than asking it for each
        # pick. There, `tell_owner` sends the progress back.
        arguments = (player, opponents, rules, games, seed, threads, tell_owner, wrappers, kept)
        result: Result = process.call(measure, *arguments, on_news=progress)
        return result
    match = Match(
        player=player,
        opponents=opponents,
        rules=rules,
        games=games,
        seed=stream(seed, "evaluation"),  # Training takes its deals from another stream.
        wrappers=wrappers,
        keeps_outcomes=games <= MAX_OUTCOMES,
        kept=kept,
    )
    result = measure_match(match, threads, progress)
    return dataclasses.replace(result, seed=seed)


def measure_match(match: Match, threads: int | None, progress: Progress) -> Result:
    """Play a match in this process. Every figure of an agent comes from here."""
    replays = match.new_replays()
    kept_outcomes: list[Outcomes] = []
    kept_digests = []

    def report(games_played: int) -> None:
        progress("Playing", games_played, match.games)

    def outcomes() -> Iterator[Outcomes]:
        """A part at a time, since a match may have more games than fit into memory."""
        for played in play_match(match, threads, report):
            replays.add(played.log, len(played.pick_digests))
            if match.keeps_outcomes:
                kept_outcomes.append(played.outcomes)
                kept_digests.append(played.pick_digests)
            yield played.outcomes

    sample, figures = add_up(outcomes(), match.games_per_deal)
    fair_rate = 1 / match.rules.players
    (judged,) = judge_together([(sample, fair_rate)])
    result = Result(
        **figures,
        interval=judged.interval,
        fair_rate=fair_rate,
        verdict=judged.verdict,
        smallest_edge=judged.smallest_edge,
        agent=match.player.label,
        opponent=opponents_name(match.opponents),
        rules=match.rules,
        view=match.player.view,
        replays=replays,
        sample=sample,
    )
    if not match.keeps_outcomes:
        return result
    return dataclasses.replace(
        result,
        kept_outcomes=joined(kept_outcomes),
        pick_digests=np.concatenate(kept_digests),
    )


def _process_that_can_play_all(players: list[Player | None]) -> CodeProcess | None:
    """The process of the first player that has one, if all the others can be sent there.

    They would go as copies. That is right for one that is loaded by its name or path, but not for
    the user's own object, which may change as it plays.
    """
    present = [player for player in players if player]
    if not all(player.source for player in present):
        return None
    return next(filter(None, map(process_of, present)), None)


def rules_for(player: Player | None, given: RulesLike) -> Rules:
    """The rules to play. A dict changes the player's own rules, or else `Drunkard-v0`'s."""
    if isinstance(player, FromModel) and not player.knows_its_rules and not given:
        raise ValueError(
            f"{player.name} does not say what rules it was trained under, so give them. For those "
            "of Drunkard-v0, that is rules=Rules() or --rule variant=house"
        )
    if given is None or isinstance(given, Mapping):
        return Rules.from_options(given or {}, player.rules if player else None)
    return check_rules(given)


def usual_games(players: Iterable[Player | None], wrappers: Wrappers = ()) -> int:
    """The default number of games, which is that of the slowest. Wrappers are slow Python."""
    most = PYTHON_GAMES if wrappers else BATCH_GAMES
    return min([most, *(player.usual_games for player in players if player)])


def opponents_name(opponents: Iterable[Player | None]) -> str:
    """The opponents' names for a result. One who has several seats is named once."""
    labels = (player.label if player else "random play" for player in opponents)
    return " and ".join(dict.fromkeys(labels))
