"""The one resolver: whatever people bring to the table, as an `Agent`."""

import os
from pathlib import Path
from typing import Any, cast

from drunkard_env.agent import Agent
from drunkard_env.checks import one_of
from drunkard_env.layout import VIEWS, View
from drunkard_env.seating.blame import blaming, name_of
from drunkard_env.seating.functions import FunctionAgent, StatefulAgent, required_parameters
from drunkard_env.seating.models import ModelAgent
from drunkard_env.seating.names import look_up
from drunkard_env.seating.tables import TableAgent, is_table


def as_agent(
    given: Any,
    view: View | None = None,
    *,
    usual_view: View = "memory",
    wrapped: bool = False,
    beside: Path | None = None,
    **options: Any,
) -> Agent:
    """`view` is what it must get, and `usual_view` what a function gets that names no view.

    `wrapped` says that wrappers will change its observations. Files are looked for in the working
    folder and then `beside` a config. `options` go to a bundled agent or to a factory.
    """
    view = None if view is None else one_of("view", view, VIEWS)
    name = name_of(given)
    if isinstance(given, str | os.PathLike):
        given, options = look_up(given, beside, options)
    if _is_factory(given, options):
        with blaming(name):
            given, options = given(**options), {}
    if is_table(given):
        given = TableAgent(given)
    if options:
        raise ValueError(f"{name} has no option {next(iter(options))!r}")
    own_view = getattr(given, "view", None)
    own_view = own_view if isinstance(own_view, str) else None
    if view and own_view and view != own_view:
        raise ValueError(f"the agent {name} takes the {own_view} view, not the {view} view")
    if own_view and callable(getattr(given, "bind", None)):
        return cast(Agent, given)
    if hasattr(given, "predict") and hasattr(given, "observation_space"):
        return ModelAgent(given, name, view, wrapped)
    view = one_of(f"the view of {name}", view or own_view or usual_view, VIEWS)
    if hasattr(given, "act"):
        return StatefulAgent(given, name, view)
    if callable(given):
        return FunctionAgent(given, name, view)
    raise TypeError(
        f"{given!r} is no agent. Give a name, a path, a function of the observation, a class with "
        "act(observation, info), an SB3 model, a table of actions, or an object with a view and a "
        "bind(rules) method"
    )


def label(name: str, agent: Any) -> str:
    """An agent's name as it is shown. One that sees hidden cards always says so."""
    view = getattr(agent, "view", None)
    return f"{name} (cheats)" if view in VIEWS and VIEWS[view].cheats else name


def _is_factory(given: Any, options: dict[str, Any]) -> bool:
    """A class or a function that makes the agent, rather than one that picks."""
    if isinstance(given, type):
        return not hasattr(given, "act") or hasattr(given, "bind")
    is_function = callable(given) and not any(hasattr(given, a) for a in ("bind", "act", "predict"))
    return is_function and (bool(options) or required_parameters(given) == 0)
