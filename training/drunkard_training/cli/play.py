"""`drunkard play`, `replay` and `review`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import oslex
import typer

from drunkard_training.cli.flags import ChdirFlag, RuleFlags, ViewFlag, read_view

if TYPE_CHECKING:  # The commands import what they need themselves, so that --help is quick.
    from drunkard_env.game import Game
    from drunkard_training.play.by_hand import GameByHand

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
        str,
        typer.Option(
            metavar="WHO",
            help="Who orders your cards: me, an agent, or some, which asks you only for what "
            "you win in ties. The picks in ties stay yours.",
        ),
    ] = "some",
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
    from drunkard_training.play.by_hand import GameByHand
    from drunkard_training.play.saving import Autosave
    from drunkard_training.play.seating import Seating

    game = _game_to_play(resume, rule, seed)
    if save and not (resume and save.resolve() == resume.resolve()):
        _check_new_file(save, overwrite)
    autosave = Autosave(save or resume, resume)
    if seat is None and resume:
        seat = game.to_move
    by_hand = GameByHand(game, Seating(game, seat or 0, opponent or []), orders_by, autosave)
    try:
        by_hand.play()
    except (EOFError, KeyboardInterrupt):
        print("\nYou leave the table.")
    finally:
        by_hand.save()
        if autosave.path:
            print(f"The game is saved in {autosave.path}")
            print(_next_command(by_hand, autosave.path))
    if by_hand.game.over:
        print(f"\n{by_hand.costliest_picks()}".rstrip())


def _game_to_play(resume: Path | None, rule: list[str] | None, seed: int | None) -> "Game":
    from drunkard_env.game import Game
    from drunkard_training.config.types import rules_from_flags

    if not resume:
        return Game(rules_from_flags(rule), seed)
    if rule or seed is not None:
        raise ValueError("a saved game has its rules and its deal: leave out --rule and --seed")
    game = Game.load(resume)
    if game.over:
        raise ValueError(f"the game in {resume} is over: drunkard replay tells it again")
    return game


def _next_command(by_hand: "GameByHand", saved: Path) -> str:
    if by_hand.game.over:
        flags = [str(saved), "--html", str(saved.with_suffix(".html"))]
        return f"To watch it: drunkard replay {oslex.join(flags)}"
    flags = ["--resume", str(saved), *by_hand.flags()]
    return f"To go on: drunkard play {oslex.join(flags)}"


def replay(
    record: Annotated[Path, typer.Argument(help="A saved game.")],
    html: Annotated[
        Path | None, typer.Option(help="Write a page here instead of telling the game.")
    ] = None,
    gif: Annotated[
        Path | None, typer.Option(help="Write a GIF here instead of telling the game.")
    ] = None,
    seat: Annotated[
        int | None,
        typer.Option(
            help="Show what this seat saw. [default: the game's own seat; as text, all picks]"
        ),
    ] = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Tell a saved game trick by trick, or make a page or a GIF of it."""
    from drunkard_env.checks import whole_number
    from drunkard_env.drawing.gif import gif_of
    from drunkard_env.drawing.page import whole_page
    from drunkard_env.drawing.story import lines_of, whole_story
    from drunkard_env.drawing.words import shown_names
    from drunkard_env.game import Game, saved_form

    game = saved_form(Game.load(record))
    viewer = game.seat
    if seat is not None:
        viewer = whole_number("seat", seat, 0, game.rules.players - 1)
    for path in filter(None, (html, gif)):
        _check_new_file(path, overwrite)
    if html:
        _write_and_tell(html, "The page", whole_page(game, viewer).encode())
    if gif:
        _write_and_tell(gif, "The GIF", *gif_of(game, viewer))
    if not html and not gif:
        for line in lines_of(whole_story(game, shown_names(game), seat)):
            print(line)


def review(
    subject: Annotated[
        str, typer.Argument(help="A saved game, ending in .json, or an agent as for evaluate.")
    ],
    html: Annotated[Path | None, typer.Option(help="Also write the review as a page.")] = None,
    seat: Annotated[
        int | None, typer.Option(help="For a game: whose picks. [default: the game's own seat]")
    ] = None,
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
        _check_new_file(html, overwrite)
    rules = rule_options(rule) or None
    count = read_whole(games)
    with contextlib.redirect_stdout(sys.stderr):  # Agents may print.
        found = reviews.review(
            subject, rules, count, seed, opponent, seat=seat, view=read_view(view), chdir=chdir
        )
    try:
        print(found)
    finally:  # A reader such as `head` may have closed the pipe.
        if html:
            _write_and_tell(html, "The page", found.to_html().encode())


def _check_new_file(path: Path, overwrite: bool) -> None:
    if not path.parent.is_dir():
        raise ValueError(f"{path}: its folder does not exist")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is no file: choose another name")
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists already: choose another name, or add --overwrite")


def _write_and_tell(path: Path, what: str, content: bytes, note: str = "") -> None:
    from drunkard_training.output_folder import OutputFolder

    OutputFolder(path.parent).write(path, content)
    print(f"{what} is in {path} ({len(content) / 1000:,.0f} KB).{note}")
