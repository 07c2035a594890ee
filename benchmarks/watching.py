"""How many prompts a game by hand takes, and how large its page is. For docs/playing.md.

A script stands in for the person. It answers each prompt of `drunkard play --opponent counter` with
the whole order that some agent would choose.
"""

import contextlib
import io
import statistics
import tempfile
from pathlib import Path
from unittest import mock

from drunkard_env import Game, Rules
from drunkard_env.cards import rank_name
from drunkard_env.game import state_of
from drunkard_training.play.by_hand import GameByHand
from drunkard_training.play.saving import Autosave
from drunkard_training.play.seating import Seating

GAMES = 100
SETTINGS = [  # players, who answers, and who orders the cards
    (2, "random", "some"),
    (2, "heuristic", "some"),
    (2, "tracker", "some"),
    (2, "heuristic", "me"),
    (3, "heuristic", "some"),
    (4, "heuristic", "some"),
]


def answer(game: Game, agent: str) -> str:
    """The agent's whole decision, as a person would type it."""
    trial = game.copy()
    ranks: list[int] = []
    while not ranks or state_of(trial).picked:
        ranks.append(trial.ask(agent))
        trial.choose(ranks[-1])
    return " ".join(rank_name(rank, game.rules) for rank in ranks)


def play(game: Game, agent: str, orders_by: str, folder: Path) -> tuple[int, int]:
    """Play the game to its end. Returns the number of prompts, and that of printed lines."""
    autosave = Autosave(folder / "game.json", None)
    by_hand = GameByHand(game, Seating(game, 0, ["counter"]), orders_by, autosave)
    with (
        mock.patch("builtins.input", side_effect=lambda _: answer(game, agent)) as prompt,
        contextlib.redirect_stdout(io.StringIO()) as screen,
    ):
        by_hand.play()
    return prompt.call_count, screen.getvalue().count("\n")


def main() -> None:
    """Print a row for each setting: medians, with the largest value in brackets."""
    print("players, answered by, orders: prompts; lines; page in KB")
    for players, agent, orders_by in SETTINGS:
        figures = []
        for seed in range(GAMES):
            game = Game(Rules(players=players), seed)
            with tempfile.TemporaryDirectory() as folder:
                prompts, lines = play(game, agent, orders_by, Path(folder))
            figures.append((prompts, lines, len(game.to_html().encode()) / 1000))
        columns = zip(*figures, strict=True)
        cells = [f"{statistics.median(column):.0f} ({max(column):.0f})" for column in columns]
        print(f"{players}, {agent}, {orders_by}: {'; '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
