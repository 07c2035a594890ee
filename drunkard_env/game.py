"""One game, played pick by pick."""

import copy
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import Agent
from drunkard_env.batch import Batch, new_records
from drunkard_env.cards import Hands, card_name, check_hands
from drunkard_env.checks import one_of, seed_bits, whole_number
from drunkard_env.engine import rows as kernels
from drunkard_env.engine.record import OVER, WAITING, Records
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.players import Player
from drunkard_env.rules import Rules, check_rules
from drunkard_env.sampler import redrawn
from drunkard_env.saved import SavedGame, read_saved_game, write_saved_game

Decision = Literal["tie", "trick", "deck"]
DECISIONS: tuple[Decision, ...] = ("tie", "trick", "deck")


def nearest_on_offer(offer: list[int], wish: int) -> int:
    return min(sorted(offer), key=lambda rank: abs(rank - wish))


class Game:
    """A game that runs on by itself to each decision, and then to its end.

    `seed` fixes the deal and every shuffle; without one the game is new each time. `hands` replaces
    the deal: a list of cards for each seat, top card first, as ranks or names such as `"K♠"`.
    """

    def __init__(
        self, rules: Rules | None = None, seed: int | None = None, hands: Hands | None = None
    ) -> None:
        self._start(Rules() if rules is None else rules, seed, hands, history=False)

    def _start(self, rules: Rules, seed: int | None, hands: Hands | None, history: bool) -> None:
        record, dealt = new_records(check_rules(rules), 1), check_hands(hands, rules)
        record["seed"] = bits = seed_bits(seed)
        record["fixed_seat"], record["remembering_roles"] = 0, (1 << rules.players) - 1
        self._batch = Batch(rules, record, history)
        named = [[card_name(card, rules) for card in hand if card >= 0] for hand in dealt.tolist()]
        # With the picks, this is all that it takes to play the game again.
        self._origin: tuple[int, list[list[str]] | None] | None = (bits, named or None)
        self._picks: list[int] = []
        first = self._batch.rows
        kernels.deal_rows(record, first, dealt, first, first)
        self._batch.run_on(first)

    @classmethod
    def _from_record(cls, rules: Rules, record: Records) -> "Game":
        game = cls.__new__(cls)
        game._batch, game._origin, game._picks = Batch(rules, record), None, []
        game._batch.run_on(game._batch.rows)
        return game

    @classmethod
    def _recorded(cls, rules: Rules, seed: int | None, hands: Hands | None = None) -> "Game":
        """A game that logs its events for `_batch.take_log()`."""
        game = cls.__new__(cls)
        game._start(rules, seed, hands, history=True)
        return game

    @property
    def _record(self) -> Any:
        return self._batch.games[0]

    @property
    def rules(self) -> Rules:
        return self._batch.rules

    @property
    def over(self) -> bool:
        return bool(self._record["stage"] == OVER)

    @property
    def to_move(self) -> int | None:
        """The seat that must pick, or None once the game is over."""
        return None if self.over else self._seats("undecided")[0]

    @property
    def decision(self) -> Decision | None:
        """What the pick is for: the face-up card of a tie, or the order of a trick or a deck."""
        return None if self.over else DECISIONS[self._record["decision"]]

    @property
    def offer(self) -> list[int]:
        """The ranks to pick from, one for each card: deck cards top first, won cards as laid."""
        seat, record = self.to_move, self._record
        if seat is None:
            return []
        cards = record["offer"][seat, record["picked"][seat] : record["offer_size"][seat]]
        return [card >> 2 for card in cards.tolist()]

    @property
    def tricks(self) -> int:
        return int(self._record["tricks"])

    @property
    def deck_sizes(self) -> list[int]:
        return [int(size) for size in self._record["size"]]

    @property
    def playing(self) -> list[int]:
        """The seats that have not gone out."""
        return self._seats("playing")

    @property
    def unfinished(self) -> bool:
        """Whether the game stopped at `max_tricks`."""
        return bool(self._record["unfinished"])

    @property
    def losers(self) -> list[int]:
        """The seats that lost. Empty while the game goes on, and when it is unfinished."""
        return [] if self.unfinished else self._seats("sharers")

    @property
    def loser_share(self) -> list[float]:
        """Each seat's share of the loss. Once the game is over, the shares sum to 1."""
        sharers = self._seats("sharers")
        return [1 / len(sharers) if seat in sharers else 0.0 for seat in range(self.rules.players)]

    def choose(self, rank: int) -> None:
        """Pick a rank on offer for the seat to move, and run on."""
        self._check_waiting()
        offer = self.offer
        if isinstance(rank, bool) or not isinstance(rank, int | np.integer) or rank not in offer:
            raise ValueError(f"rank {rank!r} is not on offer: pick one of {sorted(set(offer))}")
        kernels.pick_rows(self._batch.games, self._batch.rows, np.array([rank], np.int64))
        self._picks.append(int(rank))
        self._batch.run_on(self._batch.rows)

    def ask(self, agent: Agent) -> int:
        """The rank on offer that an agent would pick for the seat to move."""
        return self._ask(Player(agent, self.rules))

    def _ask(self, player: Player) -> int:
        self._check_waiting()
        wish = player.picks(self._batch.games, self._batch.rows)[0]
        return nearest_on_offer(self.offer, int(wish))

    def observe(self, seat: int, view: View = "memory") -> NDArray[np.float32]:
        """What a seat knows, as the environment gives it. The `"open"` view is cheating."""
        viewers, view_number = self._viewers(seat), VIEWS.index(one_of("view", view, VIEWS))
        observation = np.empty((1, observation_size(self.rules, view)), np.float32)
        kernels.observe_rows(self._batch.games, self._batch.rows, viewers, view_number, observation)
        return observation.reshape(-1)

    def copy(self) -> "Game":
        """An exact copy, hidden cards and random state included."""
        twin = copy.copy(self)
        twin._batch, twin._picks = copy.deepcopy(self._batch), list(self._picks)
        return twin

    def resample(self, seat: int, seed: int | None = None) -> "Game":
        """A copy with all that the seat cannot know drawn anew, the random state too.

        It agrees with what the seat has seen. docs/environment.md says where it is approximate.
        """
        seeds = np.array([seed_bits(seed)], np.uint64)
        world = redrawn(self._batch.games, self._batch.rows, self._viewers(seat), False, seeds)
        return Game._from_record(self.rules, world)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules, the seed, any given hands and the picks so far as JSON."""
        if self._origin is None:
            raise ValueError("a resampled game cannot be saved: it does not follow from a deal")
        write_saved_game(Path(path), SavedGame(self.rules, *self._origin, self._picks))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Game":
        """Play a saved game again, up to where it was saved."""
        return replayed(Path(path), cls)

    def __repr__(self) -> str:
        state = f"losers {self.losers}" if self.over else f"seat {self.to_move} to pick"
        return f"<Game after {self.tricks} tricks, decks {self.deck_sizes}, {state}>"

    def _viewers(self, seat: int) -> NDArray[np.int8]:
        return np.array([whole_number("seat", seat, 0, self.rules.players - 1)], np.int8)

    def _seats(self, field: str) -> list[int]:
        mask = int(self._record[field])
        return [seat for seat in range(self.rules.players) if mask >> seat & 1]

    def _check_waiting(self) -> None:
        if self._record["stage"] != WAITING:
            raise ValueError("the game is over: nothing is on offer")


def replayed(path: Path, start: Callable[[Rules, int, Hands | None], Game]) -> Game:
    saved, place = read_saved_game(path), ""
    try:
        game = start(saved.rules, saved.seed, saved.hands)
        for number, rank in enumerate(saved.picks, start=1):
            place = f", pick {number}"
            game.choose(rank)
    except ValueError as error:
        raise ValueError(f"{path}{place}: {error}") from None
    return game
