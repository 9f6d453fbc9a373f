"""Programs by name, and the version that is installed."""

import pkgutil
import shlex
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from string import Template

from judges.blocking import wait_for
from judges.errors import UserError
from judges.programs.base import Installation, Program
from judges.programs.claude_code import ClaudeCode
from judges.programs.codex import Codex
from judges.programs.command import Command
from judges.programs.mini_swe_agent import MiniSweAgent
from judges.sandbox import choose_sandbox

PROGRAMS: dict[str, type[Program]] = {"claude-code": ClaudeCode, "codex": Codex, "mini-swe-agent": MiniSweAgent}
COMMAND = "command"


def program_name(given: str) -> str:
    """The name as it is recorded, however it was typed."""
    name = given.strip() if ":" in given else "-".join(given.lower().replace("_", " ").split())
    if ":" not in name and name not in (*PROGRAMS, COMMAND):
        raise ValueError(f"{given!r} is none of {', '.join(PROGRAMS)}, {COMMAND}, or module:Class")
    return name


def load_program(name: str, path: Path | None, command: str | None = None) -> Program:
    if name == COMMAND:
        return Command(path, command or "")
    try:
        kind = PROGRAMS.get(name) or pkgutil.resolve_name(name)
    except Exception as error:
        raise UserError(f"agent: cannot load {name}: {type(error).__name__}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, Program)):
        raise UserError(f"agent: {name} is not a subclass of judges.programs.Program")
    return kind(path)


def located(command: tuple[str, ...], locations: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(Template(word).safe_substitute(locations) for word in command)


def version_of(program: Program, installation: Installation) -> str | None:
    """What the program says that it is. Asking also shows that it starts in a sandbox."""
    if program.version_arguments is None:
        return None
    lent = tuple((name, path, path.stat().st_mtime_ns) for name, path in installation.lent.items())
    return _version(program.executable, (*installation.command, *program.version_arguments), lent)


@lru_cache(maxsize=16)
def _version(executable: str, command: tuple[str, ...], lent: tuple[tuple[str, Path, int], ...]) -> str:
    sandbox, locations = choose_sandbox(), {name: str(path) for name, path, _ in lent}

    async def ask(folder: Path) -> str:
        async with sandbox.shell(folder, read_only=[path for _, path, _ in lent]) as shell:
            process = await shell.run(
                f"{shlex.join(located(command, locations))} 2>errors || {{ cat errors; exit 1; }}"
            )
        if process.exit_code or not process.output.strip():
            raise UserError(f"`{executable}` does not start in a sandbox: {process.output.strip()[-500:]}")
        return process.output.strip().splitlines()[0]

    with tempfile.TemporaryDirectory(dir=sandbox.scratch) as folder:
        return wait_for(ask(Path(folder)))
