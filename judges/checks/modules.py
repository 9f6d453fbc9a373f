"""Which Python modules belong to a task, as against libraries and whatever else the work adds."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from judges.checks.work import Work
from judges.snapshots import file_text

_FILE_NAME = re.compile(r"\b(\w+)\.py\b")
_MODULE_NAME = re.compile(
    r"\b(\w+)(?:\.py\b|/|\.\w+\(|(?=`? module\b))"
    r"|(?:-m|\b(?:module|package)(?: called| named)?) `?(\w+)|\bfrom (\w+) import"
)
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import) +(\w+)")


def required_modules(work: Work, roots: Iterable[str] = ()) -> set[str]:
    """The top-level modules that only the workspace may provide. `roots` are import folders besides the usual ones."""
    kept = [path for path in work.start.entries if work.reference is None or path in work.reference.entries]
    files = [path for path in (*kept, *_deliverables(work)) if path.endswith(".py")]
    prefixes = {"", "src/", *(f"{root}/" for root in roots)}
    inside = (path.removeprefix(prefix) for prefix in prefixes for path in files if path.startswith(prefix))
    return {path.partition("/")[0].removesuffix(".py") for path in inside}


def expected_modules(work: Work, roots: Iterable[str] = ()) -> set[str]:
    """The names that the work may be meant to provide. If one cannot be imported, no library is missing."""
    delivered = {part.removesuffix(".py") for path in _deliverables(work) for part in path.split("/")}
    mentioned = {name for names in _MODULE_NAME.findall(work.request) for name in names if name}
    return required_modules(work, roots) | delivered | mentioned


def added_files(work: Work) -> list[str]:
    """The work's modules that the task knows nothing of. A check that imports such a name means the library."""
    if work.environment.in_container:
        return []  # Its snapshots do not hold the image's files, so a changed file looks like a new one.
    known = {*work.start.entries, *(work.reference.entries if work.reference else ()), *work.hidden.entries}
    named = set(_FILE_NAME.findall(work.request))
    deliverables = _deliverables(work)
    packages = {str(PurePosixPath(path).with_name("__init__.py")) for path in deliverables if "/" in path}
    folders = tuple(f"{path}/" for path in deliverables)

    def is_asked_for(path: str) -> bool:
        return path in deliverables or path in packages or path.startswith(folders) or PurePosixPath(path).stem in named

    modules = (path for path in work.snapshot.entries if path.endswith((".py", ".pyc", ".so")))
    return [path for path in modules if path not in known and not is_asked_for(path)]


def hidden_imports(work: Work) -> set[str]:
    """The top-level modules that the hidden files import."""
    sources = (file_text(work.hidden, path, work.store) for path in work.hidden.entries if path.endswith(".py"))
    return {name for source in sources for name in _IMPORT.findall(source or "")}


def _deliverables(work: Work) -> list[str]:
    return [str(PurePosixPath(path)) for path in work.deliverables]
