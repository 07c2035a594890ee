"""`drunkard evaluate`, `simulate` and `solve`."""

import dataclasses
import math
from typing import Annotated, Any

import typer

from drunkard_training.cli.terminal import (
    GamesFlag,
    JsonFlag,
    RuleFlags,
    SeedFlag,
    ThreadsFlag,
    print_json,
    progress_bar,
)


def evaluate(
    agent: Annotated[
        str, typer.Argument(help="An agent's name, a policy file, a run folder or module:callable.")
    ],
    opponent: Annotated[str, typer.Option(help="The agent in all other seats.")] = "random",
    games: Annotated[
        str | None,
        typer.Option(metavar="N", help="The number of games. [default: 100000; planners 1000]"),
    ] = None,
    seed: SeedFlag = 0,
    rule: RuleFlags = None,
    budget: Annotated[
        int | None, typer.Option(help="For search and clairvoyant: rollout lays per pick.")
    ] = None,
    threads: ThreadsFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure an agent's loser rate. A policy's own rules are the default."""
    from drunkard_training.evaluation import result as evaluation
    from drunkard_training.settings.agents import label, load_agent, load_opponent
    from drunkard_training.settings.types import read_whole, rules_from_flags

    player = load_agent(agent, budget=budget)
    others = load_opponent(opponent)
    rules = rules_from_flags(rule, getattr(player, "rules", None))
    slow = any(getattr(each, "plans", False) for each in (player, others))
    count: Any = read_whole(games) if games else 1000 if slow else 100_000
    with progress_bar() as report:
        result = evaluation.evaluate(
            player,
            rules,
            count,
            seed,
            others,
            threads,
            lambda played: report("Playing", played, count),
        )
    names = {"agent": label(agent, player), "opponent": label(opponent, others)}
    if as_json:
        about = {"rules": dataclasses.asdict(rules), "seed": seed, "view": player.view}
        print_json(
            {"format_version": evaluation.FORMAT_VERSION}
            | dataclasses.asdict(result)
            | names
            | about
        )
    else:
        print(result.sentence(names["agent"], names["opponent"] if others else "random play"))


def simulate(
    games: GamesFlag = "1000000",
    seed: SeedFlag = 0,
    rule: RuleFlags = None,
    threads: ThreadsFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Play games at random, and print their statistics."""
    import numpy as np

    import drunkard_env
    from drunkard_training.evaluation.result import FORMAT_VERSION
    from drunkard_training.settings.types import read_whole, rules_from_flags

    rules = rules_from_flags(rule)
    count: Any = read_whole(games)
    played = drunkard_env.simulate(rules, count, seed, threads=threads)
    facts = {
        "games": count,
        "mean_tricks": float(played.tricks.mean()),
        "standard_error": float(played.tricks.std() / math.sqrt(count)),
        "median_tricks": float(np.median(played.tricks)),
        "longest": int(played.tricks.max()),
        "unfinished": int(played.unfinished.sum()),
        "shared_losses": int(((played.loser_share.max(axis=1) < 1) & ~played.unfinished).sum()),
        "loser_rate_by_seat": played.loser_share.mean(axis=0).tolist(),
    }
    if as_json:
        print_json(
            {"format_version": FORMAT_VERSION}
            | facts
            | {"rules": dataclasses.asdict(rules), "seed": seed}
        )
        return
    print(
        "Games: {games:,} ({unfinished:,} unfinished, {shared_losses:,} with a shared loss)\n"
        "Tricks: mean {mean_tricks:.2f} ± {standard_error:.2f}, median {median_tricks:g}, "
        "longest {longest:,}".format(**facts)
    )
    print("Loser rate by seat:", ", ".join(f"{rate:.2%}" for rate in facts["loser_rate_by_seat"]))


def solve(rule: RuleFlags = None, as_json: JsonFlag = False) -> None:
    """Work out exact values for two players on a small deck."""
    import drunkard_agents
    from drunkard_training.evaluation.result import FORMAT_VERSION
    from drunkard_training.settings.types import rules_from_flags

    rules = rules_from_flags(rule)
    with progress_bar() as report:
        solution = drunkard_agents.solve(rules, report)
    tricks = solution.random_mean_tricks
    if as_json:
        print_json(
            {
                "format_version": FORMAT_VERSION,
                "random_mean_tricks": tricks if math.isfinite(tricks) else None,
                "optimal_loser_rate": solution.optimal_loser_rate,
                "positions": solution.positions,
                "rules": dataclasses.asdict(rules),
            }
        )
        return
    print(
        f"Random play lasts {tricks:.6f} tricks on average. Against it, a player who sees all "
        f"cards (cheats) can get their loser rate down to {solution.optimal_loser_rate:.4%}, "
        f"and no lower. Positions: {solution.positions:,}."
    )
