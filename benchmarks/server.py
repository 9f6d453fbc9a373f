"""A loopback Chat Completions server for the workload: two commands, a closing message, and an observer's verdict."""

import asyncio
import json
import sys

from aiohttp import web

# The first command makes every workspace different, so that no hidden check is shared between episodes.
COMMANDS = ("echo 42 > answer.txt; echo $EPOCHREALTIME$RANDOM > stamp", "cat answer.txt")


def reply_to(body: dict) -> dict:
    if not body.get("tools"):
        return {"content": json.dumps({"ok": True, "reason": "The file was shown.", "impossible": False})}
    step = sum(message["role"] == "tool" for message in body["messages"])
    if step >= len(COMMANDS):
        return {"content": "Done."}
    function = {"name": "bash", "arguments": json.dumps({"command": COMMANDS[step]})}
    return {"content": None, "tool_calls": [{"id": f"call_{step}", "type": "function", "function": function}]}


async def serve(latency: float) -> None:
    async def complete(request: web.Request) -> web.Response:
        message = {"role": "assistant"} | reply_to(await request.json())
        await asyncio.sleep(latency)
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        about = {"id": "reply", "object": "chat.completion", "created": 0, "model": "stub"}
        return web.json_response(about | {"choices": [choice], "usage": usage})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
