"""Reading a config file and its `--set` flags.

Every scalar in them stays text until its option's type is known. That is why `3e-4`, `1e6` and
`reorder: off` mean what they say, which they do not in plain YAML 1.1.
"""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsFloat

import numpy as np
import yaml

from drunkard_env import Rules
from drunkard_env.checks import did_you_mean
from drunkard_env.files import read_text
from drunkard_training.config.retired import retired_options
from drunkard_training.config.wording import worded

MAX_BYTES = 2**20
MAX_VALUES = 20_000
_HERE = Path(__file__).parent
# A wheel has the configs inside the package, and a checkout has them at its root.
BUNDLED = _HERE / "bundled" if (_HERE / "bundled").is_dir() else _HERE.parents[2] / "configs"
_NOTHING = ("", "~", "null")


def find_config(name: str | Path) -> Path:
    """A path, or else the name of a bundled config, with or without `.yaml`."""
    for path in (Path(name).expanduser(), BUNDLED / name, BUNDLED / f"{name}.yaml"):
        if (path.exists() and not path.is_dir()) or _retired(path):
            return path
    bundled = sorted(path.name for path in BUNDLED.glob("*.yaml"))
    hint = did_you_mean(Path(name).stem, [Path(each).stem for each in bundled])
    raise ValueError(
        f"there is no config {str(name)!r}.{hint} The bundled ones are {', '.join(bundled)}"
    )


def _retired(path: Path) -> dict[str, Any] | None:
    return None if path.exists() else retired_options(path.parent.name, path.stem)


def read_config(
    path: Path, overrides: Sequence[str] = (), keywords: Mapping[str, object] | None = None
) -> dict[str, Any]:
    options = _retired(path) or _parse(read_text(path, MAX_BYTES), str(path))
    if not isinstance(options, dict):
        raise ValueError(f"{path} must hold lines of the form 'option: value'")
    for key, text in map(split_assignment, overrides):
        assign(options, key, _parse(text, f"{worded('--set', 'the override')} {key}"))
    for key, value in _in_basic_types(keywords or {}).items():
        assign(options, key, value)
    return options


def _in_basic_types(value: object) -> Any:
    """A keyword's value in the types that YAML and JSON can store. Numbers stay numbers."""
    if isinstance(value, Rules):
        value = vars(value)
    if isinstance(value, Mapping):
        return {option_name(str(key)): _in_basic_types(inner) for key, inner in value.items()}
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Iterable):
        return [_in_basic_types(inner) for inner in value]
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, SupportsFloat) else value


def split_assignment(flag: str) -> tuple[str, str]:
    key, equals, text = flag.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"expected KEY=VALUE, not {flag!r}")
    return option_name(key), text.strip()


def option_name(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def assign(options: dict[str, Any], dotted_key: str, value: object) -> None:
    """A mapping is merged into the one that is there. A grid's own keys keep their dots."""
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
    try:
        # YAML takes neither tabs at the ends of lines nor the no-break spaces of pasted text.
        lines = "\n".join(line.rstrip().replace("\xa0", " ") for line in text.splitlines())
        root = yaml.compose(lines, Loader=yaml.BaseLoader)
        return None if root is None else _plain(root, source, iter(range(MAX_VALUES)))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{source}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise ValueError(f"{source}: nested too deeply") from None


def _plain(node: yaml.Node, source: str, allowance: Any) -> Any:
    """`allowance` runs out on aliases that multiply into billions of values."""
    if next(allowance, None) is None:
        raise ValueError(f"{source} has more than {MAX_VALUES:,} values")
    if isinstance(node, yaml.ScalarNode):
        text = node.value.strip()
        return None if node.style is None and text.lower() in _NOTHING else text
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, source, allowance) for item in node.value]
    mapping: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in node.value:
        place = f"{source}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError(f"{place}: an option's name must be plain text")
        if option_name(key.value) in mapping:
            raise ValueError(f"{place}: duplicate key {key.value!r}")
        content = _plain(value, source, allowance)
        if key.value != "<<":
            mapping[option_name(key.value)] = content
            continue
        # As in YAML, the mapping's own keys win, and then those of the earlier merge.
        for base in content if isinstance(content, list) else [content]:
            if not isinstance(base, dict):
                raise ValueError(f"{place}: '<<' merges options, as in '<<: *base', not {base!r}")
            merged = base | merged
    return merged | mapping
