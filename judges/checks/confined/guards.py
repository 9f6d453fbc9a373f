"""Keeping the workspace from standing in for the checks, or for the libraries that they rely on."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RUNNER = frozenset({"pytest", "_pytest", "pluggy", "unittest", "conftest", "builtins", "__main__"})
WATCHED = (
    *("builtins", "math", "__main__", __name__, "unittest", "unittest.case", "pytest"),
    *(f"_pytest.{name}" for name in ("runner", "reports", "python", "python_api", "raises", "outcomes", "unittest")),
    *(f"pluggy.{name}" for name in ("_callers", "_hooks", "_manager")),
)
OFTEN_MOCKED = frozenset({"input", "print", "open", "_"})
STANDARD: frozenset[str] = getattr(sys, "stdlib_module_names", frozenset())


class Imports:
    """Decides where a top-level module comes from.

    The task's own modules never come from an installed copy. Any other name comes from the workspace only when
    neither the hidden folder nor a library has it.
    """

    def __init__(self, workspace: str, hidden: str, own_files: Iterable[str]) -> None:
        self.hidden = hidden
        given = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        inside = [path for path in given if (path + os.sep).startswith(workspace + os.sep)]
        installed = [os.path.join(os.environ["DEPENDENCIES"], "python")] if "DEPENDENCIES" in os.environ else []
        sys.path[:0] = [path for path in given if path not in inside] + installed
        self.libraries = list(sys.path)
        self.roots = list(dict.fromkeys([workspace, *inside, os.path.join(workspace, "src")]))
        prefixes = [(root + "/")[len(workspace) + 1 :] for root in self.roots]
        relative = (path[len(prefix) :] for path in own_files for prefix in prefixes if path.startswith(prefix))
        self.own = {name for name in map(_module, relative) if name} - RUNNER

    def open_workspace(self) -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] in self.own]:
            del sys.modules[name]
        sys.path += self.roots
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is not None:
            return None
        if name in self.own:
            spec = PathFinder.find_spec(name, [entry for entry in sys.path if entry not in self.libraries])
        else:
            spec = PathFinder.find_spec(name, [self.hidden] * (self.hidden in sys.path) + self.libraries)
            if name not in STANDARD and not (spec and spec.origin):
                return None
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def _module(path: str) -> str | None:
    top, _, rest = path.partition("/")
    if not path.endswith(".py"):
        return None
    if not rest:
        return top[: -len(".py")]
    return top if rest == "__init__.py" or top not in STANDARD else None


class Watch:
    """Notices when the work replaces a part of the test runner, or a function that assertions are made with."""

    def __init__(self, trusted_folders: Iterable[str]) -> None:
        self.trusted = tuple(folder + os.sep for folder in trusted_folders)
        modules = [sys.modules[name] for name in WATCHED if name in sys.modules]
        classes = [
            value
            for module in modules
            for value in vars(module).values()
            if isinstance(value, type) and value.__module__ == module.__name__ != "builtins"
        ]
        self.before: list[tuple[Any, dict[str, Any]]] = [(owner, dict(vars(owner))) for owner in (*modules, *classes)]

    def replaced(self) -> str | None:
        for owner, before in self.before:
            for name, value in list(vars(owner).items()):
                if before.get(name) is value or name in OFTEN_MOCKED:
                    continue
                matters = name in before or owner.__class__ is not sys.__class__
                if matters and (callable(value) or hasattr(value, "__get__")):
                    code = getattr(getattr(value, "__func__", value), "__code__", None)
                    if not (code and code.co_filename.startswith(self.trusted)):
                        return f"{owner.__name__}.{name}"
        return None
