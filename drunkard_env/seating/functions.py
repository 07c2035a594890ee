"""Policies that take one game at a time: a function, or a class or an object with `act`."""

import copy
import inspect
import itertools
import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from drunkard_env.agent import Decisions
from drunkard_env.rules import Rules
from drunkard_env.seating.failures import AgentError, blaming, place_of
from drunkard_env.seating.fingerprint import Fingerprint, fingerprint
from drunkard_env.seating.player import AgentView, Player
from drunkard_env.tabular.positions import MOST_CARDS

Act = Callable[..., Any]
InfoBy = Literal["position", "name"] | None
"""How a function takes the info, if at all."""

_PICKS_ASKED_AGAIN = 100
_OBJECTS_COMPARED = 3
_FOR_STATES = "(It was given the memory view. For a state's number, give view='tabular'.)"
_FOR_MODULES = "lambda observation: int(network(torch.as_tensor(observation)).argmax())"


def function_player(given: Any, name: str, view: AgentView | None) -> Player:
    has_act, assumed = hasattr(given, "act"), []
    function = given.act if has_act else given
    parameters = _parameters(function)
    if inspect.isclass(given) and inspect.isfunction(inspect.getattr_static(given, "act", None)):
        parameters = parameters[1:]
    info = _parameter_for_info(parameters, has_act)
    if view is None:
        assumed.append(f"{name} was given the memory view.")
    for second in parameters[1:2]:
        if info is second and "info" not in second.name and len(second.name.strip("_")) > 1:
            assumed.append(f"{name} was given the info as its argument {second.name}.")
        elif info is None and second.default is None:
            assumed.append(f"{name} was given no {second.name}. To get the info, call it info.")
    if has_act and not inspect.isclass(given):
        assumed.append(f"{name} was copied for each game. To have one for all, give its act.")
    in_place = info in parameters[:2] and info.kind != info.KEYWORD_ONLY
    info_by: InfoBy = None if info is None else "position" if in_place else "name"
    return Player(
        name=name,
        view=view or "memory",
        bind=lambda rules: FunctionPolicy(given, name, info_by, rules, view is None),
        history=info is not None,
        keeps_state=has_act,
        pace="python",
        assumed=tuple(assumed),
    )


def takes_arguments(function: Callable[..., Any]) -> bool:
    """Whether a call needs any. `*args` counts, as in a torch module."""
    parameters = _parameters(function)
    return any(each.default is each.empty and each.kind < each.KEYWORD_ONLY for each in parameters)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions do not say.
        return [inspect.Parameter("observation", inspect.Parameter.POSITIONAL_ONLY)]


def _parameter_for_info(parameters: list[inspect.Parameter], is_act: bool) -> Any:
    """One called `info`, or else a second one that must be filled. `eps=0.0` keeps its default."""
    for each in parameters[1:]:
        if each.name == "info":
            return each
    if len(parameters) > 1 and (second := parameters[1]).kind < second.KEYWORD_ONLY:
        is_needed = second.default is second.empty
        return second if is_needed or (is_act and second.default is None) else None
    takes_any = parameters and parameters[0].kind == parameters[0].VAR_POSITIONAL
    return parameters[0] if is_act and takes_any else None


class FunctionPolicy:
    """Such a policy under some rules. It can tell whether games may take turns at asking it."""

    def __init__(self, given: Any, name: str, info: InfoBy, rules: Rules, guessed: bool) -> None:
        """`guessed` says that nobody named its view."""
        self._may_want_states = guessed and rules.players == 2 and rules.cards <= MOST_CARDS
        self._given, self._name, self._info, self._ranks = given, name, info, rules.ranks
        self._has_act = hasattr(given, "act")
        self._place = place_of(given.act if self._has_act else given)
        self._playing: dict[int, Act] = {}
        self._latest: Any = None
        self._first_chances: list[int] = []
        self._before: Fingerprint | None = None
        self._asked: list[tuple[Any, Any, int]] | None = None
        """Its first picks, while they are being noted."""
        self._generators: dict[int, Any] = {}
        if self._has_act and not inspect.isclass(given):
            self._generators = {id(each): each for each in fingerprint(given).generators}

    def __call__(self, decisions: Decisions) -> list[int]:
        seen: Any = decisions.observations
        seen = seen.tolist() if seen.ndim == 1 else seen  # States are plain numbers.
        with blaming(self._name):
            if not self._has_act:
                if len(seen) > 1:
                    self._refuse_if_it_keeps_state()
                return self.picks(itertools.repeat(self.for_new_game()), seen, decisions.infos)
            for game in decisions.games[decisions.starts].tolist():
                self._playing[game] = self.for_new_game()
            acts = map(self._playing.__getitem__, decisions.games.tolist())
            return self.picks(acts, seen, decisions.infos)

    def for_new_game(self) -> Act:
        """The function itself, or `act` of a new object of the class or a copy of the object."""
        act: Act = self._as_module if hasattr(self._given, "forward") else self._given
        if self._has_act:
            # The copies share its generators, or all would draw the same numbers.
            given, shared = self._given, dict(self._generators)
            is_class = inspect.isclass(given)
            self._latest = self._new_object() if is_class else copy.deepcopy(given, shared)
            act = self._latest.act
        return (lambda seen, info: act(seen, info=info)) if self._info == "name" else act

    def picks(self, acts: Iterable[Act], seen: Any, infos: Sequence[Any]) -> list[int]:
        """Ask each game's `act`. An answer is read at once, since it may be a reused array."""
        noted, ranks = self._asked, range(self._ranks)
        if noted is not None and (room := _PICKS_ASKED_AGAIN - len(noted)):
            shown = copy.deepcopy([seen[:room], infos[:room]])  # It may write to them.
        else:
            noted = None
        answers = map(operator.call, acts, seen, *([infos] if self._info else []))
        try:
            picks = [
                answer if type(answer) is int and answer in ranks else self._as_rank(answer)
                for answer in answers
            ]
        except (LookupError, TypeError) as error:
            if self._may_want_states:
                error.add_note(_FOR_STATES)
            raise
        if noted is not None:
            noted += zip(shown[0], shown[1] or itertools.repeat(None), picks, strict=False)
        return picks

    def watch(self) -> None:
        """Take note of how it is before it plays."""
        self._before, self._asked = fingerprint(self._given), None if self._has_act else []

    def has_changed(self, or_drawn: bool) -> bool:
        """Whether it has kept anything from its picks, or drawn a random number if that counts.

        Asking again finds what a fingerprint misses. It comes last, since it disturbs a policy.
        """
        assert self._before
        now = fingerprint(self._given)
        if (now.state, now.chance) == (self._before.state, self._before.chance):
            return not self._repeats_its_picks()
        self._asked = None
        return or_drawn or now.state != self._before.state

    def bytes_per_game(self) -> int:
        return fingerprint(self._latest).size

    def _new_object(self) -> Any:
        """The first few are compared: a seed in `__init__` makes all games draw alike."""
        if len(chances := self._first_chances) == _OBJECTS_COMPARED:
            return self._given()
        after_its_game, new = fingerprint(self._latest).chance, self._given()
        chances.append(fingerprint(new).chance)
        if len(chances) > 1 and chances[-1] == chances[-2] != after_its_game:
            warnings.warn(
                f"each game gets a new {self._name}, and each draws the same random numbers. "
                "Leave the seed out of __init__, or give an object in place of the class",
                stacklevel=2,
            )
        return new

    def _repeats_its_picks(self) -> bool:
        asked, self._asked = self._asked or [], None
        try:
            return all(
                self.picks([self.for_new_game()], [seen], [info]) == [pick]
                for seen, info, pick in asked[::-1]
            )
        except Exception:  # It did not fail the first time.
            return False

    def _refuse_if_it_keeps_state(self) -> None:
        """For a vector env, whose games cannot wait for each other."""
        if self._before is None:
            self.watch()
        elif self._asked and len(self._asked) == _PICKS_ASKED_AGAIN:
            now = fingerprint(self._given)
            if now.state == self._before.state or self._repeats_its_picks():
                self._asked = None
                return
            cause = (
                "keeps state between picks, and here many games take turns at asking it. "
                "Give a class with act(observation): each game then gets an object of its own"
            )
            if fingerprint(self._given).chance == now.chance:  # So chance is not the reason.
                raise AgentError(self._name, f"it {cause}", self._place)
            warnings.warn(f"the agent {self._name} perhaps {cause}", stacklevel=2)

    def _as_module(self, *arguments: Any, **keywords: Any) -> Any:
        """A torch module works if its `forward` takes an array and returns a pick."""
        try:
            return self._given(*arguments, **keywords)
        except (TypeError, AttributeError) as error:
            cause = f"it is a torch module that takes no array, so give {_FOR_MODULES} ({error})"
            raise AgentError(self._name, cause) from error

    def _as_rank(self, pick: Any) -> int:
        if isinstance(pick, np.integer) and 0 <= pick < self._ranks:
            return int(pick)
        if isinstance(pick, tuple) and len(pick) == 2 and pick[1] is None:
            pick = pick[0]  # SB3's predict also gives the state that a recurrent model has.
        shape = tuple(getattr(pick, "shape", [len(pick)] if isinstance(pick, list) else ()))
        alone = pick[0] if shape == (1,) else pick
        is_whole = isinstance(alone, int | np.integer) or (
            hasattr(alone, "tolist") and type(alone := alone.tolist()) is int
        )
        if is_whole and 0 <= alone < self._ranks:
            return int(alone)
        cause = f"its pick must be a whole number from 0 to {self._ranks - 1}, not {pick!r:.80}"
        if shape[-1:] == (self._ranks,):
            cause += ". For scores, return int(scores.argmax()), or np.argmax(scores) for a list"
        raise AgentError(self._name, cause, self._place)
