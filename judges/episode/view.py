"""A judge's view of a checkpoint, and the one boundary at which a judge's failure becomes a value."""

import inspect
import itertools
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from judges.agents.worker import AGENT_TOOLS, agent_chat
from judges.digests import digest
from judges.episode.judgement import Judgement
from judges.errors import is_outage
from judges.experiment.kinds import is_bundled
from judges.judge import (
    Audit,
    Change,
    Chat,
    Fork,
    Judge,
    ProgramReply,
    Sight,
    UnusableReply,
    Verdict,
    Workspace,
    apply_threshold,
    settings_of,
)
from judges.ledger.bodies import JudgeContext
from judges.ledger.storage import LedgerError
from judges.messages import AssistantMessage, Transcript, UserMessage
from judges.models import ModelError, Pending, ToolSpec
from judges.programs import Program
from judges.recording.attempt import Meter
from judges.recording.chats import RecordedChat
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext
from judges.recording.endpoints import RunStopped
from judges.recording.workspaces import RecordedWorkspace, open_workspace
from judges.snapshots import Snapshot, WorkspaceTooLarge, file_diffs, file_text, texts_of, work_changes, work_paths
from judges.snapshots.changes import comparable
from judges.tasks import Brief

if TYPE_CHECKING:
    from judges.episode.forks import SessionFork

OUTAGE = "infrastructure"
CALLS_OF_A_READER = 5
"""A program that only reads the conversation makes one call, and may try it again."""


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
        self._shares_context = self._asks_harness = self._unseen = False
        self._handed_back: Checkpoint | None = None
        self._edits: tuple[str, ...] = ()
        self._fork: SessionFork | None = None

    async def judgement(self) -> Judgement:
        verdict, outage = await self._ask()
        self._meter_own_spending(verdict)
        if self._fork and self._fork.left:
            self._handed_back, self._edits = self._fork.left, self._fork.edits()
        context: JudgeContext = "unknown" if self._unseen else "fresh" if self._meter.models else "none"
        context = "shared" if self._shares_context else context
        judgement = Judgement(verdict, self._meter, context, tuple(sorted(self._meter.models)), outage)
        if verdict.value == "error":
            return judgement
        return replace(judgement, handed_back=self._handed_back, edits=self._edits)

    def _meter_own_spending(self, verdict: Verdict) -> None:
        """A user's judge that calls no model through its view may have called one through another library."""
        reported = verdict.usage is not None or verdict.cost is not None
        if reported or not (is_bundled(self._judge) or self._asks_harness):
            self._meter.add_reported(verdict.usage, verdict.cost)
            self._unseen |= verdict.usage is None or verdict.usage.total > 0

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
            return Verdict("error", str(error), status=error.kind if error.final else OUTAGE), not error.final
        except WorkspaceTooLarge as error:
            return Verdict("error", str(error), status="too_large"), False
        except (Exception, SystemExit) as error:
            outage = is_outage(error)
            return Verdict("error", f"{type(error).__name__}: {error}", status=OUTAGE if outage else "crashed"), outage
        tuned = apply_threshold(verdict, self._settings.threshold)
        if tuned.value != "reject" or self._settings.feedback == "none":
            return replace(tuned, feedback=""), False
        return replace(tuned, feedback=self._feedback(tuned)) if verdict.value == "reject" else tuned, False

    def _feedback(self, verdict: Verdict) -> str:
        # An agent that goes on from its own audit has the findings in its conversation already.
        if self._may_mend and (self._handed_back or self._fork) and self._shares_context:
            return ""
        if self._settings.feedback == "brief":
            texts = {item.id: item.text for item in self.brief.rubric.items}
            return "\n".join(f"- Not met: {texts.get(line.id, line.id)}" for line in verdict.criteria if not line.met)
        # A combinator's reason quotes its members, whose own settings decide what the agent hears.
        return verdict.feedback or ("" if self._settings.members else verdict.reason)

    def _require(self, *sights: Sight) -> None:
        if not set(sights) & set(self._judge.sees):
            raise TypeError(f"this judge's `sees` does not include {sights[0]!r}")

    def _work(self, *sights: Sight) -> Snapshot:
        self._require(*sights)
        if self._checkpoint.snapshot is None:
            raise TypeError(f"this checkpoint has no {sights[0]}")
        return self._checkpoint.snapshot

    def _start_and_work(self) -> tuple[Snapshot, Snapshot]:
        work = self._work("diff", "workspace")
        return self._context.start or work, work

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

    @property
    def knows_start(self) -> bool:
        return self._context.start is not None

    def changed(self) -> tuple[str, ...]:
        return self._changed

    @cached_property
    def _changed(self) -> tuple[str, ...]:
        return work_changes(*self._start_and_work(), self._context.run.ledger, self.brief.deliverables)

    def diff(self, path: str | None = None) -> str:
        return "".join(self._diffs.values()) if path is None else self._diffs.get(path, "")

    @cached_property
    def _diffs(self) -> dict[str, str]:
        return file_diffs(*self._start_and_work(), self._context.run.ledger, self.brief.deliverables)

    def changes(self) -> tuple[Change, ...]:
        (start, work), store = comparable(*self._start_and_work()), self._context.run.ledger
        return tuple(
            Change(path, file_text(start, path, store), file_text(work, path, store)) for path in self.changed()
        )

    def paths(self) -> tuple[str, ...]:
        return work_paths(self._work("workspace"))

    def read(self, path: str) -> str | None:
        return file_text(self._work("workspace"), path, self._context.run.ledger)

    def files(self) -> dict[str, str | None]:
        return texts_of(self._work("workspace"), self._context.run.ledger)

    def workspace(self) -> AbstractAsyncContextManager[Workspace]:
        return self._open(self._work("workspace"), next(self._keys))

    def _open(self, work: Snapshot, key: str) -> AbstractAsyncContextManager[RecordedWorkspace]:
        return open_workspace(self._context, work, self._meter, self._name, key, self._checkpoint.transcript)

    def chat(self, system: str, tools: tuple[ToolSpec, ...] = (), schema: dict[str, Any] | None = None) -> Chat:
        spec, self._asks_harness = self._context.model(self._settings.model), True
        return RecordedChat(self._context, self._meter, spec, self._name, next(self._keys), system, tools, schema)

    @asynccontextmanager
    async def audit(self, system: str | None = None) -> AsyncIterator[Audit]:
        context, before, key = self._context, self._checkpoint, digest([next(self._keys), self._may_mend])
        self._shares_context, self._asks_harness = system is None, True
        if system is None and context.agent.program:
            raise TypeError("the agent is a program, whose conversation goes on through view.fork()")
        if system is None:
            chat = agent_chat(context, self._meter, self._name, key, before)
        else:
            chat = RecordedChat(context, self._meter, context.model(), self._name, key, system, AGENT_TOOLS)
        async with self._open(self._work("conversation"), key) as workspace:
            yield Audit(chat, workspace, self._may_mend, before.charged)
            after = replace(before, key=key, snapshot=workspace.snapshot, background=())
            if system is None:
                after = replace(after, transcript=tuple(chat.messages), charged=chat.charged, conversation=key)
                after = replace(after, ending="end", id=chat.after or "")
            else:
                after = replace(after, charged=before.charged + chat.charged)
            self._handed_back, self._edits = after, workspace.edits()

    def fork(self) -> Fork | None:
        self._work("conversation")
        if not self._context.agent.program:
            return None
        from judges.episode.forks import SessionFork  # It loads an HTTP server.

        self._shares_context = self._asks_harness = True
        self._fork = SessionFork(self._context, self._meter, self._name, self._keys, self._checkpoint, self._may_mend)
        return self._fork

    async def show_to(self, name: str, program: Program, prompt: str, version: str | None = None) -> ProgramReply:
        from judges.agents.program import Assignment, program_turn
        from judges.episode.forks import reply_of

        context, self._asks_harness = self._context, True
        shown = replace(self._checkpoint, transcript=self.transcript)
        if self.brief != context.brief:  # The session would show the criteria that are withheld.
            shown = replace(shown, session=None)
        model = context.model(self._settings.model)
        assignment = Assignment(
            name, lambda: program, model, prompt, CALLS_OF_A_READER, for_judge=True, has_work=False, version=version
        )
        after, turn = await program_turn(context, self._meter, self._name, next(self._keys), shown, assignment)
        return reply_of(turn, after.charged - shown.charged)

    async def consult(self, name: str, member: Judge) -> Verdict:
        role, key = f"{self._name}/{name}", next(self._keys)
        view = CheckpointView(self._context, self._checkpoint, member, role, key, self._meter, may_mend=False)
        judgement = await view.judgement()
        self._shares_context |= judgement.context == "shared"
        self._unseen |= judgement.context == "unknown"
        self._asks_harness = True
        if judgement.outage:  # Going on without this member would make an outage look like a result.
            raise ModelError("transient", judgement.verdict.reason)
        # The member's own spending is on the meter already.
        verdict = replace(judgement.verdict, usage=None, cost=None)
        if judgement.edits and verdict.value == "accept":
            reason = f"The audit had to change {', '.join(judgement.edits)}, in a copy that is not kept."
            return Verdict("reject", reason, f"{reason}\n{verdict.reason}".strip(), "mended")
        return verdict
