"""The commands, and how their errors reach the user."""

import importlib.metadata
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from drunkard_training.cli import marking, measure, play, runs

app = typer.Typer(
    help="Drunkard, the 36-card cousin of War: does any strategy beat random play?",
    epilog="Example: drunkard evaluate counter --games 100000",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for _command, _example in (
    (runs.train, "--config ppo.yaml --set rules.players=3"),
    (runs.benchmark, "--config benchmark.yaml --out reports/mine"),
    (measure.evaluate, "counter --opponent heuristic --rule mode=first_out"),
    (measure.compare, "mine.py heuristic counter"),
    (marking.mark, 'submissions --round-robin --title "Homework 3" --seed 80417'),
    (play.review, "heuristic --html review.html"),
    (measure.simulate, "--rule variant=classic --games 1e6"),
    (measure.solve, "--rule ranks=3"),
    (play.play, "--opponent counter --save game.json"),
    (play.replay, "game.json --html game.html"),
):
    app.command(epilog=f"Example: drunkard {_command.__name__} {_example}")(_command)


def _print_version(wanted: bool) -> None:
    """It runs before typer reads the other flags, for which typer imports pydantic."""
    if wanted:
        print(f"drunkard-env {importlib.metadata.version('drunkard-env')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Bad input and users' own faults get one message. A fault of ours keeps its traceback."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A pipe on Windows has no suits.
    try:
        app(arguments, prog_name="drunkard")
    except ValueError as error:
        from drunkard_env.policies import explain

        sys.exit(f"Error: {explain(error)}")
    except OSError as error:
        cause = error.strerror or error
        if error.filename:
            sys.exit(f"Error: {error.filename}: {cause}")
        sys.exit(f"Error: {cause}")
