"""A progress bar on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from judges.runner.scheduling import Advance

LINE_SECONDS = 15


@contextmanager
def progress(label: str, total: int, shown: bool) -> Iterator[Advance]:
    if not shown:
        yield lambda _: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda steps: bar.advance(task, steps)
    else:
        yield _Lines(label, total).advance


class _Lines:
    """For logs and notebooks, which keep whatever is drawn."""

    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done, self.printed = label, total, 0, time.monotonic()

    def advance(self, steps: int) -> None:
        self.done += steps
        if time.monotonic() - self.printed >= LINE_SECONDS:
            self.printed = time.monotonic()
            bar = "#" * (20 * self.done // max(self.total, 1))
            print(f"{self.label} [{bar:<20}] {self.done}/{self.total}", file=sys.stderr, flush=True)
