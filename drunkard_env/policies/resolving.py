"""The one resolver: whatever people bring to the table, as a `Player`."""

import contextlib
import dataclasses
import functools
import inspect
import itertools
import os
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from drunkard_env.agent import Decisions, Mix, Policy
from drunkard_env.checks import one_of, printable, whole_number
from drunkard_env.layout import VIEWS
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.failures import AgentError, blaming
from drunkard_env.policies.functions import function_player, takes_arguments
from drunkard_env.policies.models import is_model, model_player
from drunkard_env.policies.names import BUNDLED, bundled_name, look_up
from drunkard_env.policies.player import AGENT_VIEWS, BATCH_GAMES, PLANNER_GAMES, AgentView, Player
from drunkard_env.policies.stand_in import stand_in
from drunkard_env.policies.wrappers import Wrappers
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import USUAL_RULES, is_table, states_of


def resolve(
    given: Any,
    view: AgentView | None = None,
    *,
    usual_view: AgentView | None = None,
    wrappers: Wrappers = (),
    beside: Path | None = None,
    chdir: bool = True,
    seed: int | None = None,
    **options: Any,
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
    with blaming(type(given).__name__):
        name = _own_name(given)
    seen: dict[str, Any] = {"view": view, "usual_view": usual_view, "wrappers": wrappers}
    if isinstance(given, dict) and given.keys() == {"agents", "weights"}:
        given = Mix(**given)  # As an env's spec gives it back from JSON.
        name = name_of(given)
    if code := find_code(given, beside, chdir, **seen, **options):
        if seed is None:
            seed = random.getrandbits(32)
        return stand_in(code, functools.partial(load_here, code), seed)
    if isinstance(given, str | os.PathLike):
        source, agent = look_up(given, beside, options)
        player = _made_of(agent, name, resolve, **seen)
        return dataclasses.replace(player, source=source, bundled=bundled_name(given, beside))
    seeds = itertools.repeat(None) if seed is None else itertools.count(seed)

    def resolve_member(member: Any, usual_view: AgentView | None) -> Player:
        return resolve(member, usual_view=usual_view, beside=beside, chdir=chdir, seed=next(seeds))

    return _made_of(given, name, resolve_member, **seen, **options)


def load_here(code: Code) -> Player:
    """In a new process, which is that code's from now on."""
    return _made_of(code.run(), code.name, resolve, **code.options)


def name_of(agent: Any) -> str:
    """It never fails, so that even a broken agent can have a row. `resolve` tells the fault."""
    class_name = printable(type(agent).__name__)
    with contextlib.suppress(AgentError), blaming(class_name):
        return _own_name(agent)
    return class_name


def _own_name(agent: Any) -> str:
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


def _made_of(
    agent: Any,
    name: str,
    resolve_member: Callable[..., Player],
    /,
    view: AgentView | None = None,
    usual_view: AgentView | None = None,
    wrappers: Wrappers = (),
    **options: Any,
) -> Player:
    """Even a look at an agent's attributes may run its code, so each look is under `blaming`."""
    with blaming(name):
        is_factory = _is_factory(agent, options)
        if is_factory:
            agent = agent(**options)
        is_mix = isinstance(agent, Mix)
    if options and not is_factory:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    if is_mix:
        if wrappers:
            raise ValueError("a Mix takes no wrappers, since each member has a view of its own")
        members = [resolve_member(each, usual_view=view or usual_view) for each in agent.agents]
        return _mixed_player(agent, name, members)
    with blaming(name):
        player = _player_of(agent, name, view, usual_view, wrappers)
    if player is None:
        raise _no_agent(agent, name)
    if view and view != player.view and not player.members:
        raise ValueError(
            f"the agent {player.name} takes the {player.view} view, not the {view} view"
        )
    return player


def _player_of(
    agent: Any, name: str, view: AgentView | None, usual_view: AgentView | None, wrappers: Wrappers
) -> Player | None:
    """None if it is no agent."""
    if isinstance(agent, Player):
        return agent
    own_view = _own_view(agent, name)
    if own_view and callable(getattr(agent, "bind", None)):
        player = _batch_player(agent, name, own_view)
    elif is_table(agent):
        player = _table_player(agent, name)
    elif is_model(agent):
        player = model_player(agent, name, view or own_view, usual_view, wrappers)
    elif hasattr(agent, "act") or callable(agent):
        player = function_player(agent, name, own_view or view or usual_view)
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


def _no_agent(given: Any, name: str) -> TypeError:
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


def _batch_player(agent: Any, name: str, view: AgentView) -> Player:
    """It need not subclass `Agent`, so any of these may be missing, or mean something else."""
    plans = bool(getattr(agent, "plans", False))
    rules = getattr(agent, "rules", None)
    if plans and view not in ("memory", "full_memory", "open"):
        raise AgentError(
            name, f"an agent that plans needs a view with the decks, such as 'memory', not {view!r}"
        )
    return Player(
        name=name,
        view=view,
        bind=agent.bind,
        rules=rules if isinstance(rules, Rules) else None,
        plans=plans,
        history=getattr(agent, "history", False) is True,
        thread_safe=bool(getattr(agent, "thread_safe", False)),
        keeps_state=bool(getattr(agent, "keeps_state", False)),
        usual_games=PLANNER_GAMES if getattr(agent, "slow", plans) else BATCH_GAMES,
    )


def _mixed_player(mix: Mix, name: str, members: list[Player]) -> Player:
    views = {each.env_view for each in members}
    return Player(
        name=name,
        view=max(views, key=lambda view: (VIEWS[view].cheats, view != "table", view)),
        bind=lambda rules: mix.draw,
        given=mix,
        one_at_a_time=any(member.one_at_a_time for member in members),
        holds_one_game=any(member.holds_one_game for member in members),
        history=any(member.history for member in members),
        thread_safe=all(member.thread_safe for member in members),
        keeps_state=True,
        usual_games=min(member.usual_games for member in members),
        members=tuple(members),
    )


def _table_player(table: Any, name: str) -> Player:
    def bind(rules: Rules) -> Policy:
        rows = states_of(rules).check_table(table)
        if rows.ndim == 1:
            return lambda decisions: rows[decisions.observations.astype(np.int64)]

        def draw(decisions: Decisions) -> Any:
            totals = rows[decisions.observations.astype(np.int64)].cumsum(axis=1).T
            return (totals <= decisions.uniform() * totals[-1]).sum(axis=0)

        return draw

    return Player(name=name, view="tabular", bind=bind, thread_safe=True)


def _is_factory(given: Any, options: dict[str, Any]) -> bool:
    """A class or a function that makes the agent, rather than one that picks."""
    if inspect.isclass(given):
        return not hasattr(given, "act") or hasattr(given, "bind")
    is_function = callable(given) and not any(hasattr(given, a) for a in ("bind", "act", "predict"))
    return is_function and (bool(options) or not takes_arguments(given))
