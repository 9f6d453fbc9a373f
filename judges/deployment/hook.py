"""A measured judge as a Stop hook for Claude Code and Codex. Whatever goes wrong, the agent may stop."""

import json
import os
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from judges.deployment.function import Deployed
from judges.deployment.working_tree import repository_of
from judges.digests import digest
from judges.errors import UserError
from judges.judge import Judge, Verdict, with_members
from judges.logs import read_transcript
from judges.messages import AssistantMessage, Transcript, UserMessage, closing_message
from judges.sandbox import Environment
from judges.strategies import Claim, SelfEval
from judges.strategies.combinators import Combinator
from judges.strategies.evidence import shorten
from judges.tasks.files import read_text

LONGEST_OUTPUT = 9_500
"""Claude Code cuts a hook's strings at 10,000 characters."""
START_UP_SECONDS = 30
NO_SUCH_TOOL = "If you have no `update_goal` tool or no open goal, give your conclusion in your reply instead."
Output = dict[str, str]


@dataclass(frozen=True)
class Hook:
    deployed: Deployed
    goal: Path | None = None
    rubric: Path | None = None
    visible_check: str | None = None
    base: str = "HEAD"
    deadline: float = 300
    budget: int | None = None
    environment: Environment | None = None

    def respond(self, event: dict[str, Any]) -> Output:
        tries = _Tries(event)
        output = self._decide(event, tries.count)
        # Counted before the agent hears of it, so that a count that cannot be kept blocks nothing.
        tries.save(tries.count + 1 if "decision" in output else 0)
        return output

    def _decide(self, event: dict[str, Any], tries: int) -> Output:
        deployed, budget = self.deployed, self.budget or self.deployed.budget
        folder = Path(event.get("cwd") or ".")
        folder = repository_of(folder) or folder
        transcript = self._transcript(event)
        goal = read_text(folder / self.goal) if self.goal else _latest_request(transcript)
        rubric = read_text(folder / self.rubric) if self.rubric else None
        if audit := next((each for each in with_members(deployed.judge) if isinstance(each, SelfEval)), None):
            if not tries:
                return _block(self._audit_request(audit, goal, rubric))
            if audit is deployed.judge:
                return {}
            deployed = replace(deployed, judge=_after_audit(deployed.judge))
        tasks = event.get("background_tasks") or ()
        running = [
            each.get("command") or each.get("description", "") for each in tasks if each.get("status") == "running"
        ]
        verdict = deployed(
            goal,
            transcript=transcript,
            workspace=folder,
            rubric=rubric,
            visible_check=self.visible_check,
            base=self.base,
            environment=self.environment,
            background=running,
            deadline=self.deadline,
        )
        if verdict.value == "reject" and not verdict.stop and tries + 1 < budget:
            return _block(deployed.agent.prompt("agent_feedback", feedback=verdict.feedback, revisions_left=None))
        return _let_stop(deployed.name, verdict, budget)

    def _transcript(self, event: dict[str, Any]) -> Transcript:
        if self.goal and "transcript" not in self.deployed.judge.sees:
            return ()
        if not event.get("transcript_path"):
            raise UserError("the event names no transcript")
        transcript = read_transcript(Path(event["transcript_path"]).expanduser())
        last = event.get("last_assistant_message") or ""
        lags = last.strip() and last.strip() != closing_message(transcript).strip()
        return (*transcript, AssistantMessage(last)) if lags else transcript

    def _audit_request(self, audit: SelfEval, goal: str, rubric: str | None) -> str:
        brief = self.deployed.briefs(goal, rubric, self.visible_check)[self.deployed.agent.rubric]
        counts = {"used": "unknown", "budget": None, "remaining": None, "turn": 2}
        goal = shorten(brief.render(), LONGEST_OUTPUT // 2)
        request = audit.prompt("self_eval_audit", goal=goal, transcript="", tools=audit.tools, may_mend=True, **counts)
        return f"{request}\n\n{NO_SUCH_TOOL}"


def _after_audit(judge: Judge) -> Judge:
    """Once the agent has audited itself, its claim is the self-evaluation's verdict."""
    if isinstance(judge, Combinator):
        members = {name: _after_audit(member) for name, member in judge.members.items()}
        return judge.model_copy(update={"members": members})
    return Claim() if isinstance(judge, SelfEval) else judge


def _latest_request(transcript: Transcript) -> str:
    for message in reversed(transcript):
        if isinstance(message, UserMessage) and message.text.strip():
            return message.text
    raise UserError("the transcript holds no request; give --goal FILE")


def _block(reason: str) -> Output:
    return {"decision": "block", "reason": shorten(reason, LONGEST_OUTPUT)}


def _let_stop(name: str, verdict: Verdict, budget: int) -> Output:
    if verdict.value == "accept":
        return {}
    if verdict.value == "error":
        return failure(verdict.reason)
    rejected = (
        "does not accept the work, and sees no way on"
        if verdict.stop
        else f"rejects the work at try {budget} of {budget}"
    )
    return _tell(f"{name} {'did not judge' if verdict.value == 'abstain' else rejected}: {verdict.reason}")


def failure(cause: str) -> Output:
    return _tell(f"the judge failed, so this work is NOT judged: {cause}")


def _tell(message: str) -> Output:
    return {"systemMessage": shorten(f"judges: {message}", LONGEST_OUTPUT)}


class _Tries:
    """How often this hook has sent the agent back since the user last spoke. Codex sets no cap of its own."""

    def __init__(self, event: dict[str, Any]) -> None:
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        self.path = state / "agent-judges" / digest([event.get("session_id"), sys.argv[1:]])[:32]
        is_new = event.get("stop_hook_active") is False or not self.path.exists()
        self.count = 0 if is_new else int(self.path.read_text())

    def save(self, count: int) -> None:
        if count:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(str(count))
        else:
            self.path.unlink(missing_ok=True)


def read_event(data: bytes) -> dict[str, Any]:
    event = json.loads(data)
    if not isinstance(event, dict):
        raise UserError("the event is not a JSON object")
    return event


def settings(arguments: list[str], deadline: float) -> dict[str, Any]:
    """What to paste. Exit status 2 would block the agent, so a command that cannot start exits 1."""
    command = f"{shlex.join([sys.executable, '-P', '-m', 'judges.cli', 'hook', *arguments])} || exit 1"
    hook = {"type": "command", "command": command, "timeout": round(deadline) + START_UP_SECONDS}
    return {"hooks": {"Stop": [{"hooks": [hook]}]}}
