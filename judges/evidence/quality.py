"""Measuring the Python that an episode changed, with ruff, radon and coverage.py, in the sandbox."""

import contextlib
import json
import shlex
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from judges.blocking import wait_for
from judges.evidence.integrity import MALFORMED
from judges.evidence.manifest import Tallied
from judges.evidence.score import Share
from judges.experiment.frozen import FrozenTask
from judges.experiment.grants import require_trust
from judges.ledger.bodies import ContractBody
from judges.ledger.records import Observation
from judges.ledger.storage import Ledger
from judges.sandbox import Limits, WorkingCopy, choose_sandbox
from judges.snapshots import Snapshot, load_snapshot, work_changes

LINES_PER_FINDING = 10
MOST_COMPLEX = 10
TESTS_RAN = (0, 1, 5)
"""pytest's exit statuses for passed, failed, and no tests."""
# Isolated, so that the work's own settings, comments and modules cannot change how it is measured.
RUFF = "python -I -m ruff check --isolated --no-cache --ignore-noqa --select E4,E7,E9,F,B --output-format json"
RADON = "cd / && python -I -m radon cc --json"
COVERAGE = "python -P -m coverage {} --rcfile=/dev/null --data-file=.coverage.judges"


class Inspector:
    """Runs the recorded work, in the environment that the run names."""

    def __init__(self, ledger: Ledger, *, trust: bool) -> None:
        tasks = map(FrozenTask.from_record, ledger.records(ContractBody))
        require_trust(ledger.path.parent if ledger.path else "run", tasks=tasks, trusted=trust)
        self.ledger = ledger
        self.sandbox = choose_sandbox(hide=[ledger.path.parent] if ledger.path else [], limits=Limits(output=2**24))
        self._measure = lru_cache(maxsize=256)(lambda *work: wait_for(self._inspect(*work)))

    def measure(self, tallied: Tallied) -> dict[str, Share]:
        """A measure that could not be taken is left out."""
        if not isinstance(tallied.checkpoint, Observation):
            return {}
        return self._measure(tallied.episode.task.id, tallied.checkpoint.data.snapshot)

    async def _inspect(self, task: str, snapshot: str) -> dict[str, Share]:
        contract = FrozenTask.from_record(self.ledger.record(task, ContractBody)).contract
        assert contract is not None
        start, work = (load_snapshot(digest, self.ledger) for digest in (contract.workspace, snapshot))
        changed = (path for path in work_changes(start, work, self.ledger) if path.endswith(".py"))
        paths = [path for path in changed if path in work.entries and work.entries[path].kind == "file"]
        shares: dict[str, Share] = {}
        if not paths:
            return shares
        async with self.sandbox.working_copy(work, self.ledger) as copy:
            with contextlib.suppress(*MALFORMED):
                shares["lint"] = await self._lint(copy, work, paths)
            with contextlib.suppress(*MALFORMED):
                shares["complexity"] = await _complexity(copy, paths)
        async with self.sandbox.working_copy(work, self.ledger, contract.environment) as copy:
            with contextlib.suppress(*MALFORMED):
                shares["test coverage"] = await _test_coverage(copy, paths)
        return shares

    async def _lint(self, copy: WorkingCopy, work: Snapshot, paths: list[str]) -> Share:
        findings = await _json(copy, RUFF, paths)
        lines = sum(len(self.ledger.get(work.entries[path].content).splitlines()) for path in paths)
        return Share(max(lines - LINES_PER_FINDING * len(findings), 0), lines)


async def _json(copy: WorkingCopy, command: str, paths: list[str]) -> Any:
    files = " ".join(f'"$WORKSPACE"/{shlex.quote(path)}' for path in paths)
    return json.loads((await copy.run(f"{command} {files} 2>/dev/null")).output)


async def _complexity(copy: WorkingCopy, paths: list[str]) -> Share:
    blocks = [block for file in (await _json(copy, RADON, paths)).values() for block in file]
    functions = [block for block in blocks if block["type"] != "class"]
    return Share(sum(block["complexity"] <= MOST_COMPLEX for block in functions), len(functions))


async def _test_coverage(copy: WorkingCopy, paths: list[str]) -> Share:
    sources = [path for path in paths if not _is_test(PurePosixPath(path))]
    if not sources or (await copy.run(COVERAGE.format("run") + " -m pytest -q")).exit_code not in TESTS_RAN:
        return Share()
    totals = (await _json(copy, COVERAGE.format("json") + " -q -o -", sources))["totals"]
    return Share(totals["covered_lines"], totals["num_statements"])


def _is_test(path: PurePosixPath) -> bool:
    return path.name.startswith("test_") or path.name.endswith(("_test.py", "conftest.py")) or "tests" in path.parts
