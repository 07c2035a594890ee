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
# A wheel has the configs inside the package, and a checkout has them at its root.
BUNDLED = _HERE / "bundled" if (_HERE / "bundled").is_dir() else _HERE.parents[2] / "configs"


class _TextLoader(yaml.SafeLoader):
    """Leaves numbers and truths as text, and refuses an option that is given twice."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        mapping, names = super().compose_mapping_node(anchor), set()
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
    options = _parse(read_text(path, MAX_BYTES), str(path))
    if not isinstance(options, dict):
        raise ValueError(f"{path} must hold lines of the form 'option: value'")
    for key, text in map(split_assignment, overrides):
        assign(options, key, _parse(text, f"the value of {key}"))
    for key, value in pydantic_core.to_jsonable_python(keywords or {}, fallback=_plain).items():
        assign(options, key, value)
    return options


def _plain(value: object) -> object:
    """A keyword's value in a type that YAML and JSON can store."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) else str(value)


def split_assignment(flag: str) -> tuple[str, str]:
    key, equals, text = flag.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"expected KEY=VALUE, not {flag!r}")
    return option_name(key), text.strip()


def option_name(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def assign(options: dict[str, Any], dotted_key: str, value: object) -> None:
    """A mapping is merged into the one that is there. A grid's own keys keep their dots."""
    dotted_key = option_name(dotted_key)
    *sections, last = dotted_key.split(".", 1 if dotted_key.startswith("grid.") else -1)
    if isinstance(value, dict):
        for name, inner in value.items():
            assign(options, f"{dotted_key}.{name}", inner)
        return
    for section in sections:
        if options.get(section) is None:
            options[section] = {}
        options = options[section]
        if not isinstance(options, dict):
            raise ValueError(f"cannot set {dotted_key}: {section} has no options inside it")
    if last == "variant":
        # The file's own decisions would override the variant that was asked for.
        options.pop("tie_choice", None)
        options.pop("reorder", None)
    options[last] = value


def _parse(text: str, source: str) -> Any:
    # YAML takes neither tabs at the ends of lines nor the no-break spaces of pasted text.
    lines = "\n".join(line.rstrip().replace("\xa0", " ") for line in text.splitlines())
    try:
        return yaml.load(lines, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{source}{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None
