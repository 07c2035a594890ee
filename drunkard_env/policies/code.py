"""An agent's code, named as `file.py:name` or `module:name`. It takes over a whole process."""

import dataclasses
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from drunkard_env.checks import printable
from drunkard_env.policies import reads
from drunkard_env.policies.failures import AgentError, blaming, is_users_code
from drunkard_env.policies.names import BUNDLED, bundled_name, code_in_folder, path_of

_FILE = re.compile(r"(?P<file>.+\.(?i:py))(?::(?P<attribute>\w+))?", re.DOTALL)
_MODULE = re.compile(rf"(?!{BUNDLED})(?P<module>[A-Za-z_][\w.]*):(?P<attribute>[A-Za-z_]\w*)")
_USUAL_ATTRIBUTE = "policy"


@dataclasses.dataclass(frozen=True, eq=False)
class Code:
    """Where an agent's code lies. Nothing has been run yet."""

    name: str
    folder: Path | None
    """None for a module that is installed."""
    module: str
    """A module's name, or a file's."""
    attribute: str
    chdir: bool
    options: dict[str, Any]
    """For `resolve`."""

    def run(self) -> Any:
        """Import it for good, so only in a new process. Returns the attribute."""
        sys.dont_write_bytecode = True  # That would change the folder.
        _forget_users_modules()
        if self.folder:
            sys.path.insert(0, str(self.folder))
        if self.folder and self.chdir:
            os.chdir(self.folder)
        reads.start_noting()
        with blaming(self.name):
            module = self._import()
            if not hasattr(module, self.attribute):
                raise AgentError(self.name, f"it defines no {self.attribute!r}. {self._remedy()}")
            return getattr(module, self.attribute)

    def _remedy(self) -> str:
        return f"Give the agent that name, as in: def {self.attribute}(observation): ..."

    def _import(self) -> ModuleType:
        if self.folder and _FILE.fullmatch(self.module):
            return _import_file(self.folder / self.module)
        return importlib.import_module(self.module)


def find_code(given: object, beside: Path | None, chdir: bool, /, **options: Any) -> Code | None:
    """None if it names no code. It is looked for in the working folder, and then `beside`."""
    if isinstance(given, Code):  # It was found before, and may now be told its view.
        chosen = {name: value for name, value in options.items() if value}
        return dataclasses.replace(given, options=given.options | chosen)
    if not isinstance(given, str | os.PathLike):
        return None
    text = os.fspath(given)
    name = printable(text)
    as_file = _FILE.fullmatch(text)
    if as_file:
        file = path_of(as_file["file"], beside)
        if not file:
            raise AgentError(name, f"there is no file {as_file['file']}")
        attribute = as_file["attribute"] or _USUAL_ATTRIBUTE
        return Code(name, file.parent, file.name, attribute, chdir, options)
    as_module = _MODULE.fullmatch(text)
    if as_module:
        package, _, _ = as_module["module"].partition(".")
        folder = _folder_with(package, beside)
        return Code(name, folder, as_module["module"], as_module["attribute"], chdir, options)
    file = code_in_folder(given, beside)
    if file:
        return Code(name, file.parent, file.name, _USUAL_ATTRIBUTE, chdir, options)
    return None


def locate(name: str, beside: Path) -> str:
    """A file's absolute path, so that it is found again from any folder. Names stay names."""
    if bundled_name(name, beside):
        return name.lower()
    as_file = _FILE.fullmatch(name)
    file = as_file["file"] if as_file else name
    attribute = name.removeprefix(file)
    return f"{path_of(file, beside) or file}{attribute}"


def files_in(folder: Path) -> Iterator[Path]:
    """All that an agent may read there, but for hidden files, bytecode and virtual environments."""
    for place, folders, files in os.walk(folder, followlinks=True):
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith((".", "__")) or Path(place, name, "pyvenv.cfg").exists())
        )
        paths = (Path(place, name) for name in sorted(files) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _folder_with(module: str, beside: Path | None) -> Path | None:
    importlib.invalidate_caches()
    for folder in (Path(each).resolve() for each in (*sys.path, "", beside or "")):
        spec = PathFinder.find_spec(module, [str(folder)])
        if spec and is_users_code(str(folder), module):
            return folder
    return None


def _forget_users_modules() -> None:
    """A wrapper may have brought the caller's `helper`, and this code may have one of its own."""
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if is_users_code(file, name):
            del sys.modules[name]


def _import_file(file: Path) -> ModuleType:
    loader = SourceFileLoader("submission", str(file))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules[loader.name] = module
    _offer_classes_as_main(module)
    loader.exec_module(module)
    return module


def _offer_classes_as_main(module: ModuleType) -> None:
    """What the file pickled when it ran as a script names the file's classes `__main__.Name`."""

    def find(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(module, name)

    vars(sys.modules["__main__"])["__getattr__"] = find
