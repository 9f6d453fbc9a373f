"""The `python` that commands get: a virtual environment that links to every library of ours except `judges`."""

import importlib.util
import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from judges.bundled import data_folder
from judges.errors import UserError

PROGRAMS = Path(__file__).resolve().parent / "programs"
PACKAGE = PROGRAMS.parent.parent
MODULE_COMMANDS = {"pytest": "pytest", "coverage": "coverage", "radon": "radon", "pip": "pip", "pip3": "pip"}
OFTEN_IMPORTED = ("pytest", "openpyxl", "docx", "pptx", "playwright.sync_api", "coverage")
NOT_LINKED = ("judges", "agent_judges", "__pycache__", "__editable__", "sitecustomize")


@dataclass(frozen=True, slots=True)
class Grant:
    """A file or folder of the host, and where commands see it."""

    source: Path
    target: Path
    writable: bool = False

    @classmethod
    def in_place(cls, path: Path, writable: bool = False) -> "Grant":
        """A path that commands see under its own name."""
        return cls(path.resolve(), path.absolute(), writable)


@dataclass(frozen=True, slots=True)
class Interpreter:
    """What commands need to run one Python."""

    grants: tuple[Grant, ...]
    path: tuple[Path, ...]
    """What it adds to PATH."""


def library_folders() -> list[Path]:
    """Where our libraries are: a virtual environment, the user's or the system's folder, or `pip --target`."""
    named = [Path(path) for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    pytest = importlib.util.find_spec("pytest")
    holding_pytest = [Path(pytest.origin).parent.parent] if pytest and pytest.origin else []
    return list(dict.fromkeys(path.resolve() for path in (*named, *holding_pytest) if path.is_dir()))


def own_data() -> list[Path]:
    """Each copy of our bundled hidden checks, solutions and reference runs."""
    return [data_folder(), *(package / "data" for package in _installed_packages())]


def own_secrets() -> list[Path]:
    """Each copy of this package, with its data."""
    checkout = [] if data_folder().is_relative_to(PACKAGE) else [PACKAGE.parent]
    return [PACKAGE, data_folder(), *checkout, *_installed_packages()]


def _installed_packages() -> list[Path]:
    sites = [*library_folders(), *map(Path, site.getsitepackages([sys.base_prefix]))]
    return [folder / "judges" for folder in sites]


def build_toolchain(folder: Path, seen_at: Path, hidden: Sequence[Path]) -> Interpreter:
    """Fill `folder`. If commands see it somewhere else, they also see Python and its libraries under neutral names."""
    grants = [Grant(folder, seen_at)]

    def expose(source: Path, name: str) -> Path:
        grants.append(Grant(source, source if folder == seen_at else seen_at.parent / name))
        return grants[-1].target

    base = Path(sys.base_prefix).resolve()
    python = Path(sys._base_executable).resolve()  # type: ignore[attr-defined]
    grants.append(Grant.in_place(Path(sys.base_prefix)))  # Its shared library is found by this path.
    if python.is_relative_to(base) and not base.is_relative_to("/usr"):
        python = expose(base, "python") / python.relative_to(base)
    else:
        grants.append(Grant.in_place(python))

    version = sysconfig.get_python_version()
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for made in (packages, folder / "bin", folder / "startup"):
        made.mkdir(parents=True)
    home, standard = python.parent, Path(sysconfig.get_path("stdlib")).resolve()
    if folder == seen_at and any(path.is_relative_to(standard) for path in hidden):
        home = _mirror_standard_library(standard, python, folder / "base")
    (folder / "pyvenv.cfg").write_text(f"home = {home}\ninclude-system-site-packages = false\n")
    shutil.copyfile(PROGRAMS / "sitecustomize.py", folder / "startup" / "sitecustomize.py")
    for name in ("python", "python3", f"python{version}"):
        (folder / "bin" / name).symlink_to(python)
    for name, module in MODULE_COMMANDS.items():
        run = f"import runpy\nrunpy.run_module({module!r}, run_name='__main__', alter_sys=True)"
        _write_program(folder / "bin" / name, f"#!/usr/bin/env python\n{run}\n")
    scripts = [sysconfig.get_path("scripts"), f"{site.getuserbase()}/bin", os.environ.get("PATH", "")]
    if ruff := shutil.which("ruff", path=os.pathsep.join(scripts)):
        (folder / "bin" / "ruff").symlink_to(expose(Path(ruff).resolve(), "ruff"))

    links: dict[str, str] = {}
    for number, library in enumerate(library_folders()):
        target = expose(library, f"libraries/{number}")
        # A .pth file would lead to the checkouts of editable installs.
        names = (name for name in os.listdir(library) if not name.startswith(NOT_LINKED) and not name.endswith(".pth"))
        links = {name: f"{target}/{name}" for name in names} | links
    for name, link in links.items():
        os.symlink(link, f"{packages}/{name}")
    if "pip" not in links:  # uv makes environments without it, and `setup` commands need it.
        wheels = standard.glob("ensurepip/_bundled/pip-*.whl")
        for wheel in wheels:
            (packages / "pip.pth").write_text(f"{expose(wheel, wheel.name)}\n")
    _compile_libraries()
    return Interpreter(tuple(grants), (seen_at / "bin",))


def add_interpreter(python: Path, folder: Path, seen_at: Path) -> Interpreter:
    """Fill `folder` with a `python` that runs a task's own interpreter, which stays where it is."""
    python = python.absolute()
    question = "import json, sys; print(json.dumps([sys.prefix, sys.base_prefix]))"
    try:
        answer = subprocess.run([python, "-I", "-c", question], capture_output=True, check=True, timeout=60)
        prefixes = [Path(prefix) for prefix in json.loads(answer.stdout)]
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise UserError(f"{python}: the task's `python` is not a working Python interpreter") from error
    folder.mkdir()
    for name in ("python", "python3"):
        _write_program(folder / name, f'#!/bin/sh\nexec {shlex.quote(str(python))} "$@"\n')
    hops = [python]
    while hops[-1].is_symlink():
        hops.append(Path(os.path.normpath(hops[-1].parent / hops[-1].readlink())))
    strays = [hop for hop in hops if not any(hop.is_relative_to(prefix) for prefix in prefixes)]
    own_commands = [] if prefixes[0].is_relative_to("/usr") else [prefixes[0] / "bin"]
    return Interpreter(tuple(map(Grant.in_place, (*prefixes, *strays))), (seen_at, *own_commands))


def _mirror_standard_library(standard: Path, python: Path, folder: Path) -> Path:
    """Installed without a virtual environment, we lie inside the standard library, which then cannot be listed."""
    mirror = folder / sys.platlibdir / standard.name
    mirror.mkdir(parents=True)
    for module in standard.iterdir():
        (mirror / module.name).symlink_to(module)
    (folder / "bin").mkdir()
    (folder / "bin" / python.name).symlink_to(python)
    return folder / "bin"


def _compile_libraries() -> None:
    """Commands cannot write bytecode and uv installs none, so each would compile its imports anew."""
    bare = []
    for module in OFTEN_IMPORTED:
        spec = importlib.util.find_spec(module.partition(".")[0])
        if spec and spec.origin and not os.path.exists(spec.cached or "") and os.access(spec.origin, os.W_OK):
            bare.append(module)
    if bare:
        subprocess.run([sys.executable, "-I", "-c", f"import {', '.join(bare)}"], capture_output=True)


def _write_program(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)
