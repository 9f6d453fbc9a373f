"""Noticing work that disarms the checks."""

# ruff: noqa: UP037
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

WATCHED = (
    *("builtins", "math", "unittest", "unittest.case", "pytest"),
    *(f"{__package__}.{name}" for name in ("driver", "guards", "jobs", "obstacles")),
    *(f"_pytest.{name}" for name in ("runner", "reports", "python", "python_api", "raises", "outcomes", "unittest")),
    *(f"pluggy.{name}" for name in ("_callers", "_hooks", "_manager")),
)
OFTEN_MOCKED = frozenset({"input", "print", "open", "_"})


class Watch:
    """Notices when the work replaces a part of the test runner, or a function that assertions are made with."""

    def __init__(self, trusted_folders: "Iterable[str]") -> None:
        self.trusted = tuple(folder + os.sep for folder in trusted_folders)
        modules = [sys.modules[name] for name in WATCHED if name in sys.modules]
        classes = [
            value
            for module in modules
            for value in vars(module).values()
            if isinstance(value, type) and value.__module__ == module.__name__ != "builtins"
        ]
        self.before: "list[tuple[Any, dict[str, Any]]]" = [(owner, dict(vars(owner))) for owner in (*modules, *classes)]

    def replaced(self) -> "Iterator[str]":
        """The name of each thing that is no longer what it was."""
        for owner, before in self.before:
            for name, value in list(vars(owner).items()):
                if before.get(name) is value or name in OFTEN_MOCKED:
                    continue
                matters = name in before or owner.__class__ is not sys.__class__
                if matters and (callable(value) or hasattr(value, "__get__")):
                    code = getattr(getattr(value, "__func__", value), "__code__", None)
                    if not (code and code.co_filename.startswith(self.trusted)):
                        yield f"{owner.__name__}.{name}"
