"""The public interface: what was released stays, and every type that it names can be imported."""

import importlib
import inspect
import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
PACKAGES = ("drunkard_env", "drunkard_agents", "drunkard_training")
MADE_BY_US = ("drunkard_env.Sampler", "drunkard_agents.Solution")
# Modules that signatures and error messages have named, and so programs may import from.
RELEASED = {
    "drunkard_env": "Agent Decisions Event Game Rules observation_layout simulate",
    "drunkard_env.agent": "Policy",
    "drunkard_env.cards": "Hands",
    "drunkard_env.envs.single": "DrunkardEnv",
    "drunkard_env.envs.vector": "DrunkardVectorEnv",
    "drunkard_env.envs.tabular": "DrunkardTabularEnv",
    "drunkard_env.game": "Decision",
    "drunkard_env.layout": "Part View",
    "drunkard_env.pettingzoo": "env",
    "drunkard_env.players": "Opponents",
    "drunkard_env.rules": "Mode PutBack Reorder TieBreak TiePlayers",
    "drunkard_env.sampler": "Sampler",
    "drunkard_env.simulation": "Simulation",
    "drunkard_agents": "make_agent solve",
    "drunkard_agents.solver.solution": "Solution",
    "drunkard_training": "DrunkardVecEnv evaluate",
    "drunkard_training.learning.rank_policy": "MaskableRankPolicy RankPolicy RankQPolicy",
    "drunkard_training.evaluation.result": "Result",
    "drunkard_training.evaluation.statistics": "Verdict",
}


@pytest.mark.parametrize("module", RELEASED)
def test_released_names_stay_where_they_were(module):
    found = importlib.import_module(module)
    assert [name for name in RELEASED[module].split() if not hasattr(found, name)] == []


def public_names():
    packages = map(importlib.import_module, PACKAGES)
    return {
        f"{package.__name__}.{name}": getattr(package, name)
        for package in packages
        for name in package.__all__
    }


def public_functions():
    """By their full names. A class's constructor is among them, unless only we can call it."""
    for name, thing in public_names().items():
        members = vars(thing).items() if inspect.isclass(thing) else [("", thing)]
        for inner, member in members:
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            is_constructor = inner in ("__init__", "__new__") and name not in MADE_BY_US
            if inspect.isfunction(function) and (is_constructor or not inner.startswith("_")):
                yield f"{name}.{inner}".rstrip("."), function


def interface():
    """Each public name, with its parameters if it is a function."""
    parameters = {name: list(inspect.signature(f).parameters) for name, f in public_functions()}
    return {name: [] for name in public_names()} | parameters


def test_every_released_name_and_parameter_stays():
    now, stored = interface(), ROOT / "tests" / "stored" / "interface-52611f5.json"
    released = json.loads(stored.read_text(encoding="utf-8"))
    # Its type was never exported, so no program could give it.
    released["drunkard_training.Result.__init__"].remove("played")
    assert released.keys() <= now.keys()
    assert {name: now[name][: len(released[name])] for name in released} == released


def test_every_class_that_a_public_signature_names_is_exported():
    named = {
        kind
        for _, function in public_functions()
        for kind in re.findall(r"drunkard_[\w.]*\.(\w+)", str(inspect.signature(function)))
    }
    exported = {name.partition(".")[2] for name in public_names()}
    assert {"Rules", "Result", "Part", "Sampler", "Standing"} <= named <= exported


def test_the_citation_has_the_packages_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == project["version"]
