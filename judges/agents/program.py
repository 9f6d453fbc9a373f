"""One turn of an agent program: confined, behind a gateway, in a copy of its session, and recorded."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from msgspec.structs import replace as replace_fields

from judges.agents.launching import LAUNCHER, SESSION_FOLDER, Launcher, Started, as_bytes, as_text, open_launcher
from judges.errors import UserError
from judges.gateway.calls import CallLog
from judges.gateway.server import Gateway
from judges.ledger.bodies import OwnTurnBody
from judges.ledger.copying import copy_blobs
from judges.ledger.records import Assertion
from judges.loop import TurnEnding
from judges.messages import AssistantMessage, UserMessage, message_to_json
from judges.models import ModelError, ModelSpec
from judges.programs import Ended, Files, Installation, Pipe, Program, Stage, TurnResult
from judges.programs.base import MOST_OUTPUT
from judges.programs.finding import located, version_of
from judges.recording.attempt import Meter
from judges.recording.checkpoints import Checkpoint
from judges.recording.context import AttemptContext, RunContext
from judges.recording.endpoints import RunStopped
from judges.sandbox import Environment, Process, WorkingCopy, choose_sandbox
from judges.snapshots import WorkspaceTooLarge, load_snapshot, snapshot_of
from judges.strategies.transcripts import render_transcript

UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading a program's files can raise. They have no schema, and the agent can write to them."""


@dataclass(frozen=True)
class Assignment:
    """What one turn is to be."""

    name: str
    """The program's. A session serves only the program that wrote it."""
    program: Callable[[], Program]
    """Not called for a turn that is recorded, so that a replay needs no program."""
    model: ModelSpec
    prompt: str
    max_calls: int
    for_judge: bool = False
    has_work: bool = True
    """False for a program that only reads the conversation. It runs in an empty folder."""
    as_goal: bool = False
    token_budget: int | None = None
    version: str | None = None
    """The version that must be installed. By default, the one that the run began with."""

    @classmethod
    def of_agent(cls, context: AttemptContext, prompt: str) -> "Assignment":
        agent = context.agent
        return cls(str(agent.program), agent.load_program, context.model(), prompt, agent.max_steps)


async def program_turn(
    context: AttemptContext, meter: Meter, role: str, key: str, before: Checkpoint, assignment: Assignment
) -> tuple[Checkpoint, OwnTurnBody]:
    """Gives where the turn ended, which is not yet recorded as a checkpoint. `before` stays as it is."""
    run, attempt = context.run, context.attempt
    log = CallLog(attempt, meter, role, key)
    if stored := run.stored(OwnTurnBody, key):
        record, ledger = stored
        copy_blobs(record, ledger, run.ledger)
        log.take_over(record.refs, ledger)
        turn = replace_fields(record.data, recorded=record.data.recorded or ledger is not run.ledger)
    elif run.replaying:
        raise RunStopped(f"the recording has no turn of {assignment.name} with key {key[:12]}")
    else:
        program, installation = await asyncio.to_thread(_installed, run, assignment)
        turn = await _NewTurn(context, assignment, before, log, program, installation).take()
    # Announced only now, since a judge's episode can finish after a turn that an outage cut short.
    id, producer = attempt.register(OwnTurnBody), role if assignment.for_judge else "agent"
    links = {"refs": tuple(log.ids), "blobs": (turn.session,) if turn.session else (), "snapshots": (turn.snapshot,)}
    attempt.write(Assertion, turn, id, key=key, producer=producer, **links)
    meter.add(id, turn.seconds)
    meter.tool_calls += sum(len(each.calls) for each in turn.messages if isinstance(each, AssistantMessage))
    transcript = (*before.transcript, UserMessage(assignment.prompt), *turn.messages)
    after = Checkpoint(key, transcript, load_snapshot(turn.snapshot, run.ledger), turn.ending)
    return replace(after, charged=before.charged + log.charged, conversation=key, session=turn.session), turn


def _installed(run: RunContext, assignment: Assignment) -> tuple[Program, Installation]:
    """These programs update themselves, and one run must not hold the work of two versions."""
    try:
        program = assignment.program()
        installation = program.installation()
        version = version_of(program, installation)
    except UserError as error:
        raise RunStopped(f"{assignment.name}: {error}") from None
    needed = assignment.version or run.program_versions.setdefault((assignment.name, program.path), version)
    if version != needed:
        raise RunStopped(f"{assignment.name}: the run needs {needed}, and {version} is installed")
    return program, installation


class _NewTurn:
    def __init__(
        self,
        context: AttemptContext,
        assignment: Assignment,
        before: Checkpoint,
        log: CallLog,
        program: Program,
        installation: Installation,
    ) -> None:
        self.context, self.assignment, self.before, self.ledger = context, assignment, before, context.run.ledger
        self.program, self.installation = program, installation
        self.provider_tools = assignment.has_work and context.agent.provider_tools
        self.gateway = Gateway(
            context.run.endpoints,
            assignment.model,
            log,
            max_calls=assignment.max_calls,
            provider_tools=self.provider_tools,
            stand_in=self.program.stand_in,
        )
        stored = self.ledger.get_json(before.session) if before.session else {}
        self.own_session = as_bytes(stored["files"]) if stored.get("program") == assignment.name else None
        self.complaint = ""

    async def take(self) -> OwnTurnBody:
        context, has_work = self.context, self.assignment.has_work
        sandbox = context.run.sandbox or choose_sandbox()
        environment = context.environment if has_work else Environment()
        if not (sandbox.moves_folders or environment.in_container):
            raise RunStopped(
                f"{self.assignment.name} needs bubblewrap or a container, and the sandbox is {sandbox.name}"
            )
        work = self.before.snapshot if has_work and self.before.snapshot else snapshot_of({}, self.ledger)
        with open_launcher(sandbox.scratch) as launcher:
            lent = {**self.installation.lent, LAUNCHER: launcher.folder}
            async with sandbox.working_copy(work, self.ledger, environment, lent=lent) as copy:
                started = time.perf_counter()
                try:
                    stage, process, output = await self._run(launcher, copy)
                    seconds = round(time.perf_counter() - started, 4)
                    session = await launcher.session(copy, self.program.session_files) or stage.session
                    outcome = self._read(stage, Ended(process.exit_code, output, session))
                    ending, cause = self._ending(outcome, process)
                    await copy.end_processes()
                    await copy.refresh()
                except WorkspaceTooLarge as error:
                    return OwnTurnBody(
                        (), work.digest, round(time.perf_counter() - started, 4), "too_large", str(error)
                    )
        session = session if outcome.session is None else outcome.session
        kept = self.ledger.put_json({"program": self.assignment.name, "files": as_text(session)}) if session else None
        said, goal = tuple(map(message_to_json, outcome.messages)), asdict(outcome.goal) if outcome.goal else None
        return OwnTurnBody(said, copy.snapshot.digest, seconds, ending, cause, session=kept, goal=goal)

    async def _run(self, launcher: Launcher, copy: WorkingCopy) -> tuple[Stage, Process, str]:
        gateway = self.gateway
        async with launcher.started(copy, self.context.agent.timeout, "start", SESSION_FOLDER) as started:
            with await started.listener() as listener:
                stage = self._stage(copy, f"http://127.0.0.1:{listener.getsockname()[1]}")
                async with gateway.serving(listener):
                    talk = asyncio.create_task(self._talk(started, stage))
                    try:
                        either: list[asyncio.Future[Any]] = [talk, gateway.trouble]
                        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                    finally:
                        talk.cancel()
                        await asyncio.gather(talk, return_exceptions=True)
        if gateway.trouble.done():
            raise gateway.trouble.result()
        return stage, *talk.result()

    async def _talk(self, started: Started, stage: Stage) -> tuple[Process, str]:
        """Start the program, and stay with it until it has ended."""
        invocation = self.program.invocation(stage)
        variables, files = {**_variables(stage), **invocation.variables}, {**stage.session, **invocation.files}
        await started.become(replace(invocation, variables=variables, files=files))
        reader, writer = await asyncio.open_unix_connection(sock=started.connection.dup(), limit=MOST_OUTPUT)
        try:
            output = await self.program.converse(stage, invocation, Pipe(reader, writer, self.gateway.close))
        except UserError as error:
            raise RunStopped(str(error)) from error
        finally:
            writer.transport.abort()
        return await started.process, output

    def _stage(self, copy: WorkingCopy, url: str) -> Stage:
        assignment, earlier = self.assignment, self.before.transcript
        stage = Stage(
            prompt=assignment.prompt,
            goal=self.context.brief.render(),
            is_first=not earlier,
            command=located(self.installation.command, copy.locations),
            model=assignment.model,
            url=url,
            key=self.gateway.token,
            workspace=copy.workspace,
            folder=SESSION_FOLDER,
            session=self.own_session or {},
            provider_tools=self.provider_tools,
            as_goal=assignment.as_goal,
            token_budget=assignment.token_budget,
        )
        if stage.session or not earlier:
            return stage
        planted: Files | None = self.program.session_from(earlier, stage)
        if planted:
            return replace(stage, session=planted)
        record = render_transcript(earlier, assignment.model.window // 2)
        return replace(
            stage, prompt=self.context.agent.prompt("program_handover", transcript=record, prompt=stage.prompt)
        )

    def _read(self, stage: Stage, ended: Ended) -> TurnResult:
        try:
            return self.program.read(stage, ended)
        except UNREADABLE as error:
            self.complaint = f"its log cannot be read ({type(error).__name__}: {error}); "
            return TurnResult((), stopped=False, session={})

    def _ending(self, outcome: TurnResult, process: Process) -> tuple[TurnEnding, str]:
        """The gateway saw why a call failed, which tells a result from an outage."""
        gateway, last = self.gateway, self.gateway.last
        if process.timed_out:
            return "timeout", f"it did not stop within {self.context.agent.timeout:g} s"
        if gateway.over_limit:
            return "step_limit", ""
        if outcome.stopped:
            return "end", ""
        if last and last.error and last.error != "pending":
            if not ModelError(last.error, "").final:
                raise ModelError(last.error, last.cause)
            return "overflow" if last.error == "overflow" else "barred", last.cause
        if last and last.stop and last.stop != "end":
            return last.stop, ""
        cause = f"{self.complaint}exit status {process.exit_code}: {process.output.strip()[-1000:]}".removesuffix(": ")
        if last is None and self.own_session is None:  # No agent has acted yet, so the settings are at fault.
            raise RunStopped(f"{self.assignment.name} ended before its first model call: {cause} {gateway.refusal}")
        return "crashed", cause


def _variables(stage: Stage) -> dict[str, str]:
    """Where the vendors' SDKs look for a server and its key."""
    if stage.model.provider == "anthropic":
        api = {"ANTHROPIC_BASE_URL": stage.url, "ANTHROPIC_API_KEY": stage.key}
    else:
        api = {"OPENAI_BASE_URL": f"{stage.url}/v1", "OPENAI_API_KEY": stage.key}
    return api | {"MODEL": stage.model.name, "SESSION": stage.folder, "NO_PROXY": "127.0.0.1,localhost"}
