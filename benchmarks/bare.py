"""The workload on the bare OpenAI SDK and bubblewrap, with nothing recorded: URL EPISODES CONCURRENCY."""

import asyncio
import json
import sys
import tempfile

from openai import AsyncOpenAI, DefaultAioHttpClient

PARAMETERS = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOLS = [{"type": "function", "function": {"name": "bash", "description": "Run a command.", "parameters": PARAMETERS}}]
SYSTEM = [word for path in ("/usr", "/bin", "/lib", "/lib64") for word in ("--ro-bind-try", path, path)]


async def shell(folder: str, command: str) -> tuple[int | None, str]:
    confinement = ["--unshare-all", "--die-with-parent", *SYSTEM, "--proc", "/proc", "--dev", "/dev"]
    process = await asyncio.create_subprocess_exec(
        *("bwrap", *confinement, "--bind", folder, "/workspace", "--chdir", "/workspace", "bash", "-c", command),
        stdout=asyncio.subprocess.PIPE,
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


async def episode(client: AsyncOpenAI, slots: asyncio.Semaphore) -> bool:
    async with slots:
        with tempfile.TemporaryDirectory() as folder:
            messages: list = [{"role": "user", "content": "Write six times seven to answer.txt."}]
            while True:
                said = (await client.chat.completions.create(model="stub", messages=messages, tools=TOOLS)).choices[0]
                messages.append(said.message.model_dump(exclude_none=True))
                if not said.message.tool_calls:
                    break
                for call in said.message.tool_calls:
                    _, output = await shell(folder, json.loads(call.function.arguments)["command"])
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": output})
            await client.chat.completions.create(model="stub", messages=[{"role": "user", "content": str(messages)}])
            return (await shell(folder, "grep -qx 42 answer.txt"))[0] == 0


async def main(url: str, episodes: int, concurrency: int) -> None:
    slots = asyncio.Semaphore(concurrency)
    async with AsyncOpenAI(base_url=url, api_key="none", http_client=DefaultAioHttpClient()) as client:
        assert all(await asyncio.gather(*(episode(client, slots) for _ in range(episodes))))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
