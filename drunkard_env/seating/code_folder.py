"""A file of code with modules of its own, so that two students can each have a `helper.py`."""

import hashlib
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from drunkard_env.seating.failures import is_users_code


class CodeFolder:
    """Inside `with`, imports look in the folder first. Outside, its modules are out of sight.

    The working folder and what the code adds to `sys.path` are kept apart in the same way.
    """

    def __init__(self, folder: Path, chdir: bool) -> None:
        self._folder, self._paths = folder, [str(folder)]
        self._cwd = str(folder) if chdir else None
        self._own: dict[str, ModuleType] = {}
        self._rivals: list[str] = []
        """Modules from elsewhere that have the name of one in this folder."""
        self._modules_seen = 0

    def run(self, file: Path) -> ModuleType:
        """Import a file afresh, under a name that no other has."""
        name = f"agent_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"
        loader = _FromSource(name, str(file))
        spec: Any = importlib.util.spec_from_file_location(name, file, loader=loader)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        importlib.invalidate_caches()
        loader.exec_module(module)
        return module

    def __enter__(self) -> None:
        if len(sys.modules) != self._modules_seen:
            self._rivals = [name for name in list(sys.modules) if self._is_rival(name)]
        hidden = {name: sys.modules.pop(name) for name in self._rivals if name in sys.modules}
        sys.modules.update(self._own)
        self._outside = hidden, sys.path, os.getcwd(), len(sys.modules)  # noqa: PTH109
        sys.path = [*self._paths, *sys.path]
        if self._cwd:
            os.chdir(self._cwd)

    def __exit__(self, *_error: object) -> None:
        hidden, path, cwd, modules = self._outside
        self._paths[1:] = [each for each in sys.path if each not in path and each != self._paths[0]]
        if len(sys.modules) != modules:  # Imports come last in the dict.
            new = list(sys.modules.items())[modules:]
            self._own |= {name: each for name, each in new if self._is_own(name)}
        for name in self._own:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)
        sys.path, self._modules_seen = path, len(sys.modules)
        if (inside := os.getcwd()) != cwd:  # noqa: PTH109
            self._cwd = inside
            os.chdir(cwd)

    def __reduce__(self) -> tuple[Any, ...]:
        """Its modules travel inside the agent that uses them."""
        return CodeFolder, (self._folder, False)

    def _is_own(self, name: str) -> bool:
        return _found_in(name) in [Path(each).resolve() for each in self._paths]

    def _is_rival(self, name: str) -> bool:
        top = name.partition(".")[0]
        home = _found_in(top) if top != "__main__" else None
        if not home or home == self._folder or not is_users_code(str(home), top):
            return False
        return (self._folder / top).is_dir() or (self._folder / f"{top}.py").is_file()


def _found_in(name: str) -> Path | None:
    """The entry of `sys.path` that a module, or the package that it is part of, came from."""
    about = getattr(sys.modules.get(name.partition(".")[0]), "__dict__", {})
    package = about.get("__path__")
    place = next(iter(package), None) if package is not None else about.get("__file__")
    return Path(place).parent if isinstance(place, str) else None


class _FromSource(importlib.machinery.SourceFileLoader):
    """Cached bytecode would miss an edit that keeps the size and falls within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)
