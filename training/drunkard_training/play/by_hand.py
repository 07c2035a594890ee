"""A person against agents, in the terminal."""

import sys
from collections.abc import Sequence

from drunkard_env import Agent, Event, Rules
from drunkard_env.cards import card_name, parse_card, rank_name
from drunkard_env.drawing.scene import ending, scene_of, seat_names
from drunkard_env.drawing.story import Story, lines_of
from drunkard_env.drawing.text import draw_text
from drunkard_env.game import RecordedGame, state_of

_GOALS = {
    "last_with_cards": "Get rid of your cards: the last player with cards loses.",
    "first_out": "Keep your cards: the first player to run out loses.",
}
_HELP = (
    "Type a card (a, Ace, 10, 10♥), 'hint', 'finish' to let the card counter play on, or 'quit'."
)


class GameByHand:
    """One game. The opponents sit in order after the person."""

    def __init__(
        self, rules: Rules, seed: int | None, seat: int, opponents: Sequence[tuple[str, Agent]]
    ) -> None:
        self.game, self._seat = RecordedGame(rules, seed), seat
        others = [(seat + 1 + number) % rules.players for number in range(len(opponents))]
        self._opponents = dict(zip(others, opponents, strict=True))
        self._names = seat_names(rules, seat)
        self._story = Story(self.game, self._names, seat)
        self._adviser, self._finishing = "counter", False

    def play(self) -> None:
        """Returns when the game is over. Raises EOFError if the person leaves before that."""
        game = self.game
        seated = ", ".join(f"seat {seat} is {name}" for seat, (name, _) in self._opponents.items())
        print(f"You have seat {self._seat}; {seated}. {_GOALS[game.rules.mode]}\n{_HELP}\n")
        while game.to_move is not None:
            if game.to_move != self._seat:
                game.choose(game.ask(self._opponents[game.to_move][1]))
            else:
                game.choose(game.ask(self._adviser) if self._finishing else self._ask_person())
        self._catch_up()
        print(f"\n{ending(self._names, game.losers, game.tricks)}.")

    def _catch_up(self) -> None:
        beats = self._story.tell()
        for line in lines_of(beat for beat in beats if beat.kind != Event.LOOK):
            print(line)

    def _ask_person(self) -> int:
        self._catch_up()
        game, rules = self.game, self.game.rules
        scene = scene_of(rules, state_of(game), self._seat)
        print(f"\n{draw_text(scene)}")
        while True:
            typed = input("> ").strip()
            if not sys.stdin.isatty():
                print(typed)
            command = typed.lower()
            if command in ("quit", "exit"):
                raise EOFError
            if command in ("finish", "auto"):
                self._finishing = True
                return game.ask(self._adviser)
            if command in ("hint", "h"):
                print(f"The card counter would pick {rank_name(game.ask(self._adviser), rules)}.")
            elif command in ("help", "?", ""):
                print(_HELP)
            elif (rank := _rank_on_offer(typed, scene.offer, rules)) is not None:
                return rank
            else:
                offer = " ".join(card_name(card, rules) for card in scene.offer)
                print(f"{typed[:20]!r} is not on offer. Pick one of {offer}, or type 'help'.")


def _rank_on_offer(typed: str, offer: Sequence[int], rules: Rules) -> int | None:
    try:
        rank, suit = parse_card(typed, rules)
    except ValueError:
        return None
    return rank if any(card // 4 == rank and suit in (None, card % 4) for card in offer) else None
