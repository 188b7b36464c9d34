"""Imports an action's folder as a package of its own.

The package is a child of this module, and its name spells the folder's absolute path. So two
versions of an action, or two actions' siblings of one name, never meet in `sys.modules`. And
a fresh interpreter can import such a module from its name alone, as `multiprocessing` must when
it spawns. Nothing is added to `sys.path`: each module gets an `__import__` that looks in its
action's folder first, which also holds for imports that run later, in a function or a thread.
"""

import builtins
import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

__path__: list[str] = []
_PREFIX = f"{__name__}."


def import_action(folder: Path) -> ModuleType:
    return importlib.import_module(f"{_package_for(folder)}.action")


def without_packages(text: str, folder: Path) -> str:
    """The text with the folder's modules called what their author calls them."""
    package = _package_for(folder)
    return text.replace(f"{package}.", "").replace(package, folder.name)


def _package_for(folder: Path) -> str:
    return _PREFIX + str(folder).replace("%", "%25").replace(".", "%2E")


def _package_of(module: str) -> str:
    return _PREFIX + module.removeprefix(_PREFIX).partition(".")[0]


def _folder_of(package: str) -> Path:
    return Path(package.removeprefix(_PREFIX).replace("%2E", ".").replace("%25", "%"))


@cache
def _is_sibling(package: str, name: str) -> bool:
    spec = PathFinder.find_spec(name, [str(_folder_of(package))])
    if spec is None:
        return False
    # As on sys.path, a folder with no __init__.py gives way to an installed module of its name.
    return spec.origin is not None or (name not in sys.modules and find_spec(name) is None)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        package = _package_of(self.name)

        def import_beside(
            name: str,
            globals: Mapping[str, object] | None = None,
            locals: Mapping[str, object] | None = None,
            fromlist: Sequence[str] | None = (),
            level: int = 0,
        ) -> ModuleType:
            top = name.partition(".")[0]
            if level or not _is_sibling(package, top):
                return builtins.__import__(name, globals, locals, fromlist, level)
            found = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
            return found if fromlist else sys.modules[f"{package}.{top}"]

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_beside}
        super().exec_module(module)

    def set_data(self, path: str, data: object, *, _mode: int = 0o666) -> None:
        """Write no bytecode: a bundle holds exactly what its hash says."""


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        if name == _package_of(name):
            package = ModuleSpec(name, None, is_package=True)
            package.submodule_search_locations = [str(_folder_of(name))]
            return package
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


sys.meta_path.insert(0, _Finder())
