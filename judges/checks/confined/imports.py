"""Where a check's imports come from: as in the agent's shell, except that the work cannot stand in for the checks."""

# ruff: noqa: UP037
import builtins
import importlib
import os
import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder

from .folders import tree

TYPE_CHECKING = False  # Importing typing would take longer than most checks do.
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import FrameType, ModuleType
    from typing import Any

RUNNER = frozenset({"pytest", "_pytest", "pluggy"})
LIBRARY_FOLDERS = ("site-packages", "dist-packages")
STANDARD_LIBRARY = os.path.dirname(os.__file__)
IMPORT_MACHINERY = (os.path.dirname(__file__), importlib.__file__, contextmanager.__code__.co_filename)


def is_within(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies under it."""
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


class Imports:
    """Decides between a module of the workspace and a hidden file or library of the same name.

    The work's own code always gets the workspace's. The checks get the hidden file, or else the workspace's module if
    it belongs to the task, or else the library. So the work cannot fake a library that a check measures it with.
    """

    def __init__(self, order: "dict[str, Any]", hidden: str, loaded_at_start: "set[str]") -> None:
        self.workspace, self.hidden = os.getcwd(), hidden
        self.overlay = order["overlay"]
        named = list(map(os.path.abspath, order["trusted_paths"]))
        self.trusted = {*named, *(path for folder in named for path in tree(folder))}
        self.added = set(map(os.path.abspath, order["added_files"]))
        # A container's working folder can be one that holds these.
        self.apart = [os.path.dirname(STANDARD_LIBRARY), os.environ["CHECK"], hidden]
        self.required, self.expected = set(order["required_modules"]), set(order["expected_modules"])
        given = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        self.roots = [self.workspace, *filter(self.in_workspace, given)]
        self.roots += map(os.path.abspath, ["src", *os.environ.get("WORKSPACE_IMPORT_ROOTS", "").split()])
        self.roots += filter(self.in_workspace, sys.path)
        sys.path[:] = [path for path in given + sys.path if not self.in_workspace(path)]
        self.first_library = next((path for path in sys.path if path.endswith(LIBRARY_FOLDERS)), None)
        if "DEPENDENCIES" in os.environ:
            installed = os.path.join(os.environ["DEPENDENCIES"], "python")
            self._insert([installed])
            self.first_library = installed
        self.libraries = list(sys.path)
        self.fixed = {"unittest", __package__, *loaded_at_start, *sys.builtin_module_names}
        self.fixed |= {name for name in RUNNER if not self.is_tasks_own(name)}
        self.contestable: "set[str]" = set()
        """The work's modules that a check may know another of, depending on `sys.path` at the time."""
        self.namesakes: "dict[str, Namesakes]" = {}

    def in_workspace(self, path: str) -> bool:
        """Whether a path is in the workspace, and not in an installation of Python there."""
        path = os.path.abspath(path)
        if not is_within(path, self.workspace) or any(name in path for name in LIBRARY_FOLDERS):
            return False
        return not any(is_within(path, folder) for folder in self.apart if is_within(folder, self.workspace))

    def is_work(self, file: str) -> bool:
        """Whether a file is the work's, and so no test and no library."""
        return not file.startswith("<") and self.in_workspace(file) and not self.is_check(os.path.abspath(file))

    def is_check(self, file: str) -> bool:
        """Whether a file is one of the check's own."""
        is_conftest = self.overlay and os.path.basename(file) == "conftest.py"
        return is_conftest or is_within(file, self.hidden) or file in self.trusted

    def is_tasks_own(self, name: str) -> bool:
        """Whether the task is about the module of this name, which a library of that name then cannot provide."""
        work = PathFinder.find_spec(name, self.roots) if name in self.required else None
        return bool(work and work.has_location) and not _is_standard(PathFinder.find_spec(name, self.libraries))

    def open_workspace(self, roots: "list[str]") -> None:
        """Make the workspace importable, without yet showing the plugins that it declares."""
        self.roots = list(dict.fromkeys(map(os.path.abspath, roots + self.roots)))
        in_hidden = {name.partition(".")[0] for _, dirs, files in os.walk(self.hidden) for name in dirs + files}
        names = {name.partition(".")[0] for root in self.roots if os.path.isdir(root) for name in os.listdir(root)}
        for name in filter(str.isidentifier, (names | self.required) - self.fixed):
            work, library = PathFinder.find_spec(name, self.roots), PathFinder.find_spec(name, self.libraries)
            is_added = bool(work and work.origin in self.added)
            if (work.has_location and not is_added) if work else (name in self.required and not _is_standard(library)):
                _take_modules(name)
            if work and (name in in_hidden or (is_added and library)):
                self.contestable.add(name)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        if self.contestable:
            self._watch_import_statements()

    def extend_path(self) -> None:
        """Put the workspace on `sys.path`, where the agent's shell has it."""
        self._insert([root for root in self.roots if os.path.isdir(root)])

    def _insert(self, folders: "list[str]") -> None:
        position = sys.path.index(self.first_library) if self.first_library in sys.path else len(sys.path)
        sys.path[position:position] = folders

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        """The import system's question. None leaves the answer to `sys.path`."""
        if path is not None:
            return None
        work, other = self._both(name)
        if name in self.fixed:
            return other
        if work and other and self._checks_get_other(work, other):
            for_work = self.namesakes[name].shows_work if name in self.namesakes else self._importer() == "work"
            return work if for_work else other
        if work:
            return work if work.has_location or other is None else None  # A bare folder comes last, or is merged.
        if name in self.required and not (other and (_is_standard(other) or self.is_check(_location(other)))):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)  # An installed copy is not the work.
        return None

    def _both(self, name: str) -> "tuple[ModuleSpec | None, ModuleSpec | None]":
        """The workspace's module of this name, and the one outside it."""
        entries = [entry for entry in sys.path if isinstance(entry, str)]
        inside = list(filter(self.in_workspace, entries))
        outside = [entry for entry in entries if entry not in inside]
        return PathFinder.find_spec(name, inside + self.roots), PathFinder.find_spec(name, outside)

    def _checks_get_other(self, work: ModuleSpec, other: ModuleSpec) -> bool:
        return other.has_location and (self.is_check(_location(other)) or work.origin in self.added)

    def _namesakes(self, name: str) -> "Namesakes | None":
        if name in self.contestable and name not in self.namesakes:
            work, other = self._both(name)
            if work and other and self._checks_get_other(work, other):
                is_library = not _is_standard(other) and not self.is_check(_location(other))
                shows_work = self.is_work(getattr(sys.modules.get(name), "__file__", None) or "<none>")
                self.namesakes[name] = Namesakes(name, is_library, shows_work)
        return self.namesakes.get(name)

    def _importer(self) -> str:
        frame: "FrameType | None" = sys._getframe()
        while frame:
            file = frame.f_code.co_filename
            if not file.startswith(("<", *IMPORT_MACHINERY)):
                return "work" if self.is_work(file) else "check" if self.is_check(file) else "library"
            frame = frame.f_back
        return "library"

    def _watch_import_statements(self) -> None:
        """A module that is already loaded never reaches `find_spec`."""
        import_statement, import_module = builtins.__import__, importlib.import_module

        def choosing(name: str, load: "Any", *arguments: "Any") -> "Any":
            namesakes = self._namesakes(name.partition(".")[0])
            if namesakes is None:
                return load(*arguments)
            with namesakes.shown_to(self._importer()):
                return load(*arguments)

        def by_statement(
            name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
        ) -> "Any":
            absolute = (globals or {}).get("__package__") or "" if level else name
            return choosing(absolute, import_statement, name, globals, locals, fromlist, level)

        def by_call(name: str, package: "str | None" = None) -> "Any":
            return choosing(package or "" if name.startswith(".") else name, import_module, name, package)

        builtins.__import__, importlib.import_module = by_statement, by_call


class Namesakes:
    """The work's module and another of the same name, which take turns in `sys.modules`."""

    def __init__(self, name: str, libraries_follow: bool, shows_work: bool) -> None:
        self.name = name
        self.libraries_follow = libraries_follow
        """Libraries take whichever is loaded, so that they can pickle or patch the work's."""
        self.shows_work = shows_work
        self._aside: "dict[str, ModuleType]" = {}
        self._depth = 0

    @contextmanager
    def shown_to(self, importer: str) -> "Iterator[None]":
        """Have the right one in `sys.modules` for the length of an import."""
        showed_work = self.shows_work
        self._show(importer == "work" or (importer == "library" and self.libraries_follow and showed_work))
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            if self._depth or (self._aside and not showed_work):
                self._show(showed_work)

    def _show(self, work: bool) -> None:
        if work != self.shows_work:
            waiting, self._aside = self._aside, _take_modules(self.name)
            sys.modules.update(waiting)
            self.shows_work = work


def _take_modules(package: str) -> "dict[str, ModuleType]":
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == package}


def _location(spec: ModuleSpec) -> str:
    return str(spec.origin) if spec.has_location else next(iter(spec.submodule_search_locations or ()), "")


def _is_standard(spec: "ModuleSpec | None") -> bool:
    path = _location(spec) if spec else ""
    return is_within(path, STANDARD_LIBRARY) and not any(name in path for name in LIBRARY_FOLDERS)
