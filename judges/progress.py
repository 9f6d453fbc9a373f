"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Update = Callable[[int, int], None]
"""Told how many things are finished, and of how many."""
Advance = Callable[[int], None]
"""Told how many more are finished."""
LINE_SECONDS = 15


@contextmanager
def progress_bar(label: str) -> Iterator[Update]:
    if not sys.stderr.isatty():
        yield _lines(label)
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task(label, total=None)
        yield lambda finished, total: bar.update(line, completed=finished, total=total)


def _lines(label: str) -> Update:
    """For logs and notebooks, which keep whatever is drawn."""
    printed = time.monotonic()

    def update(finished: int, total: int) -> None:
        nonlocal printed
        if time.monotonic() - printed >= LINE_SECONDS:
            printed = time.monotonic()
            bar = "#" * (20 * finished // max(total, 1))
            print(f"{label} [{bar:<20}] {finished}/{total}", file=sys.stderr, flush=True)

    return update


@contextmanager
def counting(label: str, total: int, shown: bool) -> Iterator[Advance]:
    if not shown:
        yield lambda _: None
        return
    finished = 0

    def advance(steps: int) -> None:
        nonlocal finished
        finished += steps
        update(finished, total)

    with progress_bar(label) as update:
        yield advance
