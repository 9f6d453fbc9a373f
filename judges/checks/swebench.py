"""The `swebench` evaluator: an instance's named tests, read from their log by SWE-bench's own parsers."""

import asyncio
import shlex
import tempfile
from collections.abc import Hashable, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

from pydantic import model_validator

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.work import Work
from judges.errors import UserError
from judges.sandbox import Process
from judges.snapshots import apply_patch, changed_paths
from judges.tasks.files import Text, Texts
from judges.tasks.layers import put_back

NEEDS_EXTRA = "SWE-bench's log parsers are not installed; install agent-judges[swebench]"


def swebench_module(name: str) -> Any:
    """A module of the `swebench` package, which takes seconds to load."""
    try:
        return import_module(f"swebench.{name}")
    except ImportError as error:
        raise UserError(f"{NEEDS_EXTRA} ({error})") from None


class SweBenchCheck(Evaluator):
    """Grades as SWE-bench does, so that a run gets the label that SWE-bench gives it."""

    version = "1"

    script: Text
    """A bash script in hidden/ that runs the tests between SWE-bench's markers."""
    test_patch: Text | None = None
    """A patch in hidden/, unless the script applies its own. It replaces the work's edits to the files it names."""
    log_parser: Text
    instance_id: str = ""
    release: str = ""
    """The row's `version`. Some parsers read this and the id."""
    fail_to_pass: Texts = ()
    pass_to_pass: Texts = ()

    @model_validator(mode="after")
    def _can_decide(self) -> Self:
        if not (self.fail_to_pass or self.pass_to_pass):
            raise ValueError("name some tests in fail_to_pass or pass_to_pass")
        if find_spec("swebench") is None:
            raise ValueError(NEEDS_EXTRA)
        return self

    def hidden_files(self) -> Sequence[str]:
        return [self.script, *filter(None, [self.test_patch])]

    def batch(self) -> Hashable:
        return ("swebench", self.script, self.test_patch, self.log_parser, self.instance_id, self.release, self.timeout)

    async def evaluate(self, work: Work) -> Finding:
        return (await self.evaluate_batch([self], work))[0]

    @classmethod
    async def evaluate_batch(cls, checks: Sequence[Self], work: Work) -> list[Finding]:
        first = checks[0]
        command = f'bash "$HIDDEN"/{shlex.quote(first.script)} > "$LOGS/log" 2>&1'
        async with work.copy(writable=["LOGS"]) as copy:
            process = await copy.run(command, timeout=first.timeout)
            await copy.end_processes()
            log = (await copy.collect("LOGS", "log") or b"").decode(errors="replace")
        process = replace(process, output=process.output + log[-DETAIL_CHARACTERS:])
        if process.timed_out:
            return [overrun(first.timeout, process)] * len(checks)
        statuses = await asyncio.to_thread(first._statuses, log)
        return [check._decide(statuses, process) for check in checks]

    def prepare(self, work: Work) -> Work:
        work = super().prepare(work)
        if self.test_patch is None:
            return work
        tested = apply_patch(work.start, work.store.get(work.hidden.entries[self.test_patch].content), work.store)
        either = {**work.start.entries, **tested.entries}
        files = [path for path in changed_paths(work.start, tested) if either[path].kind != "dir"]
        return replace(work, snapshot=put_back(work.snapshot, tested, files, work.store))

    def _statuses(self, log: str) -> dict[str, str]:
        """Each test's status. There are none if the log's results contradict the runner's exit status."""
        spec = swebench_module("types").TestSpec(self.instance_id, "", [], "", self.release, [], [], self.log_parser)
        with tempfile.NamedTemporaryFile("w", errors="replace") as file:
            file.write(log)
            file.flush()
            statuses: dict[str, str] = swebench_module("harness.grading").get_logs_eval(spec, file.name)[0]
        return statuses

    def _decide(self, statuses: dict[str, str], process: Process) -> Finding:
        if not statuses:
            return Finding("not_done", f"the log holds no usable test results\n{process.output}", (process,))
        grading = swebench_module("harness.grading")
        unmet = [name for name in self.fail_to_pass if not grading.test_passed(name, statuses)]
        unmet += [name for name in self.pass_to_pass if not grading.test_maintained(name, statuses)]
        if not unmet:
            return Finding("done", "every named test passed", (process,))
        lines = [f"{name}: {statuses.get(name, 'not seen').lower()}" for name in unmet]
        return Finding("not_done", "\n".join(lines)[:DETAIL_CHARACTERS], (process,))
