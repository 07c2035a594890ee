"""The public interface: what was released stays, and every type that it names can be imported."""

import importlib
import inspect
import re
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
PACKAGES = ("drunkard_env", "drunkard_agents", "drunkard_training")
RELEASED = {
    "drunkard_env": "Agent Decisions Event Game Rules observation_layout simulate",
    "drunkard_env.agent": "Policy",
    "drunkard_env.cards": "Hands",
    "drunkard_env.envs.single": "DrunkardEnv",
    "drunkard_env.envs.vector": "DrunkardVectorEnv",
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
    "drunkard_training.evaluation.result": "Result",
    "drunkard_training.evaluation.statistics": "Verdict",
}


@pytest.mark.parametrize("module", RELEASED)
def test_released_names_stay_where_they_were(module):
    found = importlib.import_module(module)
    assert [name for name in RELEASED[module].split() if not hasattr(found, name)] == []


def test_every_class_that_a_public_signature_names_is_exported():
    packages = map(importlib.import_module, PACKAGES)
    public = {name: getattr(package, name) for package in packages for name in package.__all__}
    named = set()
    for thing in public.values():
        members = vars(thing).items() if inspect.isclass(thing) else [("call", thing)]
        for name, member in members:
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if inspect.isfunction(function) and not name.startswith("_"):
                named |= set(
                    re.findall(r"drunkard_[\w.]*\.(\w+)", str(inspect.signature(function)))
                )
    assert {"Rules", "Result", "Part"} <= named <= set(public)


def test_the_citation_has_the_packages_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == project["version"]
