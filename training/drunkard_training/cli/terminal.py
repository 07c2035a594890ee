"""What the commands share: flags and JSON."""

import json
from typing import Annotated

import typer

RuleFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--rule", metavar="KEY=VALUE", help="A rule, such as players=3 or variant=tie. Repeatable."
    ),
]
SetFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override an option of the config. Repeatable."
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
GamesFlag = Annotated[str, typer.Option(metavar="N", help="The number of games.")]
SeedFlag = Annotated[int, typer.Option(help="Fixes all games.")]
ThreadsFlag = Annotated[
    int | None, typer.Option(help="By default one a core. The result is the same.")
]
TimeoutFlag = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop an agent that takes longer in all.")
]
MemoryFlag = Annotated[
    int | None, typer.Option(metavar="MB", help="Stop code that takes more. [default: 2000]")
]
ChdirFlag = Annotated[
    bool, typer.Option("--chdir/--no-chdir", help="Run each file of code in its own folder.")
]
WorkersFlag = Annotated[
    int | None, typer.Option(help="Jobs to run at once. By default one a core.")
]
SchedulerFlag = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
]


def print_json(document: object) -> None:
    print(json.dumps(document, indent=1, allow_nan=False))
