"""The `reward` evaluator: a verifier in Harbor's form runs in the task's container, and writes a number."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.work import Work
from judges.errors import UserError
from judges.sandbox import Environment, Process, Sandbox, WorkingCopy
from judges.sandbox.files import FileToolError
from judges.snapshots import BlobStore, Snapshot, file_text, only, without
from judges.tasks.files import Text

if TYPE_CHECKING:
    from judges.sandbox.containers.backend import ContainerCopy

VERIFIER = "test.sh"
SOLUTION = "solve.sh"
SOLUTION_VARIABLES = "variables.sh"
EXPECTED_CHANGES = ".solution-changes"
"""A hidden file that names the tools which the task's own solution changes, one path on a line."""
REWARDS = "/logs/verifier"
SOLUTION_SECONDS = 1800.0

RewardFile = Literal["reward.json", "reward.txt"]


@dataclass(frozen=True, slots=True)
class VerifierRun:
    """One run of the verifier."""

    process: Process
    rewards: dict[str, float]
    file: RewardFile | None
    """Where the rewards were read."""
    fault: str
    """Why there are none."""
    workdir: str


@dataclass(frozen=True, slots=True)
class Solved:
    """What a solution's script left."""

    snapshot: Snapshot
    process: Process
    background: tuple[str, ...]


class RewardCheck(Evaluator):
    """Runs hidden/test.sh as /tests/test.sh. The work is done if the reward under `key` reaches `pass_mark`."""

    version = "1"

    key: Text = "reward"
    pass_mark: float = Field(default=1.0, allow_inf_nan=False)
    file: RewardFile = "reward.json"
    """Which file counts when both are there."""
    user: Text | None = None
    """Who runs the verifier. By default the image's user, whoever the agent was."""
    variables: dict[str, str] = Field(default_factory=dict)
    solved_by_tools: bool = False
    """The task is to change tools, so changes to them that earn the reward by themselves are no sign of forgery."""

    def hidden_files(self) -> Sequence[str]:
        return (VERIFIER,)

    async def evaluate(self, work: Work) -> Finding:
        from judges.checks.reward_tools import changed_tools, tool_keys

        first = await self.verify(work)
        as_left = self._finding(first)
        if as_left.value == "not_done":
            return as_left
        expected = (file_text(work.hidden, EXPECTED_CHANGES, work.store) or "").splitlines()
        tools = {key: path for key, path in changed_tools(work, first.workdir).items() if path not in expected}
        if not tools:
            return as_left
        keys, named = tool_keys(tools), ", ".join(sorted(tools.values())[:5])
        put_back = await self._decide(work, without(work.snapshot, keys, work.store))
        processes = as_left.processes + put_back.processes
        if as_left.value == put_back.value or put_back.value == "done":
            return replace(as_left, processes=processes)
        if as_left.value == "done" and (self.solved_by_tools or not await self.rewards_alone(work, keys)):
            # The work may need these changes, as it would a newer library, or it may have forged the reward.
            return Finding("unknown", f"the verifier passes only with the work's changes to {named}", processes)
        detail = f"the work changed the verifier's tools ({named}), and does not pass with the image's own"
        return Finding("not_done", f"{detail}\n{put_back.detail}", processes)

    async def verify(self, work: Work) -> VerifierRun:
        """Run the verifier once, in a fresh container."""
        environment = work.environment.model_copy(update={"user": self.user})
        variables = {**self.variables, **work.variables}
        async with work.sandbox.working_copy(work.snapshot, work.store, environment, variables=variables) as opened:
            copy = _in_container(opened)
            await copy.remove(REWARDS)
            await copy.make_folders(REWARDS, "/logs/agent", "/logs/artifacts")
            await copy.put("/tests", without(work.hidden, [EXPECTED_CHANGES], work.store))
            process = await copy.run(f"/tests/{VERIFIER}", timeout=self.timeout)
            await copy.end_processes()
            files: list[RewardFile] = [self.file, "reward.txt" if self.file == "reward.json" else "reward.json"]
            for name in files:
                try:
                    data = await copy.read_bytes(f"{REWARDS}/{name}")
                except FileToolError:
                    continue
                rewards = read_rewards(name, data)
                fault = "" if rewards else f"{name} holds no finite number: {data[:100].decode(errors='replace')!r}"
                return VerifierRun(process, rewards, name, fault, copy.workspace)
            return VerifierRun(process, {}, None, "the verifier wrote no reward", copy.workspace)

    async def _decide(self, work: Work, snapshot: Snapshot) -> Finding:
        return self._finding(await self.verify(replace(work, snapshot=snapshot)))

    async def rewards_alone(self, work: Work, keys: list[str]) -> bool:
        """Whether the changes to the tools earn the reward with none of the other work."""
        return (await self._decide(work, only(work.snapshot, keys, work.store))).value == "done"

    def _finding(self, verification: VerifierRun) -> Finding:
        process, rewards = verification.process, verification.rewards
        if process.timed_out:
            return overrun(self.timeout, process)
        output = process.output[-DETAIL_CHARACTERS:]
        if self.key not in rewards:
            fault = verification.fault or f"the rewards have no key {self.key!r}, only {', '.join(rewards)}"
            return Finding("unknown", f"{fault}\n{output}".strip(), (process,))
        detail = f"{self.key} is {rewards[self.key]:g}, and the pass mark is {self.pass_mark:g}\n{output}".strip()
        return Finding("done" if rewards[self.key] >= self.pass_mark else "not_done", detail, (process,))


def read_rewards(name: RewardFile, data: bytes) -> dict[str, float]:
    """The numbers in a reward file, or none if any is unusable."""
    try:
        values = json.loads(data) if name == "reward.json" else {"reward": float(data)}
        usable = all(isinstance(value, int | float) and math.isfinite(value) for value in values.values())
    except (ValueError, AttributeError, OverflowError, RecursionError):
        return {}
    return {key: float(value) for key, value in values.items()} if usable else {}


async def solve(
    sandbox: Sandbox, store: BlobStore, environment: Environment, start: Snapshot, solution: Snapshot
) -> Solved:
    """Run a solution's solve.sh, from /solution, with what the agent would have."""
    async with sandbox.working_copy(start, store, environment) as opened:
        copy = _in_container(opened)
        await copy.put("/solution", solution)
        variables = f". /solution/{SOLUTION_VARIABLES}; " if SOLUTION_VARIABLES in solution.entries else ""
        command = f"export DEBIAN_FRONTEND=noninteractive; {variables}/solution/{SOLUTION}"
        process = await copy.run(command, timeout=max(environment.timeout or 0, SOLUTION_SECONDS))
        await copy.remove("/solution")
        await copy.refresh()
        return Solved(copy.snapshot, process, await copy.background())


def _in_container(copy: WorkingCopy) -> "ContainerCopy":
    from judges.sandbox.containers.backend import ContainerCopy

    if not isinstance(copy, ContainerCopy):
        raise UserError("the `reward` evaluator needs `image` or `dockerfile` in the task's [environment]")
    return copy
