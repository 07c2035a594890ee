"""Reading a config file and its `--set` flags.

Every scalar in them stays text until its option's type is known. That is why `3e-4`, `1e6` and
`reorder: off` mean what they say, which they do not in plain YAML 1.1.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pydantic_core
import yaml

from drunkard_env.checks import did_you_mean
from drunkard_env.files import read_text

MAX_BYTES = 2**20
_HERE = Path(__file__).parent
BUNDLED = _HERE / "bundled"
"""The folder of the bundled configs. A wheel has it here, and a checkout at its root."""
if not BUNDLED.is_dir():
    BUNDLED = _HERE.parents[2] / "configs"


class _TextLoader(yaml.SafeLoader):
    """Leaves numbers and truths as text, and refuses an option that is given twice."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping = super().compose_mapping_node(anchor)
        names = set()
        for key, _ in mapping.value:
            if not isinstance(key, yaml.ScalarNode):
                continue  # The loader refuses it later.
            key.value = option_name(key.value)
            if key.value in names:
                problem = f"duplicate key {key.value!r}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            names.add(key.value)
        return mapping


for _type in ("bool", "float", "int", "timestamp"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_type}", lambda _, node: node.value)


def find_config(name: str | Path) -> Path:
    """A path, or else the name of a bundled config, with or without `.yaml`."""
    for path in (Path(name).expanduser(), BUNDLED / name, BUNDLED / f"{name}.yaml"):
        if path.exists() and not path.is_dir():
            return path
    bundled = sorted(path.name for path in BUNDLED.glob("*.yaml"))
    hint = did_you_mean(Path(name).stem, [Path(each).stem for each in bundled])
    raise ValueError(
        f"there is no config {str(name)!r}.{hint} The bundled ones are {', '.join(bundled)}"
    )


def read_config(
    path: Path, overrides: Sequence[str] = (), keywords: Mapping[str, object] | None = None
) -> dict[str, Any]:
    """The options in a file, changed by `KEY=VALUE` overrides and then by Python keywords."""
    options = _parse(read_text(path, MAX_BYTES), str(path))
    if not isinstance(options, dict):
        raise ValueError(f"{path} must hold lines of the form 'option: value'")
    for key, text in map(split_assignment, overrides):
        assign(options, key, _parse(text, f"the value of {key}"))
    plain_keywords = pydantic_core.to_jsonable_python(keywords or {}, fallback=_plain)
    for key, value in plain_keywords.items():
        assign(options, key, value)
    return options


def _plain(value: object) -> object:
    """A keyword's value in a type that YAML and JSON can store."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    return str(value)


def split_assignment(flag: str) -> tuple[str, str]:
    """The option's name and the text of its value, from `KEY=VALUE`."""
    key, equals, text = flag.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"expected KEY=VALUE, not {flag!r}")
    return option_name(key), text.strip()


def option_name(key: str) -> str:
    """The one spelling of a name, whatever its letter case, and with `_` for `-`."""
    return key.strip().lower().replace("-", "_")


def assign(options: dict[str, Any], dotted_key: str, value: object) -> None:
    """Set an option such as `rules.players`. A mapping is merged into the one that is there."""
    dotted_key = option_name(dotted_key)
    if isinstance(value, dict):
        for name, inner in value.items():
            assign(options, f"{dotted_key}.{name}", inner)
        return
    *section_names, option = _path_of(dotted_key)
    section = options
    for name in section_names:
        if section.get(name) is None:
            section[name] = {}
        section = section[name]
        if not isinstance(section, dict):
            raise ValueError(f"cannot set {dotted_key}: {name} has no options inside it")
    if option == "variant":
        # The file's own decisions would override the variant that was asked for.
        section.pop("tie_choice", None)
        section.pop("reorder", None)
    section[option] = value


def _path_of(dotted_key: str) -> list[str]:
    """The sections that lead to an option, and then its name."""
    if dotted_key.startswith("grid."):  # A grid's own keys keep their dots.
        return ["grid", dotted_key.removeprefix("grid.")]
    return dotted_key.split(".")


def _parse(text: str, source: str) -> object:
    # YAML takes neither tabs at the ends of lines nor the no-break spaces of pasted text.
    lines = "\n".join(line.rstrip().replace("\xa0", " ") for line in text.splitlines())
    try:
        return yaml.load(lines, _TextLoader)
    except yaml.MarkedYAMLError as error:
        if error.problem_mark:
            source += f", line {error.problem_mark.line + 1}"
        raise ValueError(f"{source}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None
