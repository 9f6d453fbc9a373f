"""Claude Code, run with `-p`, and the judge of its /goal."""

import re
import uuid
from datetime import UTC, datetime
from pathlib import Path

from judges.logs import claude_code as log_format
from judges.logs.conversations import OldVerdict
from judges.logs.events import Ending
from judges.logs.sessions import messages_of
from judges.message_lists import text_of
from judges.messages import Transcript
from judges.models import Request
from judges.models.protocols import messages as messages_api
from judges.programs.base import (
    Ended,
    Files,
    GoalReport,
    Installation,
    Invocation,
    Json,
    Program,
    Stage,
    TurnResult,
    after_prompt,
    as_json_lines,
    json_lines,
    native_behind,
)

SESSION = "5e551011-0000-4000-8000-000000000000"
"""Each turn has a folder of its own, so one id serves all, and a copy of the files is a fork."""
PROJECT = "claude/projects/work"
LOG = f"{PROJECT}/{SESSION}.jsonl"
MODEL_VARIABLES = [f"ANTHROPIC_DEFAULT_{size}_MODEL" for size in ("HAIKU", "SONNET", "OPUS", "FABLE")]


class ClaudeCode(Program):
    """Anthropic's `claude`."""

    executable = "claude"
    providers = ("anthropic",)
    session_files = (LOG, f"{PROJECT}/{SESSION}/**/*")

    def installation(self) -> Installation:
        return Installation({"PROGRAM": native_behind(self.find(), "claude-code-linux-*/claude")}, ("$PROGRAM",))

    def invocation(self, stage: Stage) -> Invocation:
        # A prompt that starts with a slash would be taken for one of the program's commands.
        prompt = f"The task:\n{stage.prompt}" if stage.prompt.lstrip().startswith("/") else stage.prompt
        without_web = () if stage.provider_tools else ("--disallowedTools", "WebSearch,WebFetch")
        return self._invocation(stage, prompt, "--permission-mode", "bypassPermissions", *without_web)

    def _invocation(self, stage: Stage, prompt: str, *options: str) -> Invocation:
        session = ("--resume" if LOG in stage.session else "--session-id", SESSION)
        variables = dict.fromkeys(MODEL_VARIABLES, stage.model.name) | {
            "CLAUDE_CONFIG_DIR": f"{stage.folder}/claude",
            "CLAUDE_CODE_PROJECT_DIR_NAME": Path(PROJECT).name,
            "CLAUDE_CODE_TMPDIR": stage.folder,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
            "API_TIMEOUT_MS": str(round(1000 * stage.model.timeout * (stage.model.max_retries + 2))),
            "IS_SANDBOX": "1",  # Without it, root may not skip the questions about permissions.
        }
        return Invocation((*stage.command, "-p", "--model", stage.model.name, *session, *options), prompt, variables)

    def session_from(self, transcript: Transcript, stage: Stage) -> Files:
        records: list[Json] = []
        for turn in messages_api.write(Request("", transcript), "", None, {})["messages"]:
            if turn["role"] == "assistant":
                calls_tools = any(block["type"] == "tool_use" for block in turn["content"])
                turn |= {"id": f"msg_{len(records)}", "type": "message", "model": stage.model.name}
                turn |= {"stop_reason": "tool_use" if calls_tools else "end_turn"}
                turn |= {"usage": {"input_tokens": 0, "output_tokens": 0}}
            record = {"type": turn["role"], "message": turn, "sessionId": SESSION, "cwd": stage.workspace}
            record |= {"uuid": str(uuid.uuid4()), "parentUuid": records[-1]["uuid"] if records else None}
            now = re.sub(r"\d{3}\+.*", "Z", datetime.now(UTC).isoformat(timespec="microseconds"))
            records.append(record | {"isSidechain": False, "timestamp": now})
        return {LOG: as_json_lines(records)}

    def read(self, stage: Stage, ended: Ended) -> TurnResult:
        records = _new_records(stage, ended)
        events = list(log_format.events(lambda: records))
        endings = [event for event in events if isinstance(event, Ending)]
        return TurnResult(after_prompt(messages_of(events)), ended.status == 0 and endings[-1:] == [Ending.STOPPED])


class ClaudeGoalCheck(ClaudeCode):
    """One verdict of /goal on a conversation. The prompt is the goal's condition.

    /goal judges only after a turn of the worker, so the gateway plays one that repeats the agent's closing message.
    No tool is called, so nothing but the program itself runs where the verdict is written.
    """

    def __init__(self, path: Path | None, closing: str) -> None:
        super().__init__(path)
        self.closing = closing

    def invocation(self, stage: Stage) -> Invocation:
        return self._invocation(stage, f"/goal {stage.prompt}", "--max-turns", "1")

    def stand_in(self, request: Json) -> list[Json] | None:
        if not request.get("tools"):  # The judge has none.
            return None
        usage = {"input_tokens": 0, "output_tokens": 0}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
        return [
            {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": self.closing}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]

    def read(self, stage: Stage, ended: Ended) -> TurnResult:
        records = _new_records(stage, ended)
        verdict = next((each for each in log_format.events(lambda: records) if isinstance(each, OldVerdict)), None)
        if verdict is None:
            return TurnResult((), stopped=False, session={})
        feedback = "\n".join(text_of(each["message"]["content"]) for each in records if each.get("hookText"))
        return TurnResult((), True, GoalReport(verdict.status, verdict.reason, feedback), session={})


def _new_records(stage: Stage, ended: Ended) -> list[Json]:
    known = {record.get("uuid") for record in json_lines(stage.session.get(LOG, b""))} | {None}
    return [record for record in json_lines(ended.session.get(LOG, b"")) if record.get("uuid") not in known]
