"""Codex's goal tools: what the agent declared with them, and its calls without the declaration."""

import re

from judges.logs.conversations import OldVerdict
from judges.messages import ToolCall

JUDGE = "logged_codex_goal"
GOAL_TOOLS = frozenset({"create_goal", "get_goal", "update_goal"})
VERDICTS = {
    "complete": "accept",
    "blocked": "reject",
    "paused": "abstain",
    "budgetLimited": "abstain",
    "usageLimited": "abstain",
}
CALLED = re.compile(r"""\b(?:tools\s*(?:\.|\[["'`]))(?:goals(?:\.|__))?(\w+)["'`\]]*\s*\(""")
DECLARING = re.compile(r"""\btools\s*(?:\.|\[["'`])(?:goals(?:\.|__))?update_goal["'`\]]*\s*\([^()]*\)""")
STATUS = re.compile(r"""status\\?["']?\s*[:=]\s*\\?["'`](complete|blocked|paused)\\?["'`]""")
GOAL_RECORD = re.compile(r"(?m)^.*(completionBudgetReport|tokensUsed).*$")


def tools_of(call: ToolCall) -> set[str]:
    """The tools that a call uses. A script may use several."""
    if call.name == "exec":
        return set(CALLED.findall(str(call.arguments.get("input"))))
    return {re.sub(r"^goals(\.|__)", "", call.name)}


def is_only_about_goals(call: ToolCall) -> bool:
    return bool(tools := tools_of(call)) and tools <= GOAL_TOOLS


def declared(call: ToolCall, output: str) -> str | None:
    """The status that a call gave the goal. A script need not print the tool's answer, and fails if the tool does."""
    if "update_goal" not in tools_of(call):
        return None
    if "objective" in output and (answered := STATUS.findall(output)):
        return str(answered[-1])
    asked = set(STATUS.findall(str(call.arguments.get("input"))))
    return str(asked.pop()) if len(asked) == 1 and output.startswith("Script completed") else None


def verdict_of(status: str) -> OldVerdict:
    return OldVerdict(JUDGE, VERDICTS[status], status)


def without_declaration(call: ToolCall) -> ToolCall:
    if "update_goal" not in tools_of(call):
        return call
    script = DECLARING.sub("undefined /* left out */", call.arguments["input"])
    return ToolCall(call.id, call.name, {"input": without_status(script)})


def without_status(text: str) -> str:
    return STATUS.sub("status: [left out]", GOAL_RECORD.sub("[goal record left out]", text))
