"""Mocks for the work's modules, with which a check shows what it does whatever the work is."""

# ruff: noqa: UP037
import builtins
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from unittest.mock import MagicMock

from .imports import Imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class _MockModule(ModuleType):
    def __getattr__(self, name: str) -> "Any":
        if name.startswith(("__", "pytest")):
            raise AttributeError(name)
        setattr(self, name, MagicMock(name=name))
        return getattr(self, name)


class StandIn:
    """Gives a check mocks for what it imports and the work lacks. With `mocks_all`, also for what the work has."""

    def __init__(self, imports: Imports, mocks_all: bool) -> None:
        self.imports, self.mocks_all = imports, mocks_all
        self._import = builtins.__import__
        self._importers: "list[bool]" = []
        """For each import statement under way, whether it is in a file of the check."""

    def install(self) -> None:
        """Take part in every import from now on."""
        sys.meta_path.insert(sys.meta_path.index(self.imports), self)
        builtins.__import__ = self._import_with_mocks

    def _import_with_mocks(
        self, name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
    ) -> ModuleType:
        is_check = self.imports.is_check((globals or {}).get("__file__") or "")
        self._importers.append(is_check)
        try:
            module = self._import(name, globals, locals, fromlist, level)
        finally:
            self._importers.pop()
        if is_check and self._is_works(module):
            for wanted in fromlist or ():
                if wanted != "*" and not hasattr(module, wanted):
                    setattr(module, wanted, MagicMock(name=wanted))
        return module

    def _is_works(self, module: "ModuleType | None") -> bool:
        return isinstance(module, _MockModule) or self.imports.is_work(getattr(module, "__file__", None) or "<none>")

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        """A mock, or None for a module that is to be imported as usual."""
        try:
            real = self.imports.find_spec(name, path) or PathFinder.find_spec(name, path)
        except ImportError:
            real = None
        if real:
            is_mocked = self.mocks_all and real.has_location and self.imports.is_work(str(real.origin))
        else:
            is_expected = name.partition(".")[0] in self.imports.expected and name not in self.imports.fixed
            parent = sys.modules.get(name.rpartition(".")[0])
            is_works = self._is_works(parent) or (is_expected and not getattr(parent, "__file__", None))
            is_mocked = is_works and (self.mocks_all or self._importers[-1:] == [True])
        if not is_mocked:
            return None
        spec = ModuleSpec(name, self, origin=real.origin if real else None)  # type: ignore[arg-type]
        spec.has_location = real is not None
        spec.submodule_search_locations = list(real.submodule_search_locations or ()) if real else []
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """The import system's request for an empty module."""
        return _MockModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A mock has no code to run."""
