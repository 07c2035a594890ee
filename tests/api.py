"""docs/api.md, made from the docstrings of the public names. `python -m tests.api` writes it."""

import functools
import importlib
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "api.md"
PACKAGES = ("drunkard_env", "drunkard_agents", "drunkard_training")
ENVS = (
    "drunkard_env.envs.single.DrunkardEnv",
    "drunkard_env.envs.vector.DrunkardVectorEnv",
    "drunkard_env.envs.tabular.DrunkardTabularEnv",
    "drunkard_env.pettingzoo.env",
)
MADE_BY_US = ("Sampler", "Solution")
"""Users get these, and never call their constructors."""
INTRODUCTION = """\
# Reference

This page lists every public name. It is made from the docstrings, so `help(name)` shows the same
text. To learn how the parts fit together, start with the [tutorial](tutorial.md).
"""


@functools.cache
def source():
    loader = griffe.GriffeLoader(
        search_paths=[ROOT, ROOT / "agents", ROOT / "training"], docstring_parser="google"
    )
    for package in PACKAGES:
        loader.load(package)
    return loader.modules_collection


def definition(path):
    found = source()[path]
    return found.final_target if found.is_alias else found


def sections():
    """By title: each public name, with its definition."""
    found = {"The envs": {path.rpartition(".")[2]: definition(path) for path in ENVS}}
    found["The envs"]["pettingzoo.env"] = found["The envs"].pop("env")
    for package in PACKAGES:
        names = sorted(importlib.import_module(package).__all__, key=str.lower)
        found[f"`{package}`"] = {name: definition(f"{package}.{name}") for name in names}
    return found


def public_members(thing):
    if not thing.is_class or thing.name == "RuleOptions":  # `Rules` explains the same fields.
        return []
    members = thing.members.values()
    return [
        member
        for member in members
        if not (member.name.startswith("_") or member.is_alias)
        # What `__init__` sets, and Gymnasium's `metadata`, count only if they are explained.
        and (member.docstring or member.is_function or is_field(member))
    ]


def is_field(member):
    is_in_class_body = member.is_attribute and "self." not in member.source.partition("=")[0]
    return "property" in member.labels or (is_in_class_body and member.annotation is not None)


def parameters_of(thing):
    """Those that a caller gives. A dataclass has none, since its fields are explained instead."""
    function = thing.members.get("__init__") if thing.is_class else thing
    if thing.name in MADE_BY_US or not (function and function.is_function and function.lineno):
        return []
    return [each for each in function.parameters if each.name not in ("self", "cls")]


def explained_arguments(thing):
    """By name, without stars."""
    parts = thing.docstring.parsed if thing.docstring else ()
    return {
        argument.name.lstrip("*"): argument.description
        for part in parts
        if part.kind is griffe.DocstringSectionKind.parameters
        for argument in part.value
    }


def signature(name, thing):
    shown = []
    for each in parameters_of(thing):
        if each.kind is griffe.ParameterKind.var_positional:
            shown.append(f"*{each.name}")
        elif each.kind is griffe.ParameterKind.var_keyword:
            shown.append(f"**{each.name}")
        else:
            has_star = any(part.startswith("*") for part in shown)
            if each.kind is griffe.ParameterKind.keyword_only and not has_star:
                shown.append("*")
            shown.append(each.name if each.default is None else f"{each.name}={each.default}")
    return f"{name}({', '.join(shown)})" if shown or thing.is_function else name


def one_line(text):
    return " ".join(text.split())


def paragraphs(thing):
    """Its docstring as Markdown."""
    for part in thing.docstring.parse(
        "google", returns_named_value=False, returns_multiple_items=False
    ):
        if part.kind is griffe.DocstringSectionKind.text:
            yield part.value
        elif part.kind is griffe.DocstringSectionKind.parameters:
            yield "\n".join(f"- `{each.name}`: {one_line(each.description)}" for each in part.value)
        elif part.kind is griffe.DocstringSectionKind.returns:
            yield from (f"*Returns:* {one_line(each.description)}" for each in part.value)
        elif part.kind is griffe.DocstringSectionKind.raises:
            for each in part.value:
                yield f"*Raises* `{each.annotation}`: {one_line(each.description)}"
        else:
            raise ValueError(f"{thing.path} has a section that the page cannot show: {part.kind}")


def entry(name, thing):
    yield f"### `{name}`"
    if thing.is_attribute:
        yield f"`{name} = {thing.value}`"
    elif signature(name, thing) != name:
        yield f"`{signature(name, thing)}`"
    yield from paragraphs(thing)
    members = public_members(thing)
    if attributes := [member for member in members if member.is_attribute]:
        rows = [
            f"| `{each.name}` | {one_line(each.docstring.value).replace('|', '&#124;')} |"
            for each in attributes
        ]
        yield "\n".join(["| attribute | |", "| --- | --- |", *rows])
    for method in (member for member in members if member.is_function):
        yield f"#### `{signature(f'{name}.{method.name}', method)}`"
        yield from paragraphs(method)


def page():
    blocks = [INTRODUCTION.rstrip()]
    for title, things in sections().items():
        blocks.append(f"## {title}")
        for name, thing in things.items():
            blocks += entry(name, thing)
    return "\n\n".join(blocks) + "\n"


def unexplained():
    """The public names and arguments that no docstring explains."""
    things = [thing for section in sections().values() for thing in section.values()]
    members = [member for thing in things for member in public_members(thing)]
    for thing in [*things, *members]:
        if not thing.docstring:
            yield thing.path
        elif not thing.is_attribute:
            explained = explained_arguments(thing)
            missing = [each.name for each in parameters_of(thing) if each.name not in explained]
            yield from (f"{thing.path}({name})" for name in missing)


if __name__ == "__main__":
    if missing := list(unexplained()):
        raise SystemExit("\n  ".join(["First explain these in their docstrings:", *missing]))
    PAGE.write_text(page(), encoding="utf-8")
