"""The tools that agents and judges work with."""

from typing import Any

from judges.messages import ToolCall, ToolResult
from judges.models.base import ToolSpec
from judges.sandbox import Process, Shell
from judges.sandbox.files import FileToolError, edit_file, read_file, write_file
from judges.snapshots import BlobStore, Snapshot, changed_paths, take_snapshot


def string_arguments(**descriptions: str) -> dict[str, Any]:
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
    if not wanted:
        return ()
    from judges.sandbox.browser import BROWSER_DESCRIPTION, BROWSER_PARAMETERS

    return (ToolSpec("browser", BROWSER_DESCRIPTION, BROWSER_PARAMETERS),)


def answered(call: ToolCall, text: str) -> ToolResult:
    return ToolResult(call.id, call.name, text)


def refused(call: ToolCall, cause: str) -> ToolResult:
    return ToolResult(call.id, call.name, f"Error: {cause}", is_error=True)


def declared_status(call: ToolCall) -> str | None:
    """The status that a well-formed `update_goal` call declares."""
    status = call.arguments.get("status")
    allowed = UPDATE_GOAL.parameters["properties"]["status"]["enum"]
    return str(status) if call.name == UPDATE_GOAL.name and status in allowed else None


class Toolbox:
    """Carries out tool calls in one workspace, and keeps `snapshot` equal to what that workspace holds."""

    def __init__(self, shell: Shell, store: BlobStore, snapshot: Snapshot) -> None:
        self.shell = shell
        self.store = store
        self.snapshot = snapshot

    async def call(self, call: ToolCall) -> ToolResult:
        if call.malformed is not None:
            return refused(call, "the arguments are not a JSON object")
        if call.name == UPDATE_GOAL.name:
            status = declared_status(call)
            return answered(call, "Noted.") if status else refused(call, "status is complete, blocked or paused")
        try:
            outcome = await self._carry_out(call)
        except FileToolError as error:
            return refused(call, str(error))
        changed = () if call.name == READ_FILE.name else self.refresh()
        if isinstance(outcome, str):
            return ToolResult(call.id, call.name, outcome, changed=changed)
        text = outcome.output + ("\n[stopped at the time limit]" if outcome.timed_out else "")
        return ToolResult(call.id, call.name, text, outcome.exit_code, changed=changed)

    def refresh(self) -> tuple[str, ...]:
        """Take a new snapshot, and give the paths that changed."""
        before = self.snapshot
        self.snapshot = take_snapshot(self.shell.folder, self.store, previous=before)
        return changed_paths(before, self.snapshot)

    async def _carry_out(self, call: ToolCall) -> Process | str:
        if call.name == "browser":
            from judges.sandbox.browser import browse

            return await browse(self.shell, call.arguments)
        spec = next((tool for tool in WORK_TOOLS if tool.name == call.name), None)
        if spec is None:
            raise FileToolError(f"there is no tool named {call.name!r}")
        names = spec.parameters["required"]
        values = [value for name in names if isinstance(value := call.arguments.get(name), str)]
        if len(values) != len(names):
            raise FileToolError(f"{call.name} takes the strings {', '.join(names)}")
        folder = self.shell.folder
        if spec is BASH:
            return await self.shell.run(values[0])
        if spec is READ_FILE:
            return read_file(folder, values[0])
        if spec is WRITE_FILE:
            write_file(folder, *values)
        else:
            edit_file(folder, *values)
        return f"Saved {values[0]}."
