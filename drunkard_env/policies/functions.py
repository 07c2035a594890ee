"""Policies that play one game at a time: a function, or an object or a class with `act`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from drunkard_env.policies.failures import AgentError, failure_of, place_of
from drunkard_env.policies.player import PYTHON_GAMES, Act, AgentView, Player
from drunkard_env.policies.reseeding import NewObjects
from drunkard_env.rules import Rules
from drunkard_env.tabular.graph import is_solvable

_FOR_MODULES = "lambda observation: int(network(torch.as_tensor(observation)).argmax())"
_latest_game: dict[int, object] = {}
"""For each object with `new_game`, by its id: the game that it was last told of."""


def function_player(given: Any, name: str, view: AgentView | None) -> Player:
    is_class, has_act = inspect.isclass(given), hasattr(given, "act")
    has_new_game = callable(getattr(given, "new_game", None))
    function = given.act if has_act else given
    parameters = _parameters(function)
    if is_class and inspect.isfunction(inspect.getattr_static(given, "act", None)):
        parameters = parameters[1:]
    call = "agent.act" if has_act else "agent"
    info = _parameter_for_info(parameters, name, call)
    if callable(getattr(given, "reset", None)) and not (has_new_game or is_class):
        raise AgentError(
            name,
            "it has reset() and no new_game(). To have reset called before each game, write "
            f"agent.new_game = agent.reset. To leave it uncalled, give {call}"
            + ("" if has_act else ".__call__"),
        )

    def bind(rules: Rules) -> Callable[[], Act]:
        if view is None and is_solvable(rules):
            raise ValueError(
                f"on this deck {name} could want an observation or a state's number. Say which: "
                "give view='memory' or view='tabular', or write policy.view = 'memory'"
            )
        new_object = NewObjects(given, name)

        def new_game() -> Act:
            agent = new_object() if is_class else given
            act = _checked(agent.act if has_act else agent, info, name, rules.ranks)
            if has_new_game:
                agent.new_game()
            return _until_next_game(act, agent, name) if has_new_game and not is_class else act

        return new_game

    return Player(
        name=name,
        view=view or "memory",
        bind=bind,
        one_at_a_time=True,
        holds_one_game=has_new_game and not is_class,
        history=info is not None,
        keeps_state=is_class or has_new_game,
        usual_games=PYTHON_GAMES,
    )


def takes_arguments(function: Callable[..., Any]) -> bool:
    """Whether a call needs any. `*args` counts, as in a torch module."""
    parameters = _parameters(function)
    return any(each.default is each.empty and each.kind < each.KEYWORD_ONLY for each in parameters)


def in_several_games(name: str) -> AgentError:
    return AgentError(
        name,
        "an object with new_game() remembers one game, so it cannot fill several seats or envs "
        "at once. Give the class, and each gets an object of its own",
    )


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions do not say.
        return [inspect.Parameter("observation", inspect.Parameter.POSITIONAL_ONLY)]


def _parameter_for_info(parameters: list[inspect.Parameter], name: str, call: str) -> Any:
    """The info goes by its name. Any other parameter after the first must have a default."""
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


def _checked(function: Any, parameter: Any, name: str, ranks: int) -> Act:
    def act(observation: Any, info: Any) -> int:
        try:
            if parameter is None:
                pick = function(observation)
            elif parameter.kind == parameter.POSITIONAL_ONLY:
                pick = function(observation, info)
            else:
                pick = function(observation, **{parameter.name: info})
        except (Exception, SystemExit) as error:
            if hasattr(function, "forward") and isinstance(error, TypeError | AttributeError):
                error.add_note(f"(A torch module takes no array, so give {_FOR_MODULES})")
            raise failure_of(name, error) from error
        if isinstance(pick, int | np.integer) and 0 <= pick < ranks:
            return int(pick)
        return _rank_in(pick, ranks, name, function)

    return act


def _rank_in(pick: Any, ranks: int, name: str, function: Any) -> int:
    """A pick may come as an array or a tensor of one number."""
    if isinstance(pick, tuple) and len(pick) == 2 and pick[1] is None:
        pick = pick[0]  # SB3's predict also gives the state that a recurrent model has.
    listed = pick.tolist() if hasattr(pick, "tolist") else pick
    alone = listed[0] if isinstance(listed, list) and len(listed) == 1 else listed
    if isinstance(alone, int | np.integer) and 0 <= alone < ranks:
        return int(alone)
    cause = f"its pick must be a whole number from 0 to {ranks - 1}, not {pick!r:.80}"
    if isinstance(alone, list) and len(alone) == ranks:
        cause += ". For scores, return int(scores.argmax()), or np.argmax(scores) for a list"
    raise AgentError(name, cause, place_of(function))


def _until_next_game(act: Act, agent: object, name: str) -> Act:
    """Envs that know nothing of each other may share the object, so each pick is checked."""

    def act_if_latest(observation: Any, info: Any) -> int:
        if _latest_game[id(agent)] is not game:
            raise in_several_games(name)
        return act(observation, info)

    game = _latest_game[id(agent)] = object()
    return act_if_latest
