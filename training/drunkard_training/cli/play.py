"""`drunkard play` and `drunkard replay`."""

from pathlib import Path
from typing import Annotated

import oslex
import typer

from drunkard_training.cli.terminal import RuleFlags

OverwriteFlag = Annotated[
    bool, typer.Option("--overwrite", help="If the file exists, move it to replaced/.")
]


def play(
    opponent: Annotated[
        list[str] | None,
        typer.Option(
            help="An agent for all other seats, or one for each. [default: as saved, or random]"
        ),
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
    from drunkard_training.play.saving import Autosave

    if resume and (rule or seed is not None):
        raise ValueError("a saved game has its rules and its deal: leave out --rule and --seed")
    game = Game.load(resume) if resume else Game(rules_from_flags(rule), seed)
    if resume and game.over:
        raise ValueError(f"the game in {resume} is over: drunkard replay tells it again")
    if save and not (resume and save.resolve() == resume.resolve()):
        check_new_file(save, overwrite)
    autosave = Autosave(save or resume, resume)
    if seat is None:
        seat = (game.to_move or 0) if resume else 0
    by_hand = GameByHand(game, seat, opponent or [], orders_by, autosave)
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
            print(f"To go on: drunkard play {oslex.join(flags)}")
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
    from drunkard_training.play.replay import replay_gif, replay_lines

    if gif:
        check_new_file(gif, overwrite)
        write_and_tell(gif, "The GIF", *replay_gif(record, seat))
    else:
        for line in replay_lines(record, seat):
            print(line)


def check_new_file(path: Path, overwrite: bool) -> None:
    if not path.parent.is_dir():
        raise ValueError(f"{path}: its folder does not exist")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is no file: choose another name")
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists already: choose another name, or add --overwrite")


def write_and_tell(path: Path, what: str, content: bytes, note: str = "") -> None:
    from drunkard_training.output_folder import OutputFolder

    OutputFolder(path.parent).write(path, content)
    print(f"{what} is in {path} ({len(content) / 1000:,.0f} KB).{note}")
