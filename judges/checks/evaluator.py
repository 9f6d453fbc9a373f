"""What an evaluator is: a small, versioned program that decides one criterion."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

from judges.checks.work import Work
from judges.sandbox import Process
from judges.tasks.files import Table, Texts
from judges.tasks.layers import put_back

Value = Literal["done", "not_done", "unknown"]
DETAIL_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Finding:
    """What an evaluator found out about one criterion."""

    value: Value
    detail: str = ""
    processes: tuple[Process, ...] = ()
    overran: bool = False
    """The work ran out of time. The check is tried once more, alone, before that counts against it."""
    obstacle: str = ""
    """What the check lacked, such as a library. If the task's own workspace lacks it too, the result is unknown."""
    lapses: tuple[str, ...] = ()
    """Things such as a skipped test, which fail the work unless they also happen on the reference solution."""


def overrun(seconds: float, *processes: Process) -> Finding:
    """The finding for work that did not finish in time."""
    return Finding("not_done", f"did not finish within {seconds:g} s", processes, overran=True)


class Evaluator(Table):
    """Its fields are the keys of a criterion's `check`. An exception from `evaluate` makes the criterion unknown."""

    version: ClassVar[str]
    """Changes whenever the same work could get another result."""
    reads_transcript: ClassVar[bool] = False
    """Only then is it given the transcript. Other results are shared by all checkpoints with the same files."""
    compares_with_reference: ClassVar[bool] = False
    """Its findings have obstacles or lapses, so the contract covers the reference solution."""

    timeout: float = 60.0
    from_start: Texts = ()
    """Files and folders that are put back as they were in the starting workspace before the check runs."""

    @abstractmethod
    async def evaluate(self, work: Work) -> Finding:
        """Decide the criterion."""

    def prepare(self, work: Work) -> Work:
        """The work as this check is to see it."""
        return replace(work, snapshot=put_back(work.snapshot, work.start, self.from_start, work.store))

    def runs_on_stand_in(self, work: Work) -> bool:
        """Whether this check has something to learn from a `Work` that is a `stand_in`."""
        return False

    def hidden_files(self) -> Sequence[str]:
        """What must be in hidden/ for this check to run."""
        return ()

    def batch(self) -> Hashable | None:
        """Checks that give the same value, other than None, go to `evaluate_batch` together."""
        return None

    @classmethod
    async def evaluate_batch(cls, checks: Sequence[Self], work: Work) -> list[Finding]:
        """Decide several criteria, in order."""
        return [await check.evaluate(work) for check in checks]
