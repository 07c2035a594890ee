"""`drunkard play` and `drunkard replay`."""

from pathlib import Path
from typing import Annotated

import typer

from drunkard_training.cli.terminal import RuleFlags

OverwriteFlag = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


def play(
    opponent: Annotated[
        list[str] | None,
        typer.Option(help="An agent for all other seats, or one for each. [default: random]"),
    ] = None,
    rule: RuleFlags = None,
    seat: Annotated[int, typer.Option(help="Your seat.")] = 0,
    seed: Annotated[int | None, typer.Option(help="Fixes the deal. By default it is new.")] = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the game here, even if you leave early.")
    ] = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Play a game against agents."""
    from drunkard_env.checks import whole_number
    from drunkard_env.players import Player
    from drunkard_training.play.by_hand import GameByHand
    from drunkard_training.settings.agents import label, load_agent
    from drunkard_training.settings.types import rules_from_flags

    rules, names = rules_from_flags(rule), opponent or ["random"]
    names = names * (rules.players - 1) if len(names) == 1 else names
    if len(names) != rules.players - 1:
        raise ValueError(
            f"give one --opponent, or one for each of the {rules.players - 1} other seats"
        )
    agents = [load_agent(name) for name in names]
    for agent in agents:
        Player(agent, rules)
    whole_number("seat", seat, 0, rules.players - 1)
    if save:
        _check_writable(save, overwrite)
    opponents = [(label(name, agent), agent) for name, agent in zip(names, agents, strict=True)]
    table = GameByHand(rules, seed, seat, opponents)
    try:
        table.play()
    except (EOFError, KeyboardInterrupt):
        print("\nYou leave the table.")
    finally:
        if save:
            table.game.save(save)
            print(f"The game is saved in {save}")


def replay(
    record: Annotated[Path, typer.Argument(help="A saved game.")],
    gif: Annotated[
        Path | None, typer.Option(help="Write a GIF here instead of telling the game.")
    ] = None,
    seat: Annotated[int, typer.Option(help="The seat whose cards and picks are shown.")] = 0,
    overwrite: OverwriteFlag = False,
) -> None:
    """Tell a saved game trick by trick, or draw it."""
    from drunkard_env.files import write_atomically
    from drunkard_training.play.replay import replay_gif, replay_lines

    if gif:
        _check_writable(gif, overwrite)
        content, note = replay_gif(record, seat)
        write_atomically(gif, content)
        print(f"The GIF is in {gif} ({len(content) / 1000:,.0f} KB).{note}")
    else:
        for line in replay_lines(record, seat):
            print(line)


def _check_writable(path: Path, overwrite: bool) -> None:
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"cannot write {path}: it must be a file in a folder that exists")
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists already: choose another name, or add --overwrite")
