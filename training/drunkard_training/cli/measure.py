"""`drunkard evaluate`, `compare`, `simulate` and `solve`."""

import contextlib
import json
import math
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drunkard_training.cli.flags import (
    ChdirFlag,
    MemoryFlag,
    RuleFlags,
    TimeoutFlag,
    ViewFlag,
    read_view,
)
from drunkard_training.progress import progress_bar

if TYPE_CHECKING:
    from drunkard_training.evaluation.ranking import Comparison

_AGENT = "A name, a run folder, a policy.npz, an SB3 model.zip, FILE.py[:NAME] or MODULE:NAME."
OpponentFlag = Annotated[str, typer.Option(help="The agent in all other seats.")]
CountFlag = Annotated[
    str | None,
    typer.Option(
        metavar="N",
        help="The number of games. [default: 100000; your code or model 10000; search 1000]",
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SeedFlag = Annotated[int, typer.Option(help="Fixes all games.")]
ThreadsFlag = Annotated[
    int | None, typer.Option(help="By default one a core. The result is the same.")
]


def evaluate(
    agent: Annotated[str, typer.Argument(help=_AGENT)],
    opponent: OpponentFlag = "random",
    games: CountFlag = None,
    seed: SeedFlag = 0,
    rule: RuleFlags = None,
    view: ViewFlag = None,
    budget: Annotated[
        int | None, typer.Option(help="For search and clairvoyant: rollout lays per pick.")
    ] = None,
    threads: ThreadsFlag = None,
    chdir: ChdirFlag = True,
    as_json: JsonFlag = False,
) -> None:
    """Measure an agent's loser rate. A policy's own rules are the default."""
    from drunkard_env.policies.resolving import resolve
    from drunkard_training.config.types import read_whole, rule_options
    from drunkard_training.evaluation import measuring

    view_name = read_view(view)
    rules = rule_options(rule)
    count = read_whole(games)
    options: dict[str, Any] = {} if budget is None else {"budget": budget}
    with contextlib.redirect_stdout(sys.stderr):  # Agents may print.
        player = resolve(agent, view_name, chdir=chdir, seed=seed, **options)
        result = measuring.evaluate(
            player, rules, count, seed, opponent, threads, view=view_name, chdir=chdir
        )
    print(_json(result.to_dict()) if as_json else result)


def compare(
    agents: Annotated[list[str], typer.Argument(help=f"Up to 200. {_AGENT}")],
    opponent: OpponentFlag = "random",
    games: CountFlag = None,
    seed: SeedFlag = 0,
    rule: RuleFlags = None,
    view: ViewFlag = None,
    threads: ThreadsFlag = None,
    timeout: TimeoutFlag = None,
    memory: MemoryFlag = None,
    chdir: ChdirFlag = True,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Rank agents on the same deals. One that fails gets a row with its error."""
    from drunkard_training.config.types import read_whole, rule_options
    from drunkard_training.evaluation import comparison

    if as_json and as_csv:
        raise ValueError("--json and --csv rule each other out")
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Agents may print.
            ranking = comparison.compare(
                *agents,
                rules=rule_options(rule),
                games=read_whole(games),
                seed=seed,
                opponent=opponent,
                threads=threads,
                view=read_view(view),
                keep_going=True,
                timeout=timeout,
                memory=memory,
                chdir=chdir,
            )
    except comparison.Interrupted as stop:
        _show(stop.comparison, as_json, as_csv)
        raise
    _show(ranking, as_json, as_csv)
    failed = [row for row in ranking.rows if row.error]
    if failed:
        raise ValueError(f"{len(failed)} of {len(agents)} agents failed; their rows say why")


def _show(ranking: "Comparison", as_json: bool, as_csv: bool) -> None:
    from drunkard_training.spreadsheets import csv_bytes

    if as_csv:  # As bytes, which the console's code page cannot change.
        sys.stdout.buffer.write(csv_bytes(ranking.to_csv()))
    elif as_json:
        print(_json(ranking.to_dict()))
    else:
        print(ranking)


def simulate(
    games: Annotated[str, typer.Option(metavar="N", help="The number of games.")] = "1000000",
    seed: SeedFlag = 0,
    rule: RuleFlags = None,
    threads: ThreadsFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Play games at random, and print their statistics."""
    import numpy as np

    import drunkard_env
    from drunkard_training.config.types import read_whole, rules_from_flags
    from drunkard_training.evaluation.result import FORMAT_VERSION

    rules = rules_from_flags(rule)
    count = read_whole(games)
    played = drunkard_env.simulate(rules, count, seed, threads=threads)
    has_shared_loss = (played.loser_share.max(axis=1) < 1) & ~played.unfinished
    facts = {
        "games": count,
        "mean_tricks": float(played.tricks.mean()),
        "standard_error": float(played.tricks.std() / math.sqrt(count)),
        "median_tricks": float(np.median(played.tricks)),
        "longest": int(played.tricks.max()),
        "unfinished": int(played.unfinished.sum()),
        "shared_losses": int(has_shared_loss.sum()),
        "loser_rate_by_seat": played.loser_share.mean(axis=0).tolist(),
    }
    if as_json:
        facts |= {"rules": vars(rules), "seed": seed}
        print(_json({"format_version": FORMAT_VERSION} | facts))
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
    from drunkard_training.config.types import rules_from_flags
    from drunkard_training.evaluation.result import FORMAT_VERSION

    rules = rules_from_flags(rule)
    with progress_bar() as report:
        solution = drunkard_agents.solve(rules, report)
    tricks = solution.random_mean_tricks
    if as_json:
        facts = {
            "random_mean_tricks": tricks if math.isfinite(tricks) else None,
            "optimal_loser_rate": solution.optimal_loser_rate,
            "positions": solution.positions,
        }
        print(_json({"format_version": FORMAT_VERSION, **facts, "rules": vars(rules)}))
        return
    print(
        f"Random play lasts {tricks:.6f} tricks on average. Against it, a player who sees all "
        f"cards (cheats) can get their loser rate down to {solution.optimal_loser_rate:.4%}, "
        f"and no lower. Positions: {solution.positions:,}."
    )


def _json(document: object) -> str:
    return json.dumps(document, indent=1, allow_nan=False)
