"""`resolve`: from an agent of any form to a `Player`. `_single_player` tells the kinds apart.

Much here is under `with blaming(name)`. That turns any error inside it into an `AgentError`, which
names the agent and the line in its code.
"""

import contextlib
import dataclasses
import functools
import inspect
import os
import random
from pathlib import Path
from typing import Any

from drunkard_env.agent import AgentLike, Mix
from drunkard_env.checks import one_of, printable, whole_number
from drunkard_env.layout import VIEWS, View
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.failures import AgentError, blaming
from drunkard_env.policies.functions import function_player, takes_arguments
from drunkard_env.policies.models import is_model, model_player
from drunkard_env.policies.names import BUNDLED, bundled_name, look_up
from drunkard_env.policies.player import (
    AGENT_VIEWS,
    BATCH_GAMES,
    PLANNER_GAMES,
    AgentView,
    BatchPlayer,
    MixedPlayer,
    Player,
)
from drunkard_env.policies.remote import load_in_new_process
from drunkard_env.policies.tables import table_player
from drunkard_env.policies.wrappers import Wrappers
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import USUAL_RULES, is_table

_VIEWS_WITH_DECKS = ("memory", "full_memory", "open")


@dataclasses.dataclass(frozen=True)
class _Request:
    """The arguments of `resolve`, which explains them."""

    view: AgentView | None = None
    usual_view: AgentView | None = None
    wrappers: Wrappers = ()
    beside: Path | None = None
    chdir: bool = True
    seed: int | None = None


def resolve(
    given: AgentLike,
    view: AgentView | None = None,
    *,
    usual_view: AgentView | None = None,
    wrappers: Wrappers = (),
    beside: Path | None = None,
    chdir: bool = True,
    seed: int | None = None,
    **options: object,
) -> Player:
    """Find out what kind of agent this is, and what it needs.

    Args:
        given: An agent of any form, or its name or path.
        view: The view that it must get.
        usual_view: The view that it gets if it names none itself.
        wrappers: Those that will lie between it and the env.
        beside: A config's folder. Files are looked for there after the working folder.
        chdir: Whether code, which gets a process of its own, works in its own folder.
        seed: For that process's global generators. By default it comes from this one's.
        **options: For a bundled agent, or for a class or function that makes the agent.

    Raises:
        AgentError: The agent's own code failed, or it cannot be played as it is.
        ValueError: The name, the view or an option does not fit.
        TypeError: It is no agent.
    """
    for each in (view, usual_view):
        if each is not None:
            one_of("view", each, AGENT_VIEWS)
    if seed is not None:
        seed = whole_number("seed", seed, 0)
    if type(given) is dict and given.keys() == {"agents", "weights"}:
        given = Mix(**given)  # As an env's spec gives it back from JSON.
    with blaming(type(given).__name__):
        name = _own_name(given)

    # A Python file or a module gets a process of its own.
    code = find_code(
        given, beside, chdir, view=view, usual_view=usual_view, wrappers=wrappers, **options
    )
    if code:
        seed = random.getrandbits(32) if seed is None else seed
        return load_in_new_process(code, functools.partial(load_here, code), seed)

    request = _Request(view, usual_view, wrappers, beside, chdir, seed)
    if isinstance(given, str | os.PathLike):  # A bundled agent, a run folder or a saved model.
        source, agent = look_up(given, beside, options)
        player = _player_from(agent, name, request, options={})
        return dataclasses.replace(player, source=source, bundled=bundled_name(given, beside))
    return _player_from(given, name, request, options)


def load_here(code: Code) -> Player:
    """Run the code, and make a player of its agent. This is called in the code's own process."""
    options = dict(code.options)
    request = _Request(
        view=options.pop("view", None),
        usual_view=options.pop("usual_view", None),
        wrappers=options.pop("wrappers", ()),
    )
    return _player_from(code.run(), code.name, request, options)


def name_of(agent: AgentLike) -> str:
    """The agent's name. This never fails, so that even a broken agent can have a row."""
    class_name = printable(type(agent).__name__)
    with contextlib.suppress(AgentError), blaming(class_name):
        return _own_name(agent)
    return class_name


def _own_name(agent: AgentLike) -> str:
    if isinstance(agent, str | os.PathLike):
        return printable(os.fspath(agent).removeprefix(BUNDLED))
    if is_table(agent):
        return "the action table"
    if isinstance(agent, Mix):
        return f"a mix of {', '.join(name_of(each) for each in agent.agents)}"
    for attribute in ("name", "__name__"):
        name = getattr(agent, attribute, None)
        if isinstance(name, str):
            return printable(name.strip("<>"))
    return printable(type(agent).__name__)


def _player_from(agent: Any, name: str, request: _Request, options: dict[str, Any]) -> Player:
    """Even a look at an agent's attributes may run its code, so each look is under `blaming`."""
    with blaming(name):
        is_factory = _is_factory(agent, options)
        if is_factory:
            agent = agent(**options)
        is_mix = isinstance(agent, Mix)
    if options and not is_factory:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    if is_mix:
        return _mixed_player(agent, name, request)
    with blaming(name):
        player = _single_player(agent, name, request)
    if player is None:
        raise _no_agent(agent, name)
    if request.view and request.view != player.view and not isinstance(player, MixedPlayer):
        raise ValueError(
            f"the agent {player.name} takes the {player.view} view, not the {request.view} view"
        )
    return player


def _is_factory(given: Any, options: dict[str, Any]) -> bool:
    """A class or a function that makes the agent, rather than one that picks."""
    if inspect.isclass(given):
        return not hasattr(given, "act") or hasattr(given, "bind")
    if not callable(given) or any(hasattr(given, way) for way in ("bind", "act", "predict")):
        return False
    return bool(options) or not takes_arguments(given)


def _single_player(agent: Any, name: str, request: _Request) -> Player | None:
    """The player for anything but a mix. None if it is no agent."""
    if isinstance(agent, Player):
        return agent
    own_view = _own_view(agent, name)
    player: Player
    if own_view and callable(getattr(agent, "bind", None)):
        player = _batch_player(agent, name, own_view)
    elif is_table(agent):
        player = table_player(agent, name)
    elif is_model(agent):
        view = request.view or own_view
        player = model_player(agent, name, view, request.usual_view, request.wrappers)
    elif hasattr(agent, "act") or callable(agent):
        player = function_player(agent, name, own_view or request.view or request.usual_view)
    else:
        return None
    if player.view == "tabular" and not player.rules:
        player = dataclasses.replace(player, rules=USUAL_RULES)
    return dataclasses.replace(player, given=agent)


def _own_view(agent: Any, name: str) -> AgentView | None:
    """The view that the agent names, if any. An array's `view` is a method, and names none."""
    # A default would hide an AttributeError inside a property.
    is_property = isinstance(inspect.getattr_static(agent, "view", None), property)
    view = agent.view if is_property else getattr(agent, "view", None)
    if not isinstance(view, str):
        return None
    try:
        return one_of("its view", view, AGENT_VIEWS)
    except ValueError as error:
        raise AgentError(name, str(error)) from None


def _batch_player(agent: Any, name: str, view: AgentView) -> BatchPlayer:
    """It need not subclass `Agent`, so any of these may be missing, or mean something else."""
    plans = bool(getattr(agent, "plans", False))
    if plans and view not in _VIEWS_WITH_DECKS:
        raise AgentError(
            name, f"an agent that plans needs a view with the decks, such as 'memory', not {view!r}"
        )
    rules = getattr(agent, "rules", None)
    is_slow = getattr(agent, "slow", plans)
    return BatchPlayer(
        name=name,
        view=view,
        make_policy=agent.bind,
        rules=rules if isinstance(rules, Rules) else None,
        plans=plans,
        history=getattr(agent, "history", False) is True,
        thread_safe=bool(getattr(agent, "thread_safe", False)),
        keeps_state=bool(getattr(agent, "keeps_state", False)),
        usual_games=PLANNER_GAMES if is_slow else BATCH_GAMES,
    )


def _mixed_player(mix: Mix, name: str, request: _Request) -> MixedPlayer:
    if request.wrappers:
        raise ValueError("a Mix takes no wrappers, since each member has a view of its own")
    members = tuple(
        resolve(
            agent,
            usual_view=request.view or request.usual_view,
            beside=request.beside,
            chdir=request.chdir,
            seed=None if request.seed is None else request.seed + number,
        )
        for number, agent in enumerate(mix.agents)
    )
    return MixedPlayer(
        name=name,
        view=max((member.env_view for member in members), key=_how_much_it_shows),
        members=members,
        weights=tuple(mix.weights),
        given=mix,
        history=any(member.history for member in members),
        usual_games=min(member.usual_games for member in members),
    )


def _how_much_it_shows(view: View) -> tuple[bool, bool, str]:
    """A mix is known by its members' fullest view, so it cheats if any of them does."""
    return VIEWS[view].cheats, view != "table", view


def _no_agent(given: object, name: str) -> TypeError:
    with blaming(name):
        shown = f"{given!r:.80}"
    if isinstance(given, str | os.PathLike):
        return TypeError(
            f"{name} gives only the name {shown}. Code must give the agent itself, as "
            "drunkard_agents.make_agent(name) or PPO.load(path) does"
        )
    is_list = isinstance(given, list | tuple)
    hint = " For one drawn in each game, give Mix([...])." if is_list else ""
    return TypeError(
        f"{shown} is no agent.{hint} Give a name, a path, a function of the observation, a "
        "class with act(observation), an SB3 model, a table of actions, or an object with a view "
        "and a bind(rules) method"
    )
