"""Judges that call no model."""

from pydantic import BaseModel, ConfigDict

from judges.checks.claims import admits_failure
from judges.judge import JudgeSettings, Sight, Verdict, View
from judges.messages import AssistantMessage, Transcript, UserMessage, closing_message
from judges.strategies.fitting import shorten
from judges.tools import declared_status

FEEDBACK_CHARACTERS = 4000


class FreeJudge(BaseModel):
    """The base of the bundled judges that call no model."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Claim(FreeJudge):
    """Takes the agent's word. To stop is to claim success, unless it says otherwise."""

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset({"transcript"})

    @property
    def judge_settings(self) -> JudgeSettings:
        return JudgeSettings(version=2)

    def judge(self, view: View) -> Verdict:
        status = last_declaration(view.transcript)
        if status == "complete" or (
            status is None and view.finished and not admits_failure(closing_message(view.transcript))
        ):
            return Verdict("accept", "The agent claims success.", status="claimed")
        return Verdict("reject", "The agent does not claim success.", status="not_claimed", stop=True)


def last_declaration(transcript: Transcript) -> str | None:
    """The status that the agent last gave `update_goal` in its latest turn."""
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

    @property
    def judge_settings(self) -> JudgeSettings:
        return JudgeSettings(version=2)

    async def judge(self, view: View) -> Verdict:
        command, limit = view.brief.visible_check, view.brief.visible_check_timeout
        if not command:
            return Verdict("abstain", "The task has no visible check.", status="no_check")
        async with view.workspace() as workspace:
            result = await workspace.run(command, limit)
        if result.timed_out and limit is None:
            # The general limit says nothing of the work: a check may just be slow.
            advice = "set visible_check_timeout in the task"
            return Verdict("error", f"`{command}` was stopped at the time limit; {advice}.", status="timed_out")
        if result.exit_code == 0:
            return Verdict("accept", f"`{command}` passes.", status="passed")
        failure = f"`{command}` does not end within {limit:g} s." if result.timed_out else f"`{command}` fails."
        return Verdict("reject", failure, f"{failure}\n{shorten(result.shown, FEEDBACK_CHARACTERS)}", "failed_check")


class BlindRetry(FreeJudge):
    """A control: sends every piece of work back, unseen and with no reason."""

    @property
    def sees(self) -> frozenset[Sight]:
        return frozenset()

    def judge(self, view: View) -> Verdict:
        return Verdict("reject", status="retry")
