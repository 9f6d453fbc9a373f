"""Finding and ending the processes of one shell, for us and for the warden."""

import os
from collections.abc import Sequence
from contextlib import suppress

import psutil


def descendants(leader: int) -> list[psutil.Process]:
    """The living processes below a session's leader."""
    found = psutil.Process(leader).children(recursive=True)
    if not psutil.LINUX:  # Only Linux lets the leader adopt orphans. Elsewhere their session gives most away.
        for process in psutil.process_iter():
            with suppress(OSError):
                if process.pid != leader and os.getsid(process.pid) == leader and process not in found:
                    found.append(process)
    return [process for process in found if _is_alive(process)]


def supervised(leader: int) -> list[psutil.Process]:
    """What commands have started: all but the leader's own child, which is the supervisor."""
    return [process for process in descendants(leader) if _parent(process) != leader]


def kill_all(processes: Sequence[psutil.Process], spared: Sequence[psutil.Process] = ()) -> bool:
    """Kill all but `spared` and their descendants, and say whether there were any. Repeat it to outrun forks."""
    parents = {process.pid: _parent(process) for process in processes}
    kept = {process.pid for process in processes if process in spared}
    while children := {pid for pid, parent in parents.items() if parent in kept} - kept:
        kept |= children
    victims = [process for process in processes if process.pid not in kept]
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    return bool(victims)


def count_threads(processes: Sequence[psutil.Process]) -> int:
    """How many entries these have in the process table."""
    count = 0
    for process in processes:
        with suppress(psutil.Error):
            count += process.num_threads()
    return count


def command_lines(processes: Sequence[psutil.Process]) -> tuple[str, ...]:
    """What each of these was started with."""
    lines = []
    for process in processes:
        with suppress(psutil.Error):
            lines.append(os.fsencode(" ".join(process.cmdline()) or process.name()).decode(errors="replace"))
    return tuple(lines)


def _parent(process: psutil.Process) -> int | None:
    try:
        return int(process.ppid())
    except psutil.NoSuchProcess:
        return None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False
