"""`drunkard mark`."""

from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.flags import MemoryFlag, RuleFlags
from drunkard_training.cli.runs import SchedulerFlag, WorkersFlag

_USUAL_PAIR_GAMES = 100


def mark(
    folder: Annotated[
        Path, typer.Argument(help="A class's submissions, or one student's own folder.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The folder to write to. [default: FOLDER's name + -marks]")
    ] = None,
    title: Annotated[str | None, typer.Option(help="The page's title.")] = None,
    opponent: Annotated[
        str, typer.Option(help="The agent that all are marked against.")
    ] = "random",
    rule: RuleFlags = None,
    games: Annotated[str, typer.Option(metavar="N", help="The games of each mark.")] = "2000",
    seed: Annotated[int, typer.Option(help="Fixes all games. Keep it from the class.")] = 0,
    round_robin: Annotated[
        bool, typer.Option("--round-robin", help="Also let every two play each other.")
    ] = False,
    pair_games: Annotated[
        str | None,
        typer.Option(metavar="N", help=f"The games of each pair. [default: {_USUAL_PAIR_GAMES}]"),
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="An agent's processor time for its mark, or for one pair. "
            "[default: 60, and 0.1 more for each game]",
        ),
    ] = None,
    memory: MemoryFlag = None,
    workers: WorkersFlag = None,
    scheduler: SchedulerFlag = None,
) -> None:
    """Give each entry of a folder a mark, or the reason why it has none."""
    from drunkard_training.benchmark.marking.command import mark_folder
    from drunkard_training.benchmark.marking.run import Settings
    from drunkard_training.config.types import read_whole, rules_from_flags

    if pair_games and not round_robin:
        raise ValueError("--pair-games is for the round robin: add --round-robin")
    games_of_a_pair = None
    if round_robin:
        games_of_a_pair = read_whole(pair_games or _USUAL_PAIR_GAMES)
    settings = Settings(
        rules=rules_from_flags(rule),
        opponent=opponent,
        games=read_whole(games),
        pair_games=games_of_a_pair,
        seed=seed,
        timeout=timeout,
        memory=memory,
    )
    mark_folder(folder, out, title, settings, workers, scheduler)
