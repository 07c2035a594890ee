"""`drunkard review`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from drunkard_training.cli.measure import ViewFlag
from drunkard_training.cli.play import OverwriteFlag, check_new_file, write_and_tell
from drunkard_training.cli.terminal import ChdirFlag, RuleFlags


def review(
    subject: Annotated[
        str, typer.Argument(help="A saved game, ending in .json, or an agent as for evaluate.")
    ],
    html: Annotated[Path | None, typer.Option(help="Also write the review as a page.")] = None,
    seat: Annotated[int | None, typer.Option(help="For a game: whose picks. [default: 0]")] = None,
    games: Annotated[
        str | None, typer.Option(metavar="N", help="For an agent: games to price. [default: 300]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes those games. [default: 0]")] = None,
    opponent: Annotated[
        str | None,
        typer.Option(
            help="The agent in all other seats. [default: a game's own; an agent's is random]"
        ),
    ] = None,
    rule: RuleFlags = None,
    view: ViewFlag = None,
    chdir: ChdirFlag = True,
    overwrite: OverwriteFlag = False,
) -> None:
    """Put a price on every pick of a game or of an agent."""
    from drunkard_training.config.types import read_whole, rule_options
    from drunkard_training.reviewing import reviews

    if html:
        check_new_file(html, overwrite)
    count: Any = read_whole(games) if games else None
    with contextlib.redirect_stdout(sys.stderr):  # Agents may print.
        found = reviews.review(
            subject,
            rule_options(rule) or None,
            count,
            seed,
            opponent,
            seat=seat,
            view=view and view.lower(),
            chdir=chdir,
        )
    try:
        print(found)
    finally:  # A reader such as `head` may have closed the pipe.
        if html:
            write_and_tell(html, "The page", found.to_html().encode())
