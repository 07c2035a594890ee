"""Policies that play one game at a time: a function, or an object or a class with `act`.

Three functions lie inside each other here, since each is called at another time:

1. `make_new_game(rules)` is called once, when the player is bound to its rules.
2. `new_game()`, which that returns, is called before each game.
3. `policy(observation, info)`, which that returns, is called for each pick. It calls the user's
   function and checks the answer.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from drunkard_env.info import Info
from drunkard_env.policies.failures import (
    AgentError,
    blaming,
    failure_of,
    in_several_games,
    place_of,
)
from drunkard_env.policies.player import (
    AGENT_VIEWS,
    AgentView,
    ClassPlayer,
    FunctionPlayer,
    GamePolicy,
    NewGame,
    ObjectPlayer,
)
from drunkard_env.policies.reseeding import NewObjects
from drunkard_env.rules import Rules
from drunkard_env.tabular.graph import is_solvable

if sys.version_info >= (3, 14):
    from annotationlib import Format

    # `inspect.signature` would evaluate annotations, whose names may be only for type checkers.
    _ANNOTATIONS_AS_TEXT = {"annotation_format": Format.STRING}
else:
    _ANNOTATIONS_AS_TEXT: dict[str, Any] = {}

_FOR_MODULES = "lambda observation: int(network(torch.as_tensor(observation)).argmax())"
_latest_game: dict[int, object] = {}
"""For each object with `new_game`, by its id: the game that it was last told of."""


def function_player(given: Any, name: str, view: AgentView | None) -> FunctionPlayer:
    """A player for a function, or for an object or a class with `act`.

    Args:
        given: The agent. A class gets a new object for each game and seat.
        name: Its name in results and errors.
        view: What it observes. None means `memory`, except on a deck that is small enough for
            tables, where it is refused.
    """
    _refuse_if_act_is_a_layer(given, name)
    info_parameter = _parameter_for_info(_parameters_of_pick(given), name, _call_of(given))
    kind = _kind_of(given)
    if kind is FunctionPlayer:
        _refuse_if_it_has_reset(given, name)
    has_act = hasattr(given, "act")
    has_new_game = _has_new_game(given)

    def make_new_game(rules: Rules) -> NewGame:
        if view is None and is_solvable(rules):
            raise ValueError(
                f"on this deck {name} could want an observation or a state's number. Say which: "
                "give view='memory' or view='tabular', or write policy.view = 'memory'"
            )
        new_object = NewObjects(given, name)

        def new_game() -> GamePolicy:
            agent = given
            if kind is ClassPlayer:
                agent = new_object()
                _refuse_another_view(agent, name, view or "memory")
            function = agent.act if has_act else agent
            policy = _checked(function, info_parameter, name, rules.ranks)
            if has_new_game:
                agent.new_game()
            if kind is ObjectPlayer:
                return _until_next_game(policy, agent, name)
            return policy

        return new_game

    return kind(
        name=name,
        view=view or "memory",
        make_new_game=make_new_game,
        history=info_parameter is not None,
    )


def _kind_of(given: object) -> type[FunctionPlayer]:
    if inspect.isclass(given):
        return ClassPlayer
    if _has_new_game(given):
        return ObjectPlayer
    return FunctionPlayer


def _has_new_game(given: object) -> bool:
    return callable(getattr(given, "new_game", None))


def takes_arguments(function: Callable[..., Any]) -> bool:
    """Whether a call needs any. `*args` counts, as in a torch module."""
    parameters = parameters_of(function)
    return any(each.default is each.empty and each.kind < each.KEYWORD_ONLY for each in parameters)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """As `inspect.signature` has them."""
    try:
        return list(inspect.signature(function, **_ANNOTATIONS_AS_TEXT).parameters.values())
    except ValueError:  # Some built-in functions do not say.
        return [inspect.Parameter("observation", inspect.Parameter.POSITIONAL_ONLY)]


def _parameters_of_pick(given: Any) -> list[inspect.Parameter]:
    """Those of the function that picks, without any `self`."""
    parameters = parameters_of(getattr(given, "act", given))
    if inspect.isclass(given) and inspect.isfunction(inspect.getattr_static(given, "act", None)):
        return parameters[1:]
    return parameters


def _call_of(given: Any) -> str:
    """How the function that picks is written in advice."""
    return "agent.act" if hasattr(given, "act") else "agent"


def _refuse_if_act_is_a_layer(given: Any, name: str) -> None:
    """Torch modules often call their activation `act`."""
    if hasattr(given, "forward") and hasattr(getattr(given, "act", None), "forward"):
        raise AgentError(
            name,
            f"its act is a layer, {type(given.act).__name__}, and no method that picks. Give a "
            f"function that calls the network, such as {_FOR_MODULES}",
        )


def _refuse_if_it_has_reset(given: Any, name: str) -> None:
    if callable(getattr(given, "reset", None)):
        method = "act" if hasattr(given, "act") else "__call__"
        raise AgentError(
            name,
            "it has reset() and no new_game(). To have reset called before each game, write "
            f"agent.new_game = agent.reset. To leave it uncalled, give agent.{method}",
        )


def _refuse_another_view(new_object: Any, name: str, view: AgentView) -> None:
    """The view is settled from the class, before any object is made."""
    own_view = getattr(new_object, "view", view)
    if isinstance(own_view, str) and own_view != view and own_view in AGENT_VIEWS:
        raise AgentError(
            name,
            f"its objects name the {own_view} view, but the class gets the {view} view. "
            f"Write view = {own_view!r} in the class, outside its methods",
        )


def _parameter_for_info(
    parameters: list[inspect.Parameter], name: str, call: str
) -> inspect.Parameter | None:
    """The parameter that wants the env's info, which is known by its name. None if there is none.

    The first parameter takes the observation. Any other without a default is refused.
    """
    info = None
    for place, each in enumerate(parameters[1:], start=1):
        is_starred = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        is_needed = each.default is each.empty and not is_starred
        sounds_like_info = "info" in each.name or each.name in ("i", "_")
        if info is None and (each.name == "info" or (is_needed and sounds_like_info)):
            is_second = place == 1 and each.kind != each.KEYWORD_ONLY
            info = each.replace(kind=each.POSITIONAL_ONLY) if is_second else each
        elif is_needed:
            raise AgentError(
                name,
                f"it needs a value for {each.name}. Give lambda observation: {call}(observation, "
                f"{each.name}=...). If that is the env's info, call it info",
            )
    return info


def _checked(
    function: Any, parameter: inspect.Parameter | None, name: str, ranks: int
) -> GamePolicy:
    """The user's function, called as it asks to be. `parameter` is the one for the info, if any."""

    def policy(observation: Any, info: Info | None) -> int:
        try:
            if parameter is None:
                pick = function(observation)
            elif parameter.kind == parameter.POSITIONAL_ONLY:
                pick = function(observation, info)
            else:
                pick = function(observation, **{parameter.name: info})
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if hasattr(type(function), "forward") and isinstance(error, TypeError | AttributeError):
                error.add_note(f"(A torch module takes no array, so give {_FOR_MODULES})")
            raise failure_of(name, error) from error
        if isinstance(pick, int | np.integer) and 0 <= pick < ranks:
            return int(pick)
        return _rank_in(pick, ranks, name, function)

    return policy


def _rank_in(pick: Any, ranks: int, name: str, function: Any) -> int:
    """The rank in an answer that is no plain int, such as an array or a tensor of one number."""
    with blaming(name):  # It may be an object of the agent's own, with methods that fail.
        if isinstance(pick, tuple) and len(pick) == 2 and pick[1] is None:
            pick = pick[0]  # SB3's predict also gives the state that a recurrent model has.
        plain = pick.tolist() if hasattr(pick, "tolist") else pick
        if isinstance(plain, list) and len(plain) == 1:
            plain = plain[0]
        if isinstance(plain, int | np.integer) and 0 <= plain < ranks:
            return int(plain)
        cause = f"its pick must be a whole number from 0 to {ranks - 1}, not {pick!r:.80}"
        if isinstance(plain, list | tuple) and len(plain) == ranks:
            cause += ". For scores, return int(scores.argmax()), or np.argmax(scores) for a list"
        if isinstance(plain, tuple):
            call = "agent.act" if inspect.ismethod(function) else "policy"
            cause += f". Return the action alone, or give lambda seen: {call}(seen)[0]"
        raise AgentError(name, cause, place_of(function))


def _until_next_game(policy: GamePolicy, agent: object, name: str) -> GamePolicy:
    """The policy, but it fails once the object has begun another game.

    Envs that know nothing of each other may share the object, so each pick is checked.
    """
    this_game = object()
    _latest_game[id(agent)] = this_game

    def policy_if_latest(observation: Any, info: Info | None) -> int:
        if _latest_game[id(agent)] is not this_game:
            raise in_several_games(name)
        return policy(observation, info)

    return policy_if_latest
