"""Everything that a Python object reaches, as plain values that can be digested."""

import contextlib
import copyreg
import dis
import enum
import functools
import importlib.util
import inspect
import os
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from judges.fingerprints.files import SECRET, NamedFiles, TooMuch

MOST_OBJECTS = 200_000
LONGEST_PATH = 300
PLUMBING = frozenset(
    {
        "_thread",
        "threading",
        "asyncio",
        "_asyncio",
        "concurrent",
        "queue",
        "_queue",
        "logging",
        "weakref",
        "_weakrefset",
    }
    | {"ssl", "_ssl", "socket", "_socket", "selectors", "select", "_io", "io", "_contextvars", "_abc", "typing"}
)
"""Modules whose objects carry a program's traffic, and hold none of its settings."""
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def import_path(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


class Reach:
    def __init__(self, *, follow_data: bool) -> None:
        self.files = NamedFiles(code_only=not follow_data)
        self._follow_data = follow_data
        self._seen: dict[int, tuple[int, Any]] = {}
        """By identity, each object's number. The object is held so that its identity is not given to another."""
        self._folders = [Path.cwd()]
        self._own_packages: set[str] = set()

    def describe(self, thing: Any) -> Any:
        """The user's own package counts as theirs even where it is installed like a library."""
        named = thing if inspect.isclass(thing) or inspect.isfunction(thing) else type(thing)
        package = str(named.__module__).partition(".")[0]
        if package != "judges" and package not in sys.stdlib_module_names:
            self._own_packages.add(package)
            if file := getattr(sys.modules.get(named.__module__), "__file__", None):
                # A deployed judge starts in a project whose files have nothing to do with it.
                home = Path(file).resolve().parent
                self._folders = [home, *(folder for folder in self._folders if home.is_relative_to(folder))]
        return self._value(thing)

    def _value(self, thing: Any) -> Any:
        if isinstance(thing, str | Path):
            return self._text(str(thing))
        if thing is None or isinstance(thing, int | float | complex | bytes | enum.Enum | range | types.EllipsisType):
            return repr(thing)
        if isinstance(thing, tuple | frozenset):  # Whether equal ones are one object is the interpreter's choice.
            return self._collection(thing)
        if id(thing) in self._seen:
            return ["seen", self._seen[id(thing)][0]]
        if len(self._seen) >= MOST_OBJECTS:
            raise TooMuch(f"it holds more than {MOST_OBJECTS:,} objects")
        self._seen[id(thing)] = len(self._seen), thing
        if isinstance(thing, types.ModuleType):
            return self._module(thing.__name__)
        if (
            inspect.isclass(thing)
            or inspect.isroutine(thing)
            or isinstance(thing, property | functools.cached_property)
        ):
            return self._definition(thing)
        if isinstance(thing, list | set | dict) and type(thing).__module__ == "builtins":
            return self._collection(thing)
        return self._instance(thing)

    def _text(self, text: str) -> str:
        if len(text) <= LONGEST_PATH and "\n" not in text and "\0" not in text:
            if "." in text and os.path.isfile(text):
                self.files.add(Path(text), self._folders)
            for word in dict.fromkeys((text, *text.split())):
                if "." in word or "/" in word or word.isupper():
                    self.files.follow_word(word, self._folders)
        return text

    def _collection(self, things: Any) -> list[Any]:
        if isinstance(things, Mapping):
            return [[self._value(key), self._value(value)] for key, value in things.items()]
        unordered = isinstance(things, set | frozenset)
        return [self._value(each) for each in (sorted(things, key=_stable_repr) if unordered else things)]

    def _module(self, name: str) -> list[Any]:
        """A module that is used as a whole, or imported on the way, counts with all of its text."""
        file = _file_of(name)
        if file and self._is_users(name):
            top = _file_of(name.partition(".")[0]) or file
            root = top.parent.parent if top.name == "__init__.py" else top.parent
            self.files.add(file, [root])
            if top.name == "__init__.py":
                self.files.add_folder(top.parent, [root])
        return ["module", name]

    def _definition(self, thing: Any) -> Any:
        if isinstance(thing, property):
            return self._value(thing.fget)
        if isinstance(thing, functools.cached_property):
            return self._value(thing.func)
        if isinstance(thing, types.MethodType):
            return [self._value(thing.__func__), self._value(thing.__self__)]
        inner = self._value(thing.__wrapped__) if hasattr(thing, "__wrapped__") else None
        module, name = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "")
        if inspect.isclass(thing) and self._is_users(module):
            members = {key: value for key, value in vars(thing).items() if _is_written(key, value)}
            return [name, self._value(thing.__bases__), self._collection(members)]
        if inspect.isfunction(thing) and self._is_users(thing.__globals__.get("__name__")):
            return [name, inner, *self._function(thing)]
        return ["library", module, name, inner]

    def _function(self, function: types.FunctionType) -> Iterator[Any]:
        # What is loaded, and not the file, which may have been edited since.
        yield [_bytecode(code) for code in _codes(function.__code__)]
        yield self._value((function.__defaults__, function.__kwdefaults__))
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # A cell that is not filled yet.
                yield self._held(cell.cell_contents)
        for code in _codes(function.__code__):
            yield self._value(tuple(each for each in code.co_consts if not inspect.iscode(each)))
            for step in dis.get_instructions(code):
                is_global = step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__
                if is_global and step.argval != "__file__":
                    yield [step.argval, self._held(function.__globals__[step.argval])]
                elif step.opname == "IMPORT_NAME":
                    self._module(step.argval)
                    if not _file_of(step.argval):  # A relative import.
                        self._module(function.__globals__.get("__package__") or "")

    def _held(self, value: Any) -> Any:
        """Lists and tables that a function shares with others are data, which a `version` vouches for."""
        return self._value(value) if self._follow_data or not isinstance(value, list | set | dict) else None

    def _instance(self, thing: Any) -> Any:
        kind = type(thing)
        if kind.__module__.partition(".")[0] in PLUMBING:
            return import_path(kind)
        users = self._is_users(kind.__module__)
        inner = self._value(thing.__wrapped__) if inspect.isroutine(getattr(thing, "__wrapped__", None)) else None
        if inner or not (self._follow_data or users or isinstance(thing, functools.partial)):
            return [import_path(kind), inner]
        if isinstance(thing, Mapping) and kind.__module__ in (
            "os",
            "builtins",
        ):  # Variables count where they are named.
            return import_path(kind)
        return [self._value(kind), self._state(thing, keep_secrets=users)]

    def _state(self, thing: Any, *, keep_secrets: bool) -> Any:
        """What pickling would keep. A library client's key is left out, since a new key changes no result."""
        try:
            reduce = copyreg.dispatch_table.get(type(thing))
            reduced = reduce(thing) if reduce else thing.__reduce_ex__(4)
        except Exception as error:
            if not getattr(thing, "__dict__", None):
                raise TooMuch(f"it holds a {import_path(type(thing))}, whose contents cannot be read") from error
            reduced = (None, (), vars(thing))
        if isinstance(reduced, str):
            return reduced
        parts = [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
        if not keep_secrets and len(parts) > 1 and isinstance(parts[1], dict):
            parts[1] = {name: value for name, value in parts[1].items() if not SECRET.search(str(name))}
        return self._collection(parts)

    def _is_users(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        if package in self._own_packages:
            return True
        if not module or package == "judges" or package in sys.stdlib_module_names:
            return False
        file = _file_of(module)
        return file is None or not any(file.is_relative_to(folder) for folder in _library_folders())


def _is_written(name: str, value: Any) -> bool:
    """Whether a class's author wrote this member, and no decorator or metaclass added it."""
    function = getattr(value, "__func__", value)
    if inspect.isfunction(function):
        return not function.__code__.co_filename.startswith("<string>")
    return not (name.startswith("__") or name == "_abc_impl" or inspect.ismemberdescriptor(value))


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _codes(constant)


def _bytecode(code: types.CodeType) -> list[Any]:
    return [code.co_code.hex(), code.co_names]


def _stable_repr(thing: Any) -> str:
    return _ADDRESS.sub("", repr(thing))


def _file_of(module: str) -> Path | None:
    """Nothing is imported to find it."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None and (package := module.partition(".")[0]):
        with contextlib.suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(package)
            file = spec.origin if spec and spec.has_location else None
    return Path(file).resolve() if file else None


@functools.cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]
