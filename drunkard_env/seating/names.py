"""Agents named in text: `module:name`, `file.py:name`, or what another package can open."""

import hashlib
import importlib
import importlib.machinery
import importlib.metadata
import importlib.util
import os
import re
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from drunkard_env.seating.blame import blaming

OPENERS = "drunkard_env.agents"
"""Entry points: `zip` opens files that end so, and `default` all other names and paths."""
_CODE = re.compile(r"(?P<file>.+\.(?i:py))(?::(\w+))?|(?P<module>[A-Za-z_][\w.]*):([A-Za-z_]\w*)")


def look_up(
    given: str | os.PathLike[str], beside: Path | None, options: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """What the text names, and the options that are still to be applied."""
    name = os.fspath(given)
    code = _CODE.fullmatch(name)
    if not code or (code["module"] and Path(name).exists()):
        kind = "zip" if name.lower().endswith(".zip") else "default"
        for opener in importlib.metadata.entry_points(group=OPENERS, name=kind):
            return opener.load()(given, **options), {}
        raise ValueError(f"nothing can open the agent {name!r}: install drunkard-env with pip")
    file = _find(code["file"], beside) if code["file"] else None
    for folder in (file.parent,) if file else (Path.cwd(), beside):
        if folder and str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
    if code["file"] and not file:
        raise ValueError(f"cannot make the agent {name}: there is no file {code['file']}")
    with blaming(name):
        module = _run(file) if file else importlib.import_module(code["module"])
    attribute = code[2] or code[4] or "policy"
    if not hasattr(module, attribute):
        raise ValueError(f"the agent {name} failed: it defines no {attribute!r}")
    if not module.__name__.startswith("drunkard_"):
        cloudpickle.register_pickle_by_value(module)  # So it travels to a cluster's workers.
    return getattr(module, attribute), options


def _find(name: str, beside: Path | None) -> Path | None:
    paths = (Path(name).expanduser(), (beside or Path()) / name)
    return next((path.resolve() for path in paths if path.is_file()), None)


class _FromSource(importlib.machinery.SourceFileLoader):
    """Cached bytecode would miss an edit that keeps the size and falls within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _run(file: Path) -> ModuleType:
    """Import a file afresh, under a name that no other has."""
    name = f"agent_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"
    loader = _FromSource(name, str(file))
    spec: Any = importlib.util.spec_from_file_location(name, file, loader=loader)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
