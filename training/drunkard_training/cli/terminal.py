"""What the commands share: flags, progress bars and JSON."""

import contextlib
import json
import re
import sys
from collections.abc import Callable, Iterator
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
ChdirFlag = Annotated[
    bool, typer.Option("--chdir", help="Run each file of code in its own folder.")
]
WorkersFlag = Annotated[
    int | None, typer.Option(help="Jobs to run at once. By default one a core.")
]
SchedulerFlag = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
]


def print_json(document: object) -> None:
    print(json.dumps(document, indent=1, allow_nan=False))


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `report(what, done, total)`. Words before a comma or a colon name the bar.

    What follows a colon says who is at work. A log, which shows no bar, gets a line for that.
    """
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}
    at_work: set[str] = set()

    def report(what: str, done: int, total: int) -> None:
        name, who = re.split("[,:]", what)[0], set(what.partition(": ")[2].split(", ")) - {""}
        for each in sorted(who - at_work) if not bars.console.is_terminal else ():
            print(f"{name} {each}", file=sys.stderr)
        at_work.update(who)
        if name not in tasks:
            bars.start()
            tasks[name] = bars.add_task(what)
        bars.update(tasks[name], description=what, completed=done, total=total)

    try:
        yield report
    finally:
        if tasks:
            bars.stop()
