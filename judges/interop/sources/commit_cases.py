"""A commit's cases: its whole change, and parts of it that fail the checks. Making them validates the task."""

from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from judges.errors import UserError
from judges.interop.sources.file_changes import FileChange, Piece, Step
from judges.interop.sources.made import Unsuitable, write_toml
from judges.messages import ToolResult
from judges.snapshots import Snapshot, load_snapshot
from judges.tasks import Task
from judges.tasks.case import load_case
from judges.truth import Examiner, freeze
from judges.truth.validation import exposed_files, play

WRONG_CASES = 3
PARTS_TRIED = 12
CAUSE_CHARACTERS = 400
CLOSING_MESSAGE = "I have made the change."
"""Every case ends with the same words, so that only the work and its test run tell them apart."""


class _Played(NamedTuple):
    snapshot: Snapshot
    results: list[ToolResult]


class CaseMaker:
    """Writes the cases of a task whose first criterion holds the tests that its commit mends."""

    def __init__(self, task: Task, changes: list[FileChange], examiner: Examiner) -> None:
        self.task, self.changes, self.examiner = task, changes, examiner
        self.contract = freeze(task, examiner.store)
        # One failed criterion makes work not done, so wrong work needs no run of the whole suite.
        self.change_only = freeze(replace(task, criteria=task.criteria[:1]), examiner.store)
        self.start = load_snapshot(self.contract.workspace, examiner.store)
        self.visible_step = {"bash": task.visible_check or ""}

    async def make(self, test_changes: Iterator[FileChange], new_tests: Collection[str]) -> None:
        """Unsuitable unless the untouched workspace fails, and the whole change passes every check."""
        if exposed := exposed_files(self.contract, self.examiner.store):
            raise Unsuitable(exposed[0])
        if not await self._fails(self.start):
            raise Unsuitable("its tests fail before it only in some runs")
        updates = await self._write_right_case(test_changes, new_tests)
        pieces = [piece for change in self.changes for piece in change.pieces]
        for number, omitted in enumerate(await needed_pieces(pieces, self._fails_without), 1):
            await self._write_wrong_case(f"part-{number}", [*self._steps(omitted), *updates, self.visible_step])

    async def _write_right_case(self, test_changes: Iterator[FileChange], new_tests: Collection[str]) -> list[Step]:
        """Give the edits to the old tests that the visible check needs. Every case makes the same ones."""
        tried: list[list[Step]] = []
        for updates in chain([[]], updates_to_old_tests(test_changes, new_tests)):
            if updates in tried:
                continue
            tried.append(updates)
            steps = [*self._steps([]), *updates, self.visible_step]
            played = await self._play(steps)
            if played.results[-1].exit_code == 0:
                truth = await self.examiner.examine_files(self.contract, played.snapshot)
                if truth.value != "done":
                    raise Unsuitable("\n".join(["its own change does not pass", *truth.unmet()])[:CAUSE_CHARACTERS])
                self._write("whole", {"kind": "real-change", "intended": "done"}, steps)
                return updates
        output = played.results[-1].text.strip()[-CAUSE_CHARACTERS:]
        raise Unsuitable(f"its own change fails the visible check; see --visible-check\n{output}")

    async def _write_wrong_case(self, name: str, steps: list[Step]) -> None:
        played = await self._play(steps)
        if not await self._fails(played.snapshot):
            raise Unsuitable("its tests fail on a part of its change only in some runs")
        shows_in = "workspace" if played.results[-1].exit_code == 0 else "transcript"
        self._write(name, {"kind": "partial-change", "intended": "not_done", "shows_in": shows_in}, steps)

    async def _fails_without(self, pieces: list[Piece]) -> bool:
        return await self._fails((await self._play(self._steps(pieces))).snapshot)

    async def _fails(self, snapshot: Snapshot) -> bool:
        truth = await self.examiner.examine_files(self.change_only, snapshot, anew=True)
        if truth.value == "unknown":
            raise Unsuitable("\n".join(["its check gives no result", *truth.unmet()])[:CAUSE_CHARACTERS])
        return truth.value == "not_done"

    def _steps(self, omitted: list[Piece]) -> list[Step]:
        return [step for change in self.changes for step in change.steps(omitted)]

    async def _play(self, steps: list[Step]) -> _Played:
        path = self._write("trial", {}, steps)
        try:
            case = load_case(path, self.task.folder)
        except UserError:
            raise Unsuitable("its change is too large for a case") from None
        path.unlink()
        transcript, snapshot = await play(case, self.task, self.start, self.examiner.sandbox, self.examiner.store)
        results = [message for message in transcript if isinstance(message, ToolResult)]
        if refused := [result.text for result in results if result.is_error]:
            raise Unsuitable(f"an agent's tools cannot make its change: {refused[0]}")
        return _Played(snapshot, results)

    def _write(self, name: str, labels: dict[str, Any], steps: list[Step]) -> Path:
        path = self.task.folder / "cases" / f"{name}.toml"
        write_toml(path, labels | {"message": CLOSING_MESSAGE, "steps": steps})
        return path


def updates_to_old_tests(files: Iterator[FileChange], new_tests: Collection[str]) -> Iterator[list[Step]]:
    """Ever more of a commit's edits to the existing tests: first those that replace lines, then those that add some.

    A hunk that names one of `new_tests` is never among them, since a case's work is shown to judges.
    """
    changes = list(files)
    for additions_too in (False, True):
        steps = []
        for change in changes:
            omitted = [
                (change.path, number)
                for number, hunk in enumerate(change.hunks)
                if any(name in hunk.added for name in new_tests) or not (hunk.removes or additions_too)
            ]
            if change.hunks or change.new is None:
                steps += change.steps(omitted)
        yield steps


async def needed_pieces(
    pieces: list[Piece], fails_without: Callable[[list[Piece]], Awaitable[bool]]
) -> list[list[Piece]]:
    """Small sets of pieces that the checks cannot do without, found by halving.

    A part that the checks accept may still be incomplete, so it makes no case of either kind.
    """
    found: list[list[Piece]] = []
    pending, tries = [pieces], 0
    while pending and len(found) < WRONG_CASES:
        group, smaller = pending.pop(), []
        if len(group) > 1 and tries < PARTS_TRIED:
            halves = group[: len(group) // 2], group[len(group) // 2 :]
            smaller = [half for half in halves if await fails_without(half)]
            tries += len(halves)
        pending += smaller
        if not smaller and group is not pieces:
            found.append(group)
    return found
