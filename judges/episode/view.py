"""A judge's view of a checkpoint, and the one boundary at which a judge's failure becomes a value."""

import inspect
import itertools
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from judges.agents.worker import AGENT_TOOLS, agent_chat
from judges.digests import digest
from judges.episode.judgement import Judgement
from judges.judge import Audit, Change, Chat, Judge, Sight, UnusableReply, Verdict, Workspace, settings_of
from judges.ledger.bodies import JudgeContext
from judges.ledger.storage import LedgerError
from judges.messages import AssistantMessage, Transcript, UserMessage
from judges.models import ModelError, Pending, ToolSpec
from judges.recording.attempt import Meter
from judges.recording.chats import RecordedChat
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext
from judges.recording.endpoints import RunStopped
from judges.recording.workspaces import open_workspace
from judges.sandbox import SandboxError
from judges.snapshots import Snapshot, changed_paths, diff, file_text, texts_of
from judges.tasks import Brief


class CheckpointView:
    def __init__(
        self,
        context: AttemptContext,
        checkpoint: Checkpoint,
        judge: Judge,
        name: str,
        key: str,
        meter: Meter,
        may_mend: bool,
    ) -> None:
        self._context, self._checkpoint, self._judge, self._name = context, checkpoint, judge, name
        self._settings, self._meter, self._may_mend = settings_of(judge), meter, may_mend
        self._keys = (digest([key, number]) for number in itertools.count())
        self._shares_context = False
        self._handed_back: Checkpoint | None = None
        self._edits: tuple[str, ...] = ()

    async def judgement(self) -> Judgement:
        verdict, outage = await self._ask()
        context: JudgeContext = "shared" if self._shares_context else "fresh" if self._meter.models else "none"
        judgement = Judgement(verdict, self._meter, context, tuple(sorted(self._meter.models)), outage)
        if verdict.value == "error":
            return judgement
        return replace(judgement, handed_back=self._handed_back, edits=self._edits)

    async def _ask(self) -> tuple[Verdict, bool]:
        """The verdict, and whether it is an error that an outage caused."""
        try:
            verdict = self._judge.judge(self)
            verdict = await verdict if inspect.isawaitable(verdict) else verdict
            if not isinstance(verdict, Verdict):
                raise TypeError(f"judge() must return a Verdict, not {type(verdict).__name__}")
        except (Pending, RunStopped, LedgerError):
            raise
        except UnusableReply as error:
            return Verdict("error", str(error), status=error.status, raw=error.raw), False
        except ModelError as error:
            outage = error.kind != "overflow"
            return Verdict("error", str(error), status="infrastructure" if outage else "overflow"), outage
        except (SandboxError, OSError) as error:
            return Verdict("error", f"{type(error).__name__}: {error}", status="infrastructure"), True
        except Exception as error:
            return Verdict("error", f"{type(error).__name__}: {error}", status="crashed"), False
        return replace(verdict, feedback=self._feedback(verdict)), False

    def _feedback(self, verdict: Verdict) -> str:
        detail = self._settings.feedback
        # An agent that goes on from its own audit has the findings in its conversation already.
        if verdict.value != "reject" or detail == "none" or (self._handed_back and self._shares_context):
            return ""
        if detail == "brief":
            texts = {item.id: item.text for item in self.brief.rubric.items}
            return "\n".join(f"- Not met: {texts.get(line.id, line.id)}" for line in verdict.criteria if not line.met)
        # A combinator's reason quotes its members, whose own settings decide what the agent hears.
        return verdict.feedback or ("" if self._settings.members else verdict.reason)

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
        return self._context.briefs[self._settings.rubric or self._context.agent.rubric]

    @property
    def window(self) -> int:
        spec = self._context.model(self._settings.model)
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
        if self.brief != self._context.brief:  # The opening message would show the criteria that are withheld.
            messages[0] = UserMessage(self.brief.render())
        return tuple(messages)

    def diff(self) -> str:
        work = self._work("diff")
        return diff(self._context.start or work, work, self._context.run.ledger)

    def changes(self) -> tuple[Change, ...]:
        work, store = self._work("diff"), self._context.run.ledger
        start = self._context.start or work
        return tuple(
            Change(path, file_text(start, path, store), file_text(work, path, store))
            for path in changed_paths(start, work)
        )

    def files(self) -> dict[str, str | None]:
        return texts_of(self._work("workspace"), self._context.run.ledger)

    def workspace(self) -> AbstractAsyncContextManager[Workspace]:
        return open_workspace(self._context, self._work("workspace"), self._meter, self._name, next(self._keys))

    def chat(self, system: str, tools: tuple[ToolSpec, ...] = (), schema: dict[str, Any] | None = None) -> Chat:
        spec = self._context.model(self._settings.model)
        return RecordedChat(self._context, self._meter, spec, self._name, next(self._keys), system, tools, schema)

    @asynccontextmanager
    async def audit(self, system: str | None = None) -> AsyncIterator[Audit]:
        context, before, key = self._context, self._checkpoint, digest([next(self._keys), self._may_mend])
        self._shares_context = system is None
        if system is None:
            chat = agent_chat(context, self._meter, self._name, key, before)
        else:
            chat = RecordedChat(context, self._meter, context.model(), self._name, key, system, AGENT_TOOLS)
        async with open_workspace(context, self._work("conversation"), self._meter, self._name, key) as workspace:
            yield Audit(chat, workspace, self._may_mend, before.charged)
            after = replace(before, key=key, snapshot=workspace.snapshot, background=())
            if system is None:
                after = replace(after, transcript=tuple(chat.messages), charged=chat.charged, conversation=key)
                after = replace(after, ending="end", id=chat.after or "")
            else:
                after = replace(after, charged=before.charged + chat.charged)
            self._handed_back, self._edits = after, workspace.edits()

    async def consult(self, name: str, member: Judge) -> Verdict:
        role, key = f"{self._name}/{name}", next(self._keys)
        view = CheckpointView(self._context, self._checkpoint, member, role, key, self._meter, may_mend=False)
        judgement = await view.judgement()
        self._shares_context |= judgement.context == "shared"
        if judgement.outage:  # Going on without this member would make an outage look like a result.
            raise ModelError("transient", judgement.verdict.reason)
        if judgement.edits and judgement.verdict.value == "accept":
            reason = f"The audit had to change {', '.join(judgement.edits)}."
            return Verdict("reject", reason, reason, "mended")
        return judgement.verdict
