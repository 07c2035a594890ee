"""Every type that the public interface names can be imported."""

import importlib
import inspect
import re
import tomllib
from pathlib import Path

import yaml

from drunkard_env import Rules
from drunkard_env.envs.arguments import RuleOptions
from tests import api

ROOT = Path(__file__).parents[1]
PACKAGES = ("drunkard_env", "drunkard_agents", "drunkard_training")
MADE_BY_US = ("drunkard_env.Sampler", "drunkard_agents.Solution", "drunkard_training.Result")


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


def test_every_class_that_a_public_signature_names_is_exported():
    named = {
        kind
        for _, function in public_functions()
        for kind in re.findall(r"drunkard_[\w.]*\.(\w+)", str(inspect.signature(function)))
    }
    exported = {name.partition(".")[2] for name in public_names()}
    assert {"Rules", "Result", "Part", "Sampler", "Standing"} <= named <= exported


def test_an_envs_signature_lists_every_rule():
    assert RuleOptions.__annotations__ == Rules.__annotations__ | {"variant": str}


def test_the_reference_is_current_and_explains_every_argument():
    assert list(api.unexplained()) == []
    assert api.PAGE.read_text(encoding="utf-8") == api.page(), "run: make docs"


def test_the_citation_has_the_packages_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == project["version"]
