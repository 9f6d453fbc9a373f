"""Mocks for all the work's modules. What a check does with them cannot be the work's doing."""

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
    """Finds and loads a mock for each module that the work has, or is expected to add."""

    def __init__(self, imports: Imports) -> None:
        self.imports = imports

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        """A mock, or None for a module that is not the work's."""
        parent = name.rpartition(".")[0]
        is_wanted = name.partition(".")[0] in self.imports.expected or isinstance(sys.modules.get(parent), _MockModule)
        try:
            real = self.imports.find_spec(name, path) or PathFinder.find_spec(name, path)
        except ImportError:
            real = None
        if not (self.imports.is_work(real.origin or "<") if real else is_wanted and name not in self.imports.fixed):
            return None
        spec = ModuleSpec(name, self, origin=real and real.origin)  # type: ignore[arg-type]
        spec.has_location = real is not None
        spec.submodule_search_locations = list((real and real.submodule_search_locations) or ())
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """The import system's request for an empty module."""
        return _MockModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A mock has no code to run."""
