import asyncio
from contextlib import asynccontextmanager

from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import Request, ToolSpec, check_tool_calls, open_model


def shape(**properties):
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


TEXT = {"type": "string"}
BASH = ToolSpec("bash", "Run a command.", shape(command=TEXT))
WRITE = ToolSpec("write_file", "Write a file.", shape(path=TEXT, content=TEXT))
SCHEMA = shape(ok={"type": "boolean"}, reason=TEXT)
HELLO = Request("Be brief.", (UserMessage("Hello"),))
HISTORY = (
    UserMessage("List the files."),
    AssistantMessage(
        "Looking.",
        (ToolCall("call00001", "bash", {"command": "ls é"}), ToolCall("call00002", "bash", {"command": "w"})),
    ),
    ToolResult("call00001", "bash", "one.py"),
    ToolResult("call00002", "bash", "nobody"),
    AssistantMessage("There is one."),
    UserMessage("Thanks."),
)


@asynccontextmanager
async def opened(spec):
    model = open_model(spec)
    try:
        yield model
    finally:
        await model.close()


def ask(spec, request=HELLO):
    async def run():
        async with opened(spec) as model:
            return await model.complete(request)

    return asyncio.run(run())


def check(spec):
    async def run():
        async with opened(spec) as model:
            await check_tool_calls(spec, model)

    asyncio.run(run())
