"""`drunkard play` and `drunkard replay`."""

import functools
import shlex
from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.terminal import RuleFlags

OverwriteFlag = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that this command wrote.")
]


def play(
    opponent: Annotated[
        list[str] | None,
        typer.Option(help="An agent for all other seats, or one for each. [default: random]"),
    ] = None,
    rule: RuleFlags = None,
    seat: Annotated[
        int | None, typer.Option(help="Your seat. [default: 0, or the seat to pick in --resume]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the deal. By default it is new.")] = None,
    orders_by: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Let this agent order your cards. The ties stay yours."),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(help="Go on with this saved game, and save it again.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the game here, even if you leave early.")
    ] = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Play a game against agents."""
    from drunkard_env.game import Game
    from drunkard_env.saved import is_saved_game
    from drunkard_training.config.types import rules_from_flags
    from drunkard_training.play.by_hand import GameByHand
    from drunkard_training.play.saving import SaveFile, check_writable

    if resume and (rule or seed is not None):
        raise ValueError("a saved game has its rules and its deal: leave out --rule and --seed")
    game = Game.load(resume) if resume else Game(rules_from_flags(rule), seed)
    if resume and game.over:
        raise ValueError(f"the game in {resume} is over: drunkard replay tells it again")
    if save and not (resume and save.resolve() == resume.resolve()):
        check_writable(save, overwrite, is_saved_game, "saved game")
    file = SaveFile(path) if (path := save or resume) else None
    if seat is None:
        seat = (game.to_move or 0) if resume else 0
    by_hand = GameByHand(game, seat, opponent or ["random"], orders_by)
    try:
        by_hand.play()
    except (EOFError, KeyboardInterrupt):
        print("\nYou leave the table.")
    finally:
        if file:
            print(f"The game is saved in {(path := file.write(game))}")
            if not game.over:
                flags = ["--resume", str(path), *by_hand.flags()]
                print(f"To go on: drunkard play {shlex.join(flags)}")


def replay(
    record: Annotated[Path, typer.Argument(help="A saved game.")],
    gif: Annotated[
        Path | None, typer.Option(help="Write a GIF here instead of telling the game.")
    ] = None,
    seat: Annotated[int, typer.Option(help="The seat whose cards and picks are shown.")] = 0,
    overwrite: OverwriteFlag = False,
) -> None:
    """Tell a saved game trick by trick, or draw it."""
    from drunkard_env.drawing.picture import is_our_gif
    from drunkard_env.files import write_atomically
    from drunkard_training.play.replay import replay_gif, replay_lines
    from drunkard_training.play.saving import check_writable

    if gif:
        check = functools.partial(check_writable, gif, overwrite, is_our_gif, "GIF of a game")
        check()
        content, note = replay_gif(record, seat)
        check()  # A long game takes a while to draw.
        write_atomically(gif, content)
        print(f"The GIF is in {gif} ({len(content) / 1000:,.0f} KB).{note}")
    else:
        for line in replay_lines(record, seat):
            print(line)
