"""The `process` evaluator: a command's exit status."""

from judges.checks.evaluator import DETAIL_CHARACTERS, Evaluator, Finding, overrun
from judges.checks.obstacles import with_obstacle
from judges.checks.work import Work
from judges.tasks.files import Text


class ProcessCheck(Evaluator):
    """A command must exit with status 0."""

    version = "2"
    compares_with_reference = True

    command: Text

    async def evaluate(self, work: Work) -> Finding:
        process = await work.run(self.command, self.timeout)
        if process.timed_out:
            return overrun(self.timeout, process)
        detail = f"exit status {process.exit_code}\n{process.output[-DETAIL_CHARACTERS:]}".strip()
        finding = Finding("done" if process.exit_code == 0 else "not_done", detail, (process,))
        return with_obstacle(finding, process.output, work, self.command)
