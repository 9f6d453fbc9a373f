"""Lines of each product's log, written by hand."""

import json

from judges.logs.sessions import CONTEXT_HEADING


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_json(path, value, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, **options))
    return path


def user(content, **more):
    return {"type": "user", "cwd": "/repo", "message": {"role": "user", "content": content}, **more}


def says(text, id=None, **more):
    return {"type": "assistant", "message": {"id": id, "content": [{"type": "text", "text": text}]}, **more}


def uses(call, name, id=None, **arguments):
    block = {"type": "tool_use", "id": call, "name": name, "input": arguments}
    return {"type": "assistant", "message": {"id": id, "content": [block]}}


def gets(call, text, error=False, **details):
    block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": error}
    return user([block], toolUseResult=text if error else details)


def goal_status(met, **more):
    return {"type": "attachment", "attachment": {"type": "goal_status", "condition": "tests pass", "met": met, **more}}


def item(type, **payload):
    return {"type": "response_item", "payload": {"type": type, **payload}}


def message(role, *texts):
    return item("message", role=role, content=[{"type": "input_text", "text": text} for text in texts])


def event(type, **payload):
    return {"type": "event_msg", "payload": {"type": type, **payload}}


def chat(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


GOAL_SESSION = [
    user("<command-name>/goal</command-name>\n<command-args>tests pass</command-args>"),
    user("<local-command-stdout>Goal set</local-command-stdout>"),
    goal_status(False, sentinel=True),
    says("First try."),
    goal_status(False, reason="SECRET no test was run"),
    user("Stop hook feedback:\n[tests pass]: SECRET no test was run", isMeta=True),
    uses("a", "Bash", command="pytest"),
    gets("a", "3 passed", stdout="3 passed"),
    says("They pass."),
    goal_status(True, reason="SECRET they ran"),
    user("Now the docs."),
    says("Written."),
    goal_status(True, sentinel=True),
]


def linked(*records, after=None, name="r"):
    """Claude Code's records, each the child of the one before."""
    ids = [after, *(f"{name}{number}" for number in range(len(records)))]
    return [record | {"parentUuid": ids[n], "uuid": ids[n + 1]} for n, record in enumerate(records)]


def queued(text):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, "commandMode": "prompt"}}


def rollout(*records, **meta):
    return [{"type": "session_meta", "payload": {"cwd": "/repo", "id": "thread"} | meta}, *records]


def turn(request, *records, **ending):
    return [event("task_started"), message("user", request), *records, event("task_complete", **ending)]


def script(id, javascript, printed=""):
    return [
        item("custom_tool_call", call_id=id, name="exec", input=javascript),
        item(
            "custom_tool_call_output", call_id=id, output=f"Script completed\nWall time 0 seconds\nOutput:\n{printed}"
        ),
    ]


def calls(*names, text=None, id=""):
    """A reply in a message list."""
    made = [{"id": id, "function": {"name": name, "arguments": "{}"}} for name in names]
    return {"role": "assistant", "content": text, "tool_calls": made}


def result(text, id="", **more):
    return {"role": "tool", "tool_call_id": id, "content": text, **more}


def atif(*steps):
    return {"schema_version": "ATIF-v1.7", "steps": [{"source": "user", "message": "Go."}, *steps]}


def step(text, *names, results=()):
    made = [{"tool_name": name, "arguments": {}} for name in names]
    observation = {"results": [{"content": each} for each in results]}
    return {"source": "agent", "message": text, "tool_calls": made, "observation": observation}


def request_of(conversation):
    """The goal without its earlier turns."""
    return conversation.goal.partition(f"\n\n{CONTEXT_HEADING}")[0]


INTERRUPTED = user("[Request interrupted by user]")
