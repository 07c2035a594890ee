"""Seating a person and their opponents at a game, which may be under way."""

from collections.abc import Sequence

from drunkard_agents.registry import AGENTS
from drunkard_env import Game, Rules
from drunkard_env.game import saved_form
from drunkard_env.players import bind
from drunkard_env.policies import Player
from drunkard_env.policies.names import BUNDLED
from drunkard_env.policies.resolving import resolve


class Seating:
    """Who plays which seat.

    Args:
        game: The game so far.
        seat: The person's.
        opponents: One agent for all other seats, or one for each, in order after the person. With
            none, they are those that the game names, or else random play.
    """

    def __init__(self, game: Game, seat: int, opponents: Sequence[str]) -> None:
        game.seat = seat
        self.seat = game.seat
        saved = saved_form(game)
        players = game.rules.players
        others = [(seat + after) % players for after in range(1, players)]
        if not opponents:
            opponents = [_bundled_or_random(saved.agents[other]) for other in others]
        if len(opponents) == 1:
            opponents = list(opponents) * len(others)
        if len(opponents) != len(others):
            raise ValueError(
                f"give one --opponent, or one for each of the {len(others)} other seats"
            )

        self.opponents: dict[int, Player] = {}
        self._names: list[str | None] = [None] * players
        self._agents: list[str | None] = [None] * players
        for other, name in zip(others, opponents, strict=True):
            player = load_agent(name, game.rules)
            self.opponents[other] = player
            self._names[other] = player.label
            # A review trusts that the agent made all the seat's picks, so it must have had it.
            if not saved.picks or player.bundled == saved.agents[other]:
                self._agents[other] = player.bundled

    def sign(self, game: Game) -> None:
        """Write into a game who plays it."""
        game.seat = self.seat
        game.names = self._names
        saved_form(game).agents = list(self._agents)


def load_agent(name: str, rules: Rules) -> Player:
    """One that cannot play these rules fails now, and not at its first pick."""
    return bind(resolve(name), rules).player


def _bundled_or_random(name: str | None) -> str:
    """Only a bundled agent's name counts, so a saved game cannot make us run code."""
    if name in AGENTS:
        return f"{BUNDLED}{name}"
    return f"{BUNDLED}random"
