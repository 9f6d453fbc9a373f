"""A loopback stub that streams Anthropic Messages and OpenAI Responses, for the real agent programs.

    python programs_stub.py REPLIES EXCHANGES COMMAND...

serves on `PORT` while the command runs, and ends with its exit status. It needs only the standard library, so that it
starts quickly inside the program's network namespace. `tests/programs.py` says how replies are written.
"""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8000
USAGE = {"input_tokens": 100, "output_tokens": 10}


class StreamingStub(ThreadingHTTPServer):
    """`replies` has a list for the `worker` and one for the `judge`, whose requests ask for a JSON schema."""

    def __init__(self, replies, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.replies = {role: iter(each) for role, each in replies.items()}
        self.exchanges = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def reply_to(self, path, body):
        wants_schema = (body.get("output_config") or body.get("text") or {}).get("format")
        role = "judge" if wants_schema else "worker"
        reply = next(self.replies[role], {"status": 400, "error": f"no reply is left for the {role}"})
        self.exchanges.append({"role": role, "path": path, "body": body, "usage": None if "error" in reply else USAGE})
        return reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = self.path.partition("?")[0]
        if path not in _PROTOCOLS:
            return self.send_error(404)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(path, body)
        if "error" in reply:
            failure = {"type": "error", "error": {"type": "invalid_request_error", "message": reply["error"]}}
            return self._send(reply["status"], "application/json", [json.dumps(failure)])
        build, stream = _PROTOCOLS[path]
        whole = build(reply, body["model"])
        if not body.get("stream"):
            return self._send(200, "application/json", [json.dumps(whole)])
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream(whole))
        return self._send(200, "text/event-stream", events)

    def _send(self, status, content_type, pieces):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece.encode())

    def log_message(self, *arguments):
        pass


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _message(reply, model):
    blocks = [{"type": "text", "text": reply["text"]}] if reply["text"] else []
    blocks += [{"type": "tool_use", "id": _id("toolu"), **call} for call in reply["calls"]]
    about = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model, "stop_sequence": None}
    return about | {"content": blocks, "stop_reason": "tool_use" if reply["calls"] else "end_turn", "usage": USAGE}


def _message_events(message):
    opening = message | {"content": [], "stop_reason": None, "usage": USAGE | {"output_tokens": 0}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": USAGE}
    yield {"type": "message_stop"}


def _response(reply, model):
    content = [{"type": "output_text", "text": reply["text"], "annotations": []}]
    said = {"type": "message", "id": _id("msg"), "role": "assistant", "status": "completed", "content": content}
    items = [said] if reply["text"] else []
    for call in reply["calls"]:
        namespace, _, name = call["name"].rpartition(".")
        item = {"id": _id("fc"), "call_id": _id("call"), "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(call["input"], str):
            items.append(item | {"type": "custom_tool_call", "input": call["input"]})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(call["input"])})
    about = {"id": _id("resp"), "object": "response", "created_at": 0, "model": model, "status": "completed"}
    return about | {"output": items, "usage": USAGE | {"total_tokens": sum(USAGE.values())}}


def _response_events(response):
    yield {"type": "response.created", "response": {"id": response["id"]}}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


_PROTOCOLS = {"/v1/messages": (_message, _message_events), "/v1/responses": (_response, _response_events)}


def main():
    replies, exchanges, *command = sys.argv[1:]
    with StreamingStub(json.loads(Path(replies).read_text()), PORT) as stub:
        status = subprocess.call(command)
    Path(exchanges).write_text(json.dumps(stub.exchanges))
    return status


if __name__ == "__main__":
    sys.exit(main())
