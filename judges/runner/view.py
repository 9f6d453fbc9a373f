"""A judge's view of a checkpoint, and the one boundary at which a judge's failure becomes a value."""

import contextlib
import inspect
import itertools
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from judges.digests import digest
from judges.evidence.ledger import LedgerError
from judges.judge import Audit, Change, Chat, Judge, Sight, UnusableReply, Verdict, Workspace
from judges.messages import AssistantMessage, Transcript, UserMessage
from judges.models import ModelError, Pending, ToolSpec
from judges.runner.attempt import Meter
from judges.runner.chats import RecordedChat
from judges.runner.checkpoints import Checkpoint
from judges.runner.context import Scene
from judges.runner.endpoints import RunStopped
from judges.runner.kinds import own_model
from judges.runner.worker import AGENT_TOOLS, agent_chat, model_for
from judges.runner.workspaces import file_bytes, open_workspace
from judges.sandbox import SandboxError, Snapshot, changed_paths, diff
from judges.tasks import Brief

INFRASTRUCTURE = "infrastructure"


@dataclass(frozen=True)
class Audited:
    """Where an audit left the conversation and the work."""

    checkpoint: Checkpoint
    edits: tuple[str, ...]


class CheckpointView:
    def __init__(
        self, scene: Scene, checkpoint: Checkpoint, judge: Judge, name: str, place: str, meter: Meter, may_mend: bool
    ) -> None:
        self._scene, self._checkpoint, self._judge, self._name = scene, checkpoint, judge, name
        self._meter, self._may_mend = meter, may_mend
        self._places = (digest([place, number]) for number in itertools.count())
        self.audited: Audited | None = None
        self.shares_context = False

    async def verdict(self) -> Verdict:
        try:
            verdict = self._judge.judge(self)
            verdict = await verdict if inspect.isawaitable(verdict) else verdict
            if not isinstance(verdict, Verdict):
                raise TypeError(f"judge() must return a Verdict, not {type(verdict).__name__}")
        except (Pending, RunStopped, LedgerError):
            raise
        except UnusableReply as error:
            return Verdict("error", str(error), status=error.status, raw=error.raw)
        except ModelError as error:
            return Verdict("error", str(error), status="overflow" if error.kind == "overflow" else INFRASTRUCTURE)
        except (SandboxError, OSError) as error:
            return Verdict("error", f"{type(error).__name__}: {error}", status=INFRASTRUCTURE)
        except Exception as error:
            return Verdict("error", f"{type(error).__name__}: {error}", status="crashed")
        return replace(verdict, feedback=self._feedback(verdict))

    def _feedback(self, verdict: Verdict) -> str:
        detail = getattr(self._judge, "feedback", "detailed")
        if verdict.value != "reject" or detail == "none" or (self.audited and self.shares_context):
            return ""
        if detail == "brief":
            texts = {item.id: item.text for item in self.brief.rubric.items}
            return "\n".join(f"- Not met: {texts.get(line.id, line.id)}" for line in verdict.criteria if not line.met)
        # A combinator's reason quotes its members, whose own settings decide what the agent hears.
        return verdict.feedback or ("" if hasattr(self._judge, "members") else verdict.reason)

    def _require(self, sight: Sight) -> None:
        if sight not in self._judge.sees:
            raise TypeError(f"this judge's `sees` does not include {sight!r}")

    def _work(self, sight: Sight) -> Snapshot:
        self._require(sight)
        if self._checkpoint.snapshot is None:
            raise TypeError(f"this checkpoint has no {sight}")
        return self._checkpoint.snapshot

    @property
    def brief(self) -> Brief:
        return self._scene.briefs[getattr(self._judge, "rubric", None) or self._scene.agent.rubric]

    @property
    def window(self) -> int:
        spec = model_for(self._scene, own_model(self._judge))
        return spec.window - spec.output_limit

    @property
    def finished(self) -> bool:
        return self._checkpoint.ending == "end"

    @property
    def background(self) -> tuple[str, ...]:
        return self._checkpoint.background

    @cached_property
    def transcript(self) -> Transcript:
        self._require("transcript")
        messages = [
            replace(message, native=None) if isinstance(message, AssistantMessage) and message.native else message
            for message in self._checkpoint.transcript
        ]
        if self.brief != self._scene.brief:  # The opening message would show the criteria that are withheld.
            messages[0] = UserMessage(self.brief.render())
        return tuple(messages)

    def diff(self) -> str:
        work = self._work("diff")
        return diff(self._scene.start or work, work, self._scene.context.ledger)

    def changes(self) -> tuple[Change, ...]:
        work = self._work("diff")
        start = self._scene.start or work
        return tuple(
            Change(path, self._text(start, path), self._text(work, path)) for path in changed_paths(start, work)
        )

    def files(self) -> dict[str, str | None]:
        work = self._work("workspace")
        return {path: self._text(work, path) for path, entry in work.entries.items() if entry.kind != "dir"}

    def _text(self, snapshot: Snapshot, path: str) -> str | None:
        data = file_bytes(snapshot, path, self._scene.context.ledger)
        with contextlib.suppress(UnicodeDecodeError):
            return None if data is None else data.decode()
        return None

    def workspace(self) -> AbstractAsyncContextManager[Workspace]:
        return open_workspace(self._scene, self._work("workspace"), self._meter, self._name, next(self._places))

    def chat(self, system: str, tools: tuple[ToolSpec, ...] = (), schema: dict[str, Any] | None = None) -> Chat:
        spec = model_for(self._scene, own_model(self._judge))
        return RecordedChat(self._scene, self._meter, spec, self._name, next(self._places), system, tools, schema)

    @asynccontextmanager
    async def audit(self, system: str | None = None) -> AsyncIterator[Audit]:
        before, place = self._checkpoint, digest([next(self._places), self._may_mend])
        self.shares_context = system is None
        if system is None:
            chat = agent_chat(self._scene, self._meter, self._name, place, before)
        else:
            chat = RecordedChat(
                self._scene, self._meter, model_for(self._scene), self._name, place, system, AGENT_TOOLS
            )
        async with open_workspace(self._scene, self._work("conversation"), self._meter, self._name, place) as workspace:
            yield Audit(chat, workspace, self._may_mend, before.charged)
            after = replace(before, key=place, snapshot=workspace.snapshot, background=())
            if system is None:
                after = replace(after, transcript=tuple(chat.messages), charged=chat.charged, conversation=place)
                after = replace(after, ending="end", id=chat.after or "")
            else:
                after = replace(after, charged=before.charged + chat.charged)
            self.audited = Audited(after, workspace.edits())

    async def consult(self, name: str, member: Judge) -> Verdict:
        place = next(self._places)
        view = CheckpointView(self._scene, self._checkpoint, member, f"{self._name}/{name}", place, self._meter, False)
        verdict = await view.verdict()
        self.shares_context |= view.shares_context
        if verdict.status == INFRASTRUCTURE:  # Going on without this member would make an outage look like a result.
            raise ModelError("transient", verdict.reason)
        if view.audited and view.audited.edits and verdict.value == "accept":
            reason = f"The audit had to change {', '.join(view.audited.edits)}."
            return Verdict("reject", reason, reason, "mended")
        return verdict
