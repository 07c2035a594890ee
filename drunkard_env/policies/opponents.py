"""The argument `opponent`: one agent, a list with one for each seat, or None for random play."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeGuard

from drunkard_env.agent import AgentLike, Mix, Opponents
from drunkard_env.policies.code import find_code
from drunkard_env.policies.names import BUNDLED, bundled_name
from drunkard_env.policies.player import AgentView, MixedPlayer, Player, cheats
from drunkard_env.policies.resolving import resolve
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import is_table


def resolve_opponents(
    opponents: Opponents,
    rules: Rules,
    env_view: AgentView | None = None,
    *,
    chdir: bool = True,
    seed: int | None = None,
) -> list[Player | None]:
    """One for each seat after the learner's. `None` is random play by the engine.

    Args:
        opponents: One for all those seats, or a list with one for each.
        rules: They say how many seats there are.
        env_view: An opponent that names no view gets this one, unless it is cheating.
        chdir: Whether a file of code runs in its own folder.
        seed: The learner's. The process of an opponent that is code gets this plus its role.
    """
    usual_view = None if cheats(env_view) else env_view

    def resolved(given: AgentLike | None, role: int) -> Player | None:
        if given is None or bundled_name(given) == "random":
            return None
        own_seed = None if seed is None else seed + role
        return resolve(given, usual_view=usual_view, chdir=chdir, seed=own_seed)

    seats = rules.players - 1
    if not _is_list(opponents):
        return [resolved(opponents, role=1)] * seats
    if len(opponents) != seats:
        raise ValueError(
            f"opponent must be one agent or a list of {seats}, one for each seat after the "
            f"learner's, not a list of {len(opponents)}. For one that is drawn in each game, give "
            "drunkard_env.Mix([...])"
        )
    return [resolved(given, role) for role, given in enumerate(opponents, start=1)]


def view_of_env(learner: Player, given_view: AgentView | None = None) -> AgentView:
    """The view of the env in which a user's own loop would play this learner.

    That is the learner's own view. But a bundled agent or a mix was made for no env: a loop plays
    it through `ask`, in an env with the view that was given, or else with the default one.
    """
    is_ours = type(learner.given).__module__.startswith("drunkard_agents.")
    is_bundled = learner.bundled or (is_ours and learner.rules is None)
    if is_bundled or isinstance(learner, MixedPlayer):
        return given_view or "memory"
    return learner.view


def with_files_found(
    opponents: Opponents, beside: Path | None = None, chdir: bool = True
) -> Opponents:
    """The same opponents, in a form that means the same in any folder and on any machine.

    Saved agents are opened now. Code is only found, so that each user can load it afresh.
    """
    if _is_list(opponents):
        return [with_files_found(each, beside, chdir) for each in opponents]
    if isinstance(opponents, Mix):
        members = [with_files_found(each, beside, chdir) for each in opponents.agents]
        return Mix(members, opponents.weights)
    if not isinstance(opponents, str | os.PathLike):
        return opponents
    if bundled := bundled_name(opponents, beside):
        return BUNDLED + bundled
    return find_code(opponents, beside, chdir) or resolve(opponents, beside=beside)


def agents_among(opponents: Opponents) -> list[AgentLike]:
    """Each single agent, from lists and mixes too."""
    if _is_list(opponents):
        return [agent for each in opponents for agent in agents_among(each)]
    if isinstance(opponents, Mix):
        return list(opponents.agents)
    if opponents is None:
        return []
    return [opponents]


def _is_list(opponents: Opponents) -> TypeGuard[Sequence[AgentLike | None]]:
    """Whether it is a list of opponents. A name and a table of actions are sequences too."""
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return False
    return not is_table(opponents)
