"""One game, played pick by pick."""

import copy
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch, Rows, State
from drunkard_env.agent import AgentLike
from drunkard_env.cards import Hands
from drunkard_env.checks import one_of, seed_bits, whole_number
from drunkard_env.drawing import render
from drunkard_env.layout import VIEWS, View
from drunkard_env.policies.asking import AskedAgents
from drunkard_env.rules import Decision, Rules, check_rules
from drunkard_env.saved import SavedGame, check_names, read_saved_game, write_saved_game


class Game:
    """A game that runs on by itself to each decision, and then to its end.

    You pick for every seat, with `choose`. A notebook shows a game as a page.

    Args:
        rules: How it is played. The default is the game of `Drunkard-v0`.
        seed: Fixes the deal and every shuffle. Without one, the game is new each time.
        hands: Replaces the deal. Give a list of cards for each seat, top card first. A card is a
            rank's number, or a name such as `"K♠"`.
    """

    def __init__(
        self, rules: Rules | None = None, seed: int | None = None, hands: Hands | None = None
    ) -> None:
        rules = Rules() if rules is None else check_rules(rules)
        nobody: list[str | None] = [None] * rules.players
        saved = SavedGame(rules, seed_bits(seed), hands, [], list(nobody), list(nobody))
        batch = saved.deal()
        if hands is not None:
            saved.hands = batch.dealt_hands()  # By name, so that the saved game keeps the suits.
        self._start(batch, saved)

    def _start(self, batch: Batch, saved: SavedGame | None) -> None:
        self._batch = batch
        self._saved = saved
        self._asked = AskedAgents(game_of)
        self._run_on()

    @property
    def rules(self) -> Rules:
        """How this game is played."""
        return self._batch.rules

    @property
    def seat(self) -> int:
        """Whose game this is: the seat that a page, a replay or a review shows by default.

        It is the learner's in a game from an env, the agent's in one from a result, and else 0.
        """
        return saved_form(self).seat

    @seat.setter
    def seat(self, seat: int) -> None:
        saved_form(self).seat = whole_number("seat", seat, 0, self.rules.players - 1)

    @property
    def names(self) -> tuple[str | None, ...]:
        """Each seat's name, or None. Set it, as in `game.names = ["Anna", "Ben"]`."""
        return tuple(saved_form(self).names)

    @names.setter
    def names(self, names: Sequence[str | None]) -> None:
        saved_form(self).names = check_names("names", names, self.rules)

    @property
    def over(self) -> bool:
        """Whether someone has lost, or the game has stopped at `max_tricks`."""
        return self._state.over

    @property
    def to_move(self) -> int | None:
        """The seat that must pick, or None once the game is over."""
        return self._state.to_move

    @property
    def decision(self) -> Decision | None:
        """What the pick is for: the face-up card of a tie, or the order of a trick or a deck."""
        return self._state.decision

    @property
    def offer(self) -> list[int]:
        """The ranks to pick from, one for each card: deck cards top first, won cards as laid."""
        return self._state.offered_ranks

    @property
    def tricks(self) -> int:
        """The number of tricks that have begun. A trick counts once, with all its ties."""
        return self._state.tricks

    @property
    def deck_sizes(self) -> list[int]:
        """Each seat's number of cards. Won cards count once they have been put in order."""
        return list(self._state.deck_sizes)

    @property
    def playing(self) -> list[int]:
        """The seats that have not gone out."""
        return list(self._state.playing)

    @property
    def unfinished(self) -> bool:
        """Whether the game stopped at `max_tricks`."""
        return self._state.unfinished

    @property
    def losers(self) -> list[int]:
        """The seats that lost. Empty while the game goes on, and when it is unfinished."""
        return list(self._state.losers)

    @property
    def loser_share(self) -> list[float]:
        """Each seat's share of the loss. Once the game is over, the shares sum to 1."""
        return list(self._state.loser_share)

    def choose(self, rank: int) -> None:
        """Pick a rank on offer for the seat to move, and run on to the next decision.

        Args:
            rank: One of `offer`.

        Raises:
            ValueError: If the rank is not on offer, or the game is over.
        """
        self._check_waiting()
        offer = self.offer
        if isinstance(rank, bool) or not isinstance(rank, int | np.integer) or rank not in offer:
            raise ValueError(f"rank {rank!r} is not on offer: pick one of {sorted(set(offer))}")
        self._batch.pick(self._batch.rows, np.array([rank], np.int64))
        if self._saved:
            self._saved.picks.append(int(rank))
            seat = self.to_move or 0
            if self._saved.agents[seat]:  # Anyone may have made this pick in the agent's place.
                self._saved.agents[seat] = None
                self._saved.names[seat] = None
        self._run_on()

    def ask(self, agent: AgentLike) -> int:
        """The rank on offer that an agent would pick for the seat to move. It picks nothing.

        Args:
            agent: One in any form, such as `"counter"` or a function. It gets its own view.
        """
        self._check_waiting()
        return self._asked.ask(agent, self._batch, 0)

    def observe(self, seat: int, view: View = "memory") -> NDArray[np.float32]:
        """What a seat knows, as the environment gives it.

        Args:
            seat: From 0.
            view: What the observation holds. The view `"open"` is cheating.
        """
        seats = self._seats(seat)
        view = one_of("view", view, VIEWS)
        return self._batch.observe(self._batch.rows, seats, view).reshape(-1)

    def events(self, seat: int) -> NDArray[np.int8]:
        """All that a seat has seen since the deal, in the form of an env's `info["events"]`.

        Args:
            seat: From 0. The events count the seats from this one.
        """
        return self._batch.events(0, int(self._seats(seat)[0]), since_pick=False, ranks=True)

    def copy(self) -> Self:
        """An exact copy, hidden cards and random state included."""
        return copy.deepcopy(self)

    def resample(self, seat: int, seed: int | None = None) -> "Game":
        """A copy with all that the seat cannot know drawn anew, the random state too.

        It agrees with what the seat has seen. docs/environment.md says where it is approximate.

        Args:
            seat: The one whose knowledge is kept.
            seed: Fixes the draw. Without one, it is new each time.
        """
        seeds = np.array([seed_bits(seed)], np.uint64)
        world = self._batch.redrawn(self._batch.rows, self._seats(seat), cheat=False, seeds=seeds)
        return game_of(world)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules, the deal, the picks so far and who played as JSON.

        Args:
            path: A new file, an empty one, or a saved game, which is then replaced.

        Raises:
            ValueError: If the file holds anything else, or this game was resampled.
        """
        write_saved_game(Path(path), saved_form(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Play a saved game again, up to where it was saved.

        Args:
            path: A file from `save` or `drunkard play`, of this or any earlier release.

        Raises:
            ValueError: If it is no saved game, or one of its picks is not on offer.
        """
        saved = read_saved_game(Path(path))
        place = ""
        try:
            game = cls(saved.rules, saved.seed, saved.hands)
            for number, rank in enumerate(saved.picks, start=1):
                place = f", pick {number}"
                game.choose(rank)
        except ValueError as error:
            raise ValueError(f"{path}{place}: {error}") from None
        saved_form(game).agents = saved.agents
        game.names = saved.names
        game.seat = saved.seat
        return game

    def __repr__(self) -> str:
        start = f"Game after {self.tricks} tricks, decks {self.deck_sizes}"
        if self.over:
            return f"<{start}, losers {self.losers}>"
        return f"<{start}, seat {self.to_move} to pick>"

    def to_html(self) -> str:
        """A self-contained page that steps through the game, up to its first 2,000 tricks."""
        from drunkard_env.drawing.page import whole_page  # Only those who draw wait for Jinja.

        return whole_page(saved_form(self), self.seat)

    def _repr_html_(self) -> str | None:
        """For a notebook: the same page. A resampled game has no past, so it gets the picture."""
        from drunkard_env.drawing.page import game_element, page_script

        if self._saved is None:
            return None
        return page_script() + game_element(self._saved, self.seat)

    def _repr_png_(self) -> bytes:
        """For a notebook that shows no pages: the table as it lies now."""
        from PIL import Image  # Only those who draw pictures wait for it.

        viewer = self._saved.seat if self._saved else self.to_move
        png = io.BytesIO()
        Image.fromarray(render("rgb_array", self.rules, self._state, viewer)).save(png, "PNG")
        return png.getvalue()

    def _run_on(self) -> None:
        self._batch.run_on(self._batch.rows)
        self._state = self._batch.state(0)

    def _seats(self, seat: int) -> Rows:
        return np.array([whole_number("seat", seat, 0, self.rules.players - 1)])

    def _check_waiting(self) -> None:
        if self.over:
            raise ValueError("the game is over: nothing is on offer")


def game_of(world: Batch) -> Game:
    """A sampled world as a game."""
    game = Game.__new__(Game)
    game._start(world, None)
    return game


def state_of(game: Game) -> State:
    """What lies on the table, to draw it."""
    return game._state


def batch_of(game: Game) -> Batch:
    """The engine's batch that holds this one game, for the agents and the review."""
    return game._batch


def saved_form(game: Game) -> SavedGame:
    """All that it takes to play the game again."""
    if game._saved is None:
        raise ValueError("a resampled game has no past to save or tell: it follows from no deal")
    return game._saved
