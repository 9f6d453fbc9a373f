"""The tools that agents and judges work with."""

from typing import Any

from judges.messages import ToolCall, ToolResult
from judges.models.base import ToolSpec
from judges.sandbox import Process, WorkingCopy
from judges.sandbox.files import FileToolError
from judges.sandbox.output import Excerpt

SHOWN_BYTES = 256 * 2**10


def string_arguments(**descriptions: str) -> dict[str, Any]:
    """The schema of a tool whose arguments are all required strings."""
    properties = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


PATH = "Relative to the workspace."
BASH = ToolSpec(
    "bash",
    "Run a bash command in the workspace. Each call starts in the workspace folder. There is no network.",
    string_arguments(command="The command."),
)
READ_FILE = ToolSpec("read_file", "Read a text file.", string_arguments(path=PATH))
WRITE_FILE = ToolSpec(
    "write_file", "Create or replace a text file.", string_arguments(path=PATH, content="The whole file.")
)
EDIT_FILE = ToolSpec(
    "edit_file",
    "Replace one passage of a text file.",
    string_arguments(path=PATH, old="Text that occurs exactly once.", new="What takes its place."),
)
UPDATE_GOAL = ToolSpec(
    "update_goal",
    "Declare the goal complete (every requirement is proven), blocked (the same obstacle has stopped you on three "
    "turns in a row and only someone else can remove it) or paused (only when the user asked for a pause).",
    {
        "type": "object",
        "properties": {"status": {"type": "string", "enum": ["complete", "blocked", "paused"]}},
        "required": ["status"],
        "additionalProperties": False,
    },
)
WORK_TOOLS = (BASH, READ_FILE, WRITE_FILE, EDIT_FILE)


def browser_tools(wanted: bool) -> tuple[ToolSpec, ...]:
    """The browser tool, for a task that requires it."""
    if not wanted:
        return ()
    from judges.sandbox.browser import BROWSER_DESCRIPTION, BROWSER_PARAMETERS

    return (ToolSpec("browser", BROWSER_DESCRIPTION, BROWSER_PARAMETERS),)


def answered(call: ToolCall, text: str) -> ToolResult:
    """The result of a call that ran no command."""
    return ToolResult(call.id, call.name, text)


def refused(call: ToolCall, cause: str) -> ToolResult:
    """The result of a call that could not be carried out."""
    return ToolResult(call.id, call.name, f"Error: {cause}", is_error=True)


def declared_status(call: ToolCall) -> str | None:
    """The status that a well-formed `update_goal` call declares."""
    status = call.arguments.get("status")
    allowed = UPDATE_GOAL.parameters["properties"]["status"]["enum"]
    return str(status) if call.name == UPDATE_GOAL.name and status in allowed else None


async def call_tool(copy: WorkingCopy, call: ToolCall, timeout: float | None = None) -> ToolResult:
    """Carry out a call, and bring the copy's snapshot up to date. `timeout` replaces a command's usual time limit."""
    if call.malformed is not None:
        return refused(call, "the arguments are not a JSON object")
    if call.name == UPDATE_GOAL.name:
        status = declared_status(call)
        return answered(call, "Noted.") if status else refused(call, "status is complete, blocked or paused")
    try:
        outcome = await _carry_out(copy, call, timeout)
    except FileToolError as error:
        return refused(call, str(error))
    changed = () if call.name == READ_FILE.name else await copy.refresh()
    if isinstance(outcome, str):
        return ToolResult(call.id, call.name, outcome, changed=changed)
    text = outcome.output + ("\n[stopped at the time limit]" if outcome.timed_out else "")
    return ToolResult(call.id, call.name, text, outcome.exit_code, changed=changed, timed_out=outcome.timed_out)


async def _carry_out(copy: WorkingCopy, call: ToolCall, timeout: float | None) -> Process | str:
    if call.name == "browser":
        from judges.sandbox.browser import browse

        return await browse(copy, call.arguments)
    spec = next((tool for tool in WORK_TOOLS if tool.name == call.name), None)
    if spec is None:
        raise FileToolError(f"there is no tool named {call.name!r}")
    names = spec.parameters["required"]
    values = [value for name in names if isinstance(value := call.arguments.get(name), str)]
    if len(values) != len(names):
        raise FileToolError(f"{call.name} takes the strings {', '.join(names)}")
    if spec is BASH:
        return await copy.run(values[0], timeout=timeout)
    path, *texts = values
    if spec is READ_FILE:
        return _shown(await copy.read_bytes(path), path)
    try:
        given = [text.encode() for text in texts]
    except UnicodeEncodeError:
        raise FileToolError("the text is not valid Unicode") from None
    await copy.write_bytes(path, given[0] if spec is WRITE_FILE else _edited(await copy.read_bytes(path), path, *given))
    return f"Saved {path}."


def _shown(data: bytes, path: str) -> str:
    """A text file's contents; of a very long one, the start and the end."""
    if b"\0" in data:
        raise FileToolError(f"{path!r} is a binary file of {len(data)} bytes; inspect it with a command")
    excerpt = Excerpt(SHOWN_BYTES)
    excerpt.add(data)
    return excerpt.text()


def _edited(data: bytes, path: str, old: bytes, new: bytes) -> bytes:
    """Replace the one occurrence of `old`. Every other byte stays as it is."""
    if not old:
        raise FileToolError("the text to replace is empty")
    if old not in data and b"\r\n" in data:  # Models write plain newlines, whatever the file has.
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    if old not in data:
        raise FileToolError(f"the text to replace does not occur in {path!r}")
    if data.find(old) != data.rfind(old):
        raise FileToolError(f"the text to replace occurs more than once in {path!r}; give more of its context")
    return data.replace(old, new)
