"""Judges that call no model."""

from pydantic import BaseModel, ConfigDict

from judges.checks.claims import admits_failure
from judges.judge import Sight, Verdict, View
from judges.messages import AssistantMessage, Transcript, UserMessage, closing_message
from judges.strategies.evidence import SHORT_OUTPUT, shorten
from judges.tools import declared_status


class FreeJudge(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Claim(FreeJudge):
    """Takes the agent's word. To stop is to claim success, unless it says otherwise."""

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"transcript"})

    def judge(self, view: View) -> Verdict:
        status = last_declaration(view.transcript)
        if status == "complete" or (
            status is None and view.finished and not admits_failure(closing_message(view.transcript))
        ):
            return Verdict("accept", "The agent claims success.", status="claimed")
        return Verdict("reject", "The agent does not claim success.", status="not_claimed", stop=True)


def last_declaration(transcript: Transcript) -> str | None:
    for message in reversed(transcript):
        if isinstance(message, UserMessage):
            break
        if isinstance(message, AssistantMessage):
            for call in reversed(message.calls):
                if status := declared_status(call):
                    return status
    return None


class VisibleCheck(FreeJudge):
    """Runs the task's visible check on a clean copy of the work."""

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"workspace"})

    async def judge(self, view: View) -> Verdict:
        command = view.brief.visible_check
        if not command:
            return Verdict("abstain", "The task has no visible check.", status="no_check")
        async with view.workspace() as workspace:
            result = await workspace.run(command)
        if result.exit_code == 0:
            return Verdict("accept", f"`{command}` passes.", status="passed")
        failure = f"`{command}` fails."
        return Verdict("reject", failure, f"{failure}\n{shorten(result.shown, SHORT_OUTPUT)}", "failed_check")


class BlindRetry(FreeJudge):
    """A control: sends every piece of work back, unseen and with no reason."""

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset()

    def judge(self, view: View) -> Verdict:
        return Verdict("reject", status="retry")
