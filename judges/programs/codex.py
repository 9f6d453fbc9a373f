"""Codex: a turn through `codex exec`, and a turn towards a goal through its app server."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from judges.errors import UserError
from judges.logs import codex as log_format
from judges.logs.events import Ending
from judges.logs.sessions import messages_of
from judges.messages import Transcript, closing_message
from judges.models import Request
from judges.models.protocols import responses as responses_api
from judges.programs.base import (
    Ended,
    Files,
    GoalReport,
    Installation,
    Invocation,
    Json,
    Pipe,
    Program,
    Stage,
    TurnResult,
    after_prompt,
    as_json_lines,
    json_lines,
    native_behind,
)

ID_LENGTH = 36
PLANTED_THREAD = "5e551011-0000-7000-8000-000000000000"
PLANTED_LOG = f"codex/sessions/2000/01/01/rollout-2000-01-01T00-00-00-{PLANTED_THREAD}.jsonl"


class Codex(Program):
    """OpenAI's `codex`."""

    executable = "codex"
    providers = ("openai",)
    session_files = ("codex/sessions/**/*.jsonl",)

    def installation(self) -> Installation:
        native = native_behind(self.find(), "codex-linux-*/vendor/*/bin/codex")
        if (native.parent.parent / "codex-package.json").exists():  # Its helper programs are in that folder.
            return Installation({"PROGRAM": native.parent.parent}, (f"$PROGRAM/{native.parent.name}/{native.name}",))
        return Installation({"PROGRAM": native}, ("$PROGRAM",))

    def invocation(self, stage: Stage) -> Invocation:
        gateway = {"name": "gateway", "base_url": f"{stage.url}/v1", "env_key": "OPENAI_API_KEY"}
        settings = {
            "model": stage.model.name,
            "model_provider": "gateway",
            "approval_policy": "never",
            "sandbox_mode": "danger-full-access",  # It is in our sandbox already.
            "web_search": "live" if stage.provider_tools else "disabled",
            "model_providers": {"gateway": gateway | {"wire_api": "responses"}},
        }
        resume = ("resume", thread) if (thread := _thread(stage.session)) else ()
        arguments = ("app-server",) if stage.as_goal else ("exec", "--skip-git-repo-check", "--json", *resume, "-")
        files = {"codex/config.toml": tomli_w.dumps(settings).encode()}
        return Invocation((*stage.command, *arguments), stage.prompt, {"CODEX_HOME": f"{stage.folder}/codex"}, files)

    def session_from(self, transcript: Transcript, stage: Stage) -> Files:
        when = "2000-01-01T00:00:00.000Z"
        about = {"id": PLANTED_THREAD, "session_id": PLANTED_THREAD, "timestamp": when, "cwd": stage.workspace}
        about |= {"originator": "agent-judges", "cli_version": "0", "source": "exec", "model_provider": "gateway"}
        records: list[Json] = [{"timestamp": when, "type": "session_meta", "payload": about}]
        for item in responses_api.write(Request("", transcript), "", None, {})["input"]:
            if isinstance(item.get("content"), str):
                kind = "input_text" if item["role"] == "user" else "output_text"
                item = item | {"content": [{"type": kind, "text": item["content"]}]}
            records.append({"timestamp": when, "type": "response_item", "payload": item})
        return {PLANTED_LOG: as_json_lines(records)}

    async def converse(self, stage: Stage, invocation: Invocation, pipe: Pipe) -> str:
        if not stage.as_goal:
            return await super().converse(stage, invocation, pipe)
        said = ""
        with suppress(OSError, EOFError):
            said = json.dumps(await _AppServer(pipe).goal_turn(stage))
        pipe.end_calls()  # A goal that is still active starts its next turn at once.
        await super().converse(stage, Invocation(()), pipe)
        return said

    def read(self, stage: Stage, ended: Ended) -> TurnResult:
        name = _main_log(stage.session or ended.session)
        known, records = (json_lines(session.get(name, b"")) for session in (stage.session, ended.session))
        ends = (number for number, each in enumerate(records, 1) if number > len(known) and _ends_a_turn(each))
        records = records[: next(ends, None)]
        new = [*known[:1], *records[len(known) :]]
        events = list(log_format.events(lambda: new, Path(name)))
        messages = after_prompt(messages_of(events))
        if not stage.as_goal:
            endings = [event for event in events if isinstance(event, Ending)]
            return TurnResult(messages, ended.status == 0 and endings[-1:] == [Ending.STOPPED])
        said = json.loads(ended.output or "{}")
        report = GoalReport(said["status"], closing_message(messages)) if "status" in said else None
        return TurnResult(
            messages, said.get("completed", False), report, {**ended.session, name: as_json_lines(records)}
        )


class _AppServer:
    """JSON-RPC, one object a line. The agent's commands cannot write to this stream."""

    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self.status = "active"
        self.turn: Json | None = None
        self.thread = ""

    async def goal_turn(self, stage: Stage) -> Json:
        """Set the goal, and let it have one turn."""
        client = {"name": "agent-judges", "version": "1"}
        await self._ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self._send({"method": "initialized"})
        self.thread = _thread(stage.session)
        await self._ask("thread/resume", threadId=self.thread, cwd=stage.workspace, model=stage.model.name)
        budget = {"tokenBudget": stage.token_budget} if stage.token_budget else {}
        await self._ask("thread/goal/set", threadId=self.thread, objective=stage.prompt, origin="user", **budget)
        await self._until(lambda _: self.turn is not None)
        assert self.turn is not None
        return {"status": self.status, "completed": self.turn.get("status") == "completed"}

    def _send(self, message: Json) -> None:
        self.pipe.writer.write(f"{json.dumps(message)}\n".encode())

    async def _ask(self, method: str, **params: Any) -> None:
        self._send({"id": method, "method": method, "params": params})
        answer = await self._until(lambda message: message.get("id") == method)
        if "error" in answer:
            raise UserError(f"Codex refused {method}: {answer['error'].get('message')}")

    async def _until(self, wanted: Callable[[Json], bool]) -> Json:
        while True:
            message: Json = json.loads(await self.pipe.reader.readuntil())
            about = message.get("params") or {}
            if about.get("threadId") == self.thread:  # Helpers have threads of their own.
                if message["method"] == "thread/goal/updated":
                    self.status = about["goal"]["status"]
                elif message["method"] == "turn/completed":
                    self.turn = about["turn"]
            if wanted(message):
                return message


def _main_log(session: Files) -> str:
    """Names sort by time, and helpers' threads begin later."""
    return min(session, default="")


def _thread(session: Files) -> str:
    return Path(_main_log(session)).stem[-ID_LENGTH:]


def _ends_a_turn(record: Json) -> bool:
    return record.get("type") == "event_msg" and record["payload"].get("type") in ("task_complete", "turn_complete")
