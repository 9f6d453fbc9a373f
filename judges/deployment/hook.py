"""A measured judge as a Stop hook for Claude Code and Codex. Whatever goes wrong, the agent may stop."""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from judges.deployment import state
from judges.deployment.auditing import after_audit, audit_request, self_evaluation_in
from judges.deployment.deployed import Deployed
from judges.deployment.stopping import user_said_stop
from judges.deployment.working_tree import repository_of
from judges.digests import digest
from judges.errors import UserError
from judges.judge import Verdict
from judges.logs import read_session
from judges.logs.conversations import NO_REQUEST, notice
from judges.logs.sessions import LiveSession
from judges.messages import Transcript
from judges.sandbox import Environment
from judges.strategies.fitting import shorten
from judges.tasks.files import read_text

LONGEST_OUTPUT = 9_500
"""Claude Code cuts a hook's strings at 10,000 characters."""
LONGEST_RECORD = 2_000
START_UP_SECONDS = 30
HELPER_TASKS = ("subagent", "workflow")
"""Background tasks that are part of the work. The agent is woken when they end, and stops again."""


class BackgroundTask(msgspec.Struct):
    type: str | None = None
    status: str | None = None
    description: str | None = None
    command: str | None = None


class StopEvent(msgspec.Struct):
    """What either program tells a Stop hook."""

    session_id: str | None = None
    transcript_path: str | None = None
    cwd: str | None = None
    stop_hook_active: bool | None = None
    last_assistant_message: str | None = None
    background_tasks: list[BackgroundTask] | None = None

    @property
    def running(self) -> list[BackgroundTask]:
        return [task for task in self.background_tasks or () if task.status == "running"]


@dataclass(frozen=True)
class HookAction:
    """What to do at one stop."""

    result: state.Result
    text: str
    """For the agent if it is sent back, and otherwise for the user."""
    verdict: Verdict | None = None

    @property
    def output(self) -> dict[str, str]:
        if self.result == "accepted":
            return {}
        if self.result == "sent_back":
            return {"decision": "block", "reason": shorten(self.text, LONGEST_OUTPUT)}
        return {"systemMessage": shorten(f"judges: {self.text}", LONGEST_OUTPUT)}


@dataclass(frozen=True)
class Hook:
    """A deployed judge, and where a project keeps what it needs."""

    deployed: Deployed
    goal: Path | None = None
    rubric: Path | None = None
    visible_check: str | None = None
    base: str = "HEAD"
    deadline: float = 300
    environment: Environment | None = None

    def decide(self, event: StopEvent) -> HookAction:
        session = self._session(event)
        key = digest([event.session_id, sys.argv[1:]])[:32]
        blocks = _blocks_so_far(state.Blocks.load(key), event, session)
        decision = self._decide(event, session, blocks.count)
        # Counted before the agent hears of it, so that a count that cannot be kept blocks nothing.
        blocks.count += decision.result == "sent_back"
        blocks.save(key)
        return decision

    def _session(self, event: StopEvent) -> LiveSession | None:
        is_needed = not self.goal or "transcript" in self.deployed.judge.sees
        try:
            if not event.transcript_path:
                raise UserError("the event names no transcript")
            return read_session(Path(event.transcript_path).expanduser(), event.last_assistant_message or "")
        except UserError:
            if is_needed:
                raise
            return None

    def _decide(self, event: StopEvent, session: LiveSession | None, blocks: int) -> HookAction:
        deployed, may_block = self.deployed, blocks + 1 < self.deployed.budget
        # Without a goal file, "commit this and stop" is itself the request, and can be judged.
        if session and (self.goal or not session.used_tools) and user_said_stop(session):
            return HookAction("not_judged", f"{deployed.name} did not judge: you stopped the work")
        if helpers := [task.description or "a helper" for task in event.running if task.type in HELPER_TASKS]:
            return HookAction("not_judged", f"{deployed.name} will judge after {'; '.join(helpers)}")
        folder = Path(event.cwd or ".")
        folder = repository_of(folder) or folder
        goal, transcript = self._work(folder, session)
        rubric = read_text(folder / self.rubric) if self.rubric else None
        if audit := self_evaluation_in(deployed.judge):
            if not blocks and not may_block:
                return HookAction("not_judged", f"{deployed.name} did not judge: an audit needs a budget of 2 or more")
            if not blocks:
                brief = deployed.briefs(goal, rubric, self.visible_check)[deployed.agent.rubric]
                sources = [str(each) for each in (self.goal or "the user's request", self.rubric) if each]
                return HookAction("sent_back", audit_request(audit, brief, LONGEST_OUTPUT, sources))
            deployed = replace(deployed, judge=after_audit(deployed.judge))
        verdict = deployed(
            goal,
            transcript=_with_running(transcript, event.running),
            workspace=folder,
            rubric=rubric,
            visible_check=self.visible_check,
            base=self.base,
            environment=self.environment,
            deadline=self.deadline,
        )
        return self._after(verdict, may_block)

    def _work(self, folder: Path, session: LiveSession | None) -> tuple[str, Transcript]:
        """A goal in a file is the whole session's. Otherwise the work is the request, as an import would have it."""
        if self.goal:
            return read_text(folder / self.goal), session.transcript if session else ()
        if session is None or session.latest.goal == NO_REQUEST:
            raise UserError("the transcript holds no request; give --goal FILE")
        return session.latest.goal, session.latest.transcript

    def _after(self, verdict: Verdict, may_block: bool) -> HookAction:
        name, budget = self.deployed.name, self.deployed.budget
        if verdict.value == "accept":
            return HookAction("accepted", verdict.reason, verdict)
        if verdict.value == "error":
            return replace(_failure(verdict.reason), verdict=verdict)
        if verdict.value == "abstain":
            return HookAction("not_judged", f"{name} did not judge: {verdict.reason}", verdict)
        if verdict.stop:
            return HookAction(
                "given_up", f"{name} does not accept the work, and sees no way on: {verdict.reason}", verdict
            )
        if not may_block:
            text = f"{name} rejects the work at try {budget} of {budget}: {verdict.reason}"
            return HookAction("budget_spent", text, verdict)
        feedback = self.deployed.agent.prompt("agent_feedback", feedback=verdict.feedback, revisions_left=None)
        return HookAction("sent_back", feedback, verdict)


def _blocks_so_far(saved: state.Blocks, event: StopEvent, session: LiveSession | None) -> state.Blocks:
    """The count starts again only when the user speaks.

    `stop_hook_active` is false after a background task's notice too, so it is believed alone only where the log shows
    nothing new. While it is true the count never starts again, so no misread line can keep an agent going for ever.
    """
    prompts = digest(session.prompts) if session else None
    size = Path(event.transcript_path or "").expanduser().stat().st_size if session else 0
    if prompts == saved.prompts:
        has_spoken = event.stop_hook_active is False and size == saved.log_size
    else:
        has_spoken = not event.stop_hook_active
    return state.Blocks(0 if has_spoken else saved.count, prompts, size)


def _with_running(transcript: Transcript, running: list[BackgroundTask]) -> Transcript:
    """A server may run for good, so the judge is told of commands and does not wait for them."""
    commands = "\n".join(task.command or task.description or "" for task in running)
    return (*transcript, notice("background", f"Still running:\n{commands}")) if running else transcript


def _failure(cause: str) -> HookAction:
    return HookAction("failed", f"the judge failed, so this work is NOT judged: {cause}")


def respond(data: bytes, prepare: Callable[[], Hook], name: str) -> dict[str, str]:
    """The answer to an event. Headless programs show the user no hook's message, so every outcome is recorded too."""
    event = StopEvent()
    try:
        event = msgspec.convert(json.loads(data), StopEvent)
        hook = prepare()
        name, decision = hook.deployed.name, hook.decide(event)
    except Exception as error:
        decision = _failure(str(error) or type(error).__name__)
    verdict = decision.verdict
    reason = shorten(verdict.reason if verdict else decision.text, LONGEST_RECORD)
    stop = state.StopRecord(state.now(), decision.result, name, reason, folder=event.cwd, session=event.session_id)
    if verdict:
        stop.verdict, stop.confidence = verdict.value, verdict.confidence
    try:
        state.record(stop)
    except OSError as error:
        return {"systemMessage": f"judges: the outcome, {decision.result}, was not recorded: {error}"} | decision.output
    return decision.output


def settings(arguments: list[str], deadline: float) -> dict[str, Any]:
    """What to paste. Exit status 2 would block the agent, so a command that cannot start exits 1."""
    command = f"{shlex.join([sys.executable, '-P', '-m', 'judges.cli', 'hook', *arguments])} || exit 1"
    hook = {"type": "command", "command": command, "timeout": round(deadline) + START_UP_SECONDS}
    return {"hooks": {"Stop": [{"hooks": [hook]}]}}
