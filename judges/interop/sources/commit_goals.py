"""A commit's goal: its message, or a model's account of what its tests demand."""

import re
from collections.abc import Collection

from judges.errors import UserError
from judges.interop.sources.made import Unsuitable
from judges.messages import UserMessage
from judges.models import ModelError, ModelSpec, Request, estimate_tokens, open_model
from judges.prompts import Prompted

TRIES = 2
_TRAILER = re.compile(r"(?im)^(signed-off|co-authored|reviewed|acked|tested)-by:.*$")


def goal_from_message(message: str, hidden_names: Collection[str]) -> str:
    """A commit's message, without its trailers and the lines that name a hidden test."""
    lines = [line for line in _TRAILER.sub("", message).splitlines() if not _names_any(line, hidden_names)]
    return "\n".join(lines).strip()


def _names_any(text: str, names: Collection[str]) -> bool:
    """A title such as "accepts an empty port" describes the behaviour, and so gives nothing away."""
    identifiers = [name for name in names if re.fullmatch(r"(?i)\S*(test|spec)\S*", name)]
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in identifiers)


class _GoalPrompt(Prompted):
    prompt_names = ("goal_writer",)


class GoalWriter:
    """The model is never shown the commit's code, so it cannot pass on the solution."""

    def __init__(self, spec: ModelSpec) -> None:
        if spec.provider == "exchange":
            raise UserError("--model: an exchange: model cannot write goals; name one that answers at once")
        self.spec, self.model = spec, open_model(spec)

    async def write(self, message: str, test_patch: str, hidden_names: Collection[str]) -> str:
        """The goal. Unsuitable if the model gives none that can be used."""
        prompt = _GoalPrompt().prompt("goal_writer", message=message, tests=test_patch)
        if estimate_tokens(prompt) > self.spec.window - self.spec.output_limit:
            raise Unsuitable(f"its test changes do not fit the window of {self.spec.model}")
        for _ in range(TRIES):
            try:
                reply = await self.model.complete(Request("", (UserMessage(prompt),)))
            except ModelError as error:
                if error.kind == "fatal":  # As with a wrong key, which would fail every other commit too.
                    raise
                raise Unsuitable(str(error)) from error
            goal = re.sub(r"(?s)\A\s*<think>.*?</think>", "", reply.message.text).strip()
            if goal and reply.stop == "end" and not _names_any(goal, hidden_names):
                return goal
        raise Unsuitable("the model's goal was empty, was cut off or named a hidden test")
