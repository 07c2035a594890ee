"""The one resolver: whatever people bring to the table, as a `Player`."""

import dataclasses
import functools
import inspect
import os
import random
from pathlib import Path
from typing import Any

import numpy as np

from drunkard_env.agent import Decisions, Mix, Policy
from drunkard_env.checks import one_of, printable, whole_number
from drunkard_env.layout import VIEWS
from drunkard_env.policies.code import Code, find_code
from drunkard_env.policies.failures import blaming
from drunkard_env.policies.functions import function_player, takes_arguments
from drunkard_env.policies.models import Wrappers, is_model, model_player
from drunkard_env.policies.names import BUNDLED, bundled_name, look_up
from drunkard_env.policies.player import AGENT_VIEWS, BATCH_GAMES, PLANNER_GAMES, AgentView, Player
from drunkard_env.policies.stand_in import stand_in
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
    """`view` is what it must get, and `usual_view` what it gets if it names none itself.

    `wrappers` are those that will lie between it and the env. Files are looked for in the working
    folder and then `beside` a config. Code gets a process of its own, and with `chdir` works in
    its own folder. `seed` is for that process's global generators, and by default comes from this
    one's. `options` go to a bundled agent or to a factory.
    """
    for each in (view, usual_view):
        one_of("view", "memory" if each is None else each, AGENT_VIEWS)
    seen: dict[str, Any] = {"view": view, "usual_view": usual_view, "wrappers": wrappers}
    if isinstance(given, dict) and given.keys() == {"agents", "weights"}:
        given = Mix(**given)  # As an env's spec gives it back from JSON.
    if code := find_code(given, beside, chdir, **seen, **options):
        seed = random.getrandbits(32) if seed is None else whole_number("seed", seed, 0)
        return stand_in(code, functools.partial(load_here, code), seed)
    if isinstance(given, str | os.PathLike):
        source, agent = look_up(given, beside, options)
        player = _made_of(agent, name_of(given), **seen)
        return dataclasses.replace(player, source=source, bundled=bundled_name(given, beside))
    return _made_of(given, name_of(given), **seen, **options)


def load_here(code: Code) -> Player:
    """In a new process, which is that code's from now on."""
    return _made_of(code.run(), code.name, **code.options)


def _made_of(
    agent: Any,
    name: str,
    /,
    view: AgentView | None = None,
    usual_view: AgentView | None = None,
    wrappers: Wrappers = (),
    **options: Any,
) -> Player:
    if _is_factory(agent, options):
        with blaming(name):
            agent = agent(**options)
    elif options:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    player: Player = agent
    if not isinstance(agent, Player):
        player = _player_of(agent, name, view or usual_view, wrappers)
        rules = player.rules or (USUAL_RULES if player.view == "tabular" else None)
        player = dataclasses.replace(player, given=agent, rules=rules)
    if view and view != player.view and not player.members:
        raise ValueError(
            f"the agent {player.name} takes the {player.view} view, not the {view} view"
        )
    return player


def name_of(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return printable(os.fspath(agent).removeprefix(BUNDLED))
    if is_table(agent):
        return "the action table"
    if isinstance(agent, Mix):
        return f"a mix of {', '.join(name_of(each) for each in agent.agents)}"
    names = (getattr(agent, attribute, None) for attribute in ("name", "__name__"))
    name = next((name for name in names if isinstance(name, str)), type(agent).__name__)
    return printable(name.strip("<>"))


def _player_of(agent: Any, name: str, view: AgentView | None, wrappers: Wrappers) -> Player:
    own_view = getattr(agent, "view", None)
    if isinstance(own_view, str):
        view = one_of(f"the view of {name}", own_view, AGENT_VIEWS)
        if callable(getattr(agent, "bind", None)):
            return _batch_player(agent, name, view)
    if isinstance(agent, Mix):
        if wrappers:
            raise ValueError("a Mix takes no wrappers, since each member has a view of its own")
        return _mixed_player(agent, name, view)
    if is_table(agent):
        return _table_player(agent, name)
    if is_model(agent):
        return model_player(agent, name, view, wrappers)
    if hasattr(agent, "act") or callable(agent):
        return function_player(agent, name, view)
    if isinstance(agent, str | os.PathLike):
        raise TypeError(
            f"{name} gives only the name {agent!r:.80}. Code must give the agent itself, as "
            "drunkard_agents.make_agent(name) or PPO.load(path) does"
        )
    is_list = isinstance(agent, list | tuple)
    hint = " For one drawn in each game, give Mix([...])." if is_list else ""
    raise TypeError(
        f"{agent!r:.80} is no agent.{hint} Give a name, a path, a function of the observation, a "
        "class with act(observation), an SB3 model, a table of actions, or an object with a view "
        "and a bind(rules) method"
    )


def _batch_player(agent: Any, name: str, view: AgentView) -> Player:
    """It need not subclass `Agent`, so any of these may be missing, or mean something else."""
    plans, rules = bool(getattr(agent, "plans", False)), getattr(agent, "rules", None)
    if plans and view not in ("memory", "full_memory", "open"):
        raise ValueError(
            f"an agent that plans needs a view with the decks, such as 'memory', not {view!r}"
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


def _mixed_player(mix: Mix, name: str, view: AgentView | None) -> Player:
    members = tuple(resolve(agent, usual_view=view) for agent in mix.agents)
    views = {each.env_view for each in members}
    return Player(
        name=name,
        view=max(views, key=lambda view: (VIEWS[view].cheats, view != "table", view)),
        bind=lambda rules: mix.draw,
        one_at_a_time=any(member.one_at_a_time for member in members),
        holds_one_game=any(member.holds_one_game for member in members),
        history=any(member.history for member in members),
        thread_safe=all(member.thread_safe for member in members),
        keeps_state=True,
        usual_games=min(member.usual_games for member in members),
        members=members,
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
