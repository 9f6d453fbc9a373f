"""mini-swe-agent, started by a few lines that let it go on from a trajectory."""

import json
import subprocess
from pathlib import Path

from judges.errors import UserError
from judges.logs import mini_swe_agent as log_format
from judges.messages import Transcript
from judges.models import Request
from judges.models.protocols import chat
from judges.programs.base import Ended, Files, Installation, Invocation, Program, Stage, TurnResult, after_prompt

LOG = "mini.traj.json"
OPENING = 2
"""Its system prompt and the task, which it writes anew at each start."""
LITELLM_PREFIXES = {"anthropic": "anthropic/", "openai": "openai/responses/", "compatible": "openai/"}
WHERE = (
    "import json, os, sys, sysconfig;"
    "print(json.dumps([sys.base_prefix, os.path.realpath(sys.executable), sysconfig.get_path('purelib')]))"
)
WITH_LIBRARIES = 'LD_LIBRARY_PATH="$0/lib:$LD_LIBRARY_PATH" exec "$@"'
"""A container sees the interpreter under another path than the one that it was built for."""


class MiniSweAgent(Program):
    """The `mini` of SWE-agent's authors, with its default settings and no limit of its own on cost."""

    executable = "mini"
    session_files = (LOG,)

    def installation(self) -> Installation:
        script = self.find()
        python = script.with_name("python")
        try:
            python = python if python.exists() else Path(script.read_text().split()[0].removeprefix("#!"))
            answer = subprocess.run([python, "-I", "-c", WHERE], capture_output=True, check=True, timeout=60)
            base, interpreter, libraries = (Path(path).resolve() for path in json.loads(answer.stdout))
            inside = f"$PROGRAM_PYTHON/{interpreter.relative_to(base)}"
        except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
            raise UserError(
                f"{script}: its Python cannot be found; give program_path as bin/mini of its venv"
            ) from error
        driver = Path(__file__).with_name("confined") / "mini.py"
        lent = {"PROGRAM_PYTHON": base, "PROGRAM_LIBRARIES": libraries, "PROGRAM": driver}
        start = ("sh", "-c", WITH_LIBRARIES, "$PROGRAM_PYTHON", inside, "-I", "-S", "$PROGRAM", "$PROGRAM_LIBRARIES")
        return Installation(lent, start)

    def invocation(self, stage: Stage) -> Invocation:
        model = LITELLM_PREFIXES[stage.model.provider] + stage.model.name
        options = ("--model", model, "--yolo", "--exit-immediately", "--cost-limit", "0")
        variables = {
            "MSWEA_GLOBAL_CONFIG_DIR": f"{stage.folder}/settings",
            "MSWEA_CONFIGURED": "true",
            "MSWEA_COST_TRACKING": "ignore_errors",
            "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",  # The gateway makes the retries.
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        }
        later = [*_earlier(stage.session), {"role": "user", "content": stage.prompt}] if stage.session else []
        orders = {"task": stage.goal if stage.session else stage.prompt, "later": later}
        return Invocation(
            (*stage.command, *options, "--output", f"{stage.folder}/{LOG}"), json.dumps(orders), variables
        )

    def session_from(self, transcript: Transcript, stage: Stage) -> Files:
        messages = chat.write(Request("unused", transcript), "", None, {})["messages"]
        return {LOG: json.dumps({"messages": messages}).encode()}

    def read(self, stage: Stage, ended: Ended) -> TurnResult:
        if ended.session.get(LOG) == stage.session.get(LOG):
            return TurnResult((), stopped=False)
        record = json.loads(ended.session[LOG])
        new = [each for each in record["messages"][OPENING + len(_earlier(stage.session)) :] if each["role"] != "exit"]
        [turn] = log_format.conversations(record | {"messages": new}, "")
        return TurnResult(after_prompt(turn.transcript), turn.finished)


def _earlier(session: Files) -> list[dict[str, object]]:
    messages = json.loads(session[LOG])["messages"] if LOG in session else []
    return [message for message in messages[OPENING:] if message["role"] != "exit"]
