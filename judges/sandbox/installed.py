"""Finding a task's own project among its interpreter's libraries, where the finished code may be."""

import json
import os
import subprocess
import sys
from pathlib import Path, PurePosixPath

from judges.errors import UserError
from judges.snapshots import Snapshot

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
IMPORT_ROOTS = ("", "src", "lib", "python")

# Editable installs are found by hooks, and a copy further down the path only by looking at each folder.
LOCATE = """
import importlib.machinery, importlib.util, json, os, sys
standard, found = os.path.dirname(os.__file__), {}
for name in sys.argv[1:]:
    specs = [importlib.machinery.PathFinder.find_spec(name, [folder]) for folder in sys.path]
    specs += [importlib.util.find_spec(name)] if name not in sys.modules else []
    paths = [path for spec in specs if spec for path in spec.submodule_search_locations or [spec.origin]]
    found[name] = [path for path in paths if path and os.path.exists(path) and os.path.dirname(path) != standard]
print(json.dumps(found))
"""


def installed_copies(python: Path | None, start: Snapshot) -> dict[Path, str]:
    """Where `python` finds the modules of the project in `start`, each with its path in the workspace.

    A compiled file that has no such path gets an empty one.
    """
    if not any(name in start.entries for name in PROJECT_FILES):
        return {}
    sources = [PurePosixPath(path) for path in start.entries if path.endswith(".py")]
    modules = {
        str(PurePosixPath(root, source.relative_to(root).parts[0]))
        for root in IMPORT_ROOTS
        for source in sources
        if source.is_relative_to(root)
    }
    names = {module: PurePosixPath(module).name.removesuffix(".py") for module in modules}
    found = _locate(python or Path(sys.executable), tuple(sorted(filter(str.isidentifier, {*names.values()}))))
    copies: dict[Path, str] = {}
    for module, name in sorted(names.items()):
        for location in found.get(name, ()):
            copies |= _copies(Path(location).resolve(), module, start)
    return copies


def _copies(location: Path, module: str, start: Snapshot) -> dict[Path, str]:
    if module.endswith(".py"):
        compiled = dict.fromkeys(location.parent.glob(f"__pycache__/{location.stem}.*"), "")
        return {location: module, **compiled} if location.is_file() else {}
    if not location.is_dir():
        return {}
    shared = [name for name in os.listdir(location) if f"{module}/{name}" in start.entries]
    if (location / "__init__.py").exists():
        return {location: module} if shared else {}
    # A namespace package also holds other projects' code.
    return {path: own for name in shared for path, own in _copies(location / name, f"{module}/{name}", start).items()}


def _locate(python: Path, names: tuple[str, ...]) -> dict[str, list[str]]:
    try:
        answer = subprocess.run([python, "-I", "-c", LOCATE, *names], capture_output=True, check=True, timeout=60)
        return dict(json.loads(answer.stdout.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise UserError(f"{python}: the task's `python` is not a working Python interpreter") from error
