"""`drunkard play` and `drunkard replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drunkard_training.cli.terminal import RuleFlags

if TYPE_CHECKING:
    from drunkard_env.saved import GuardedFile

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
        Path | None,
        typer.Option(
            help="Save the game here after every pick. Without this, "
            "it is kept in unfinished-game.json until it is over."
        ),
    ] = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Play a game against agents."""
    from drunkard_env.game import Game
    from drunkard_training.config.types import rules_from_flags
    from drunkard_training.play.by_hand import GameByHand
    from drunkard_training.play.saving import Autosave, command_line

    if resume and (rule or seed is not None):
        raise ValueError("a saved game has its rules and its deal: leave out --rule and --seed")
    game = Game.load(resume) if resume else Game(rules_from_flags(rule), seed)
    if resume and game.over:
        raise ValueError(f"the game in {resume} is over: drunkard replay tells it again")
    in_place = bool(resume and (save or resume).resolve() == resume.resolve())
    autosave = Autosave(save or resume, overwrite or in_place)
    if seat is None:
        seat = (game.to_move or 0) if resume else 0
    by_hand = GameByHand(game, seat, opponent or ["random"], orders_by, autosave)
    try:
        by_hand.play()
    except (EOFError, KeyboardInterrupt):
        print("\nYou leave the table.")
    finally:
        by_hand.save()
        if autosave.path:
            print(f"The game is saved in {autosave.path}")
        if autosave.path and not by_hand.game.over:
            flags = ["--resume", str(autosave.path), *by_hand.flags()]
            print(f"To go on: drunkard play {command_line(flags)}")
    if by_hand.game.over:
        print(f"\n{by_hand.costliest_picks()}")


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
    from drunkard_env.saved import GuardedFile
    from drunkard_training.play.replay import replay_gif, replay_lines

    if gif:
        file = GuardedFile(gif, "GIF of a game", is_our_gif, overwrite)
        write_and_tell(file, "The GIF", *replay_gif(record, seat))
    else:
        for line in replay_lines(record, seat):
            print(line)


def write_and_tell(file: "GuardedFile", what: str, content: bytes, note: str = "") -> None:
    print(f"{what} is in {file.write(content)} ({len(content) / 1000:,.0f} KB).{note}")
